import copy
import math
import pickle
import random

import numpy as np
import pytest

import kortti
from engine.helpers import every_game, legal, mover, over, play_randomly, rewards, started, view
from kortti import KorttiError, load_policy, parse_card
from kortti.engine.cards import card_name
from kortti.playouts import random_playouts
from kortti_training.evaluation import evaluate

HOUSE_RULES = [
    ("davoserjazz", {"num_players": 3, "deals": (2, 4, 6), "ace_low": True}),
    ("davoserjazz", {"num_players": 5, "deals": (3, 5), "games": 2}),
    ("davoserjazz", {"num_players": 7}),
    ("fan_tan", {"num_players": 6, "ace_low": True, "payout": (5, 4, 3, 2, 1)}),
    ("fan_tan", {"num_players": 4, "payout": (3, 1), "games": 3}),
    ("newmarket", {"num_players": 3, "fouls": True}),
    ("newmarket", {"num_players": 5, "boodle": ("2C", "3C", "7H", "AS")}),
    ("newmarket", {"num_players": 7, "fouls": True, "lead_passes": "around"}),
]
every_house_rule = pytest.mark.parametrize(("game", "rules"), HOUSE_RULES)


def positions(game, seed, **rules):
    """One env, at every turn of a random episode."""
    env, rng = started(game, seed, **rules), random.Random(seed)
    while not over(env):
        yield env
        env.step(rng.choice(legal(env)))


def choices(game, seed, **rules):
    return [env.last()[0] for env in positions(game, seed, **rules) if len(legal(env)) > 1]


def stacked(observations):
    return {key: np.stack([one[key] for one in observations]) for key in observations[0]}


def agreeing(hands, seen):
    """Which of some deals [deal, seat, card] agree with a decoded observation."""
    agrees = hands.sum(axis=1).max(axis=1) == 1
    agrees &= ~np.delete(hands[:, 1:], seen["unseen"], axis=2).any(axis=(1, 2))
    for seat in range(1, seen["players"]):
        agrees &= hands[:, seat].sum(axis=1) == seen["hand_sizes"][seat]
        agrees &= ~hands[:, seat, seen["lacks"][seat]].any(axis=1)
        for lead in set(seen.get("unexplained_leads", ())) & set(seen["played"][seat]):
            agrees &= hands[:, seat, lead - lead % 13 : lead].any(axis=1)
    return agrees


def shuffled(seen, deals, rng):
    """Deals of the unseen cards that respect the hand sizes, and leave aside what all lack."""
    sizes = seen["hand_sizes"][1 : seen["players"]]
    aside = set.intersection(*map(set, seen["lacks"][1 : seen["players"]]))
    cards = sorted(set(seen["unseen"]) - aside)
    holders = np.repeat(np.arange(len(sizes) + 1), [len(cards) - sum(sizes), *sizes])
    holders = rng.permuted(np.tile(holders, (deals, 1)), axis=1)
    hands = np.zeros((deals, seen["players"], 52), bool)
    for seat in range(1, seen["players"]):
        hands[:, seat, cards] = holders == seat
    return hands


def edited(env, **planes):
    """The mover's observation with some fields replaced by cards, given by seat."""
    observation = copy.deepcopy(env.last()[0])
    for name, by_seat in planes.items():
        field = observation["observation"][env.game.layout.slices[name]].reshape(-1, 52)
        for seat, cards in by_seat.items():
            field[seat] = np.isin(np.arange(52), cards)
    return observation


@every_house_rule
def test_samples_agree_with_all_that_was_seen_and_moves_are_legal(game, rules):
    policy = load_policy("search:8", game, seed=0)
    for env in positions(game, 1, **rules):
        seen, observation = view(env, mover(env)), env.last()[0]
        hands = policy.sample_hands(observation)
        assert agreeing(hands, seen).all()
        assert np.flatnonzero(hands[-1, 0]).tolist() == seen["hand"]
        assert policy(observation) in legal(env)


@pytest.mark.parametrize(
    ("game", "rules", "moves"),
    [
        ("davoserjazz", {"num_players": 4}, 37),
        ("davoserjazz", {"num_players": 7}, 30),
        ("fan_tan", {"num_players": 6}, 25),
        ("newmarket", {"num_players": 4}, 18),
        ("newmarket", {"num_players": 4, "fouls": True}, 12),
    ],
)
def test_samples_are_as_uniform_as_shuffling_until_a_deal_fits(game, rules, moves):
    env = started(game, 0, **rules)
    play_randomly(env, moves=moves)
    seen = view(env, mover(env))
    shuffles = shuffled(seen, 40_000, np.random.default_rng(0))
    fair = shuffles[agreeing(shuffles, seen)]
    assert 200 < len(fair) < 30_000
    sampled = load_policy("search:20000", env, seed=0).sample_hands(env.last()[0])
    error = np.abs(sampled.mean(axis=0) - fair.mean(axis=0))[1:]
    assert error.max() < 4 * 0.5 * np.sqrt(1 / len(fair) + 1 / len(sampled))


def test_overlapping_voids_give_the_exact_chances():
    # Seat 1 may hold 14 cards and seat 2 may hold 26. Only one card is open to both.
    env = started("davoserjazz")
    unseen = view(env, mover(env))["unseen"]
    shared = unseen[13]
    observation = edited(env, lacks={1: unseen[14:], 2: unseen[:13]})
    hands = load_policy("search:40000", env, seed=0).sample_hands(observation)
    with_shared, without = 13 * math.comb(25, 13), math.comb(26, 13)
    assert hands[:, 1, shared].mean() == pytest.approx(
        with_shared / (with_shared + without), abs=0.015
    )


def test_the_only_deal_of_a_very_tight_position_is_found():
    # Each seat may also hold the next seat's cards, but the last has no choice at all.
    env = started("davoserjazz", num_players=7)
    unseen = view(env, mover(env))["unseen"]
    lacks = {s: sorted(set(unseen) - set(unseen[7 * s - 7 : 7 * s + 7])) for s in range(1, 7)}
    hands = load_policy("search:50", env, seed=0).sample_hands(edited(env, lacks=lacks))
    assert (np.nonzero(hands[:, 1:])[2].reshape(50, -1) == unseen).all()


def test_tight_positions_still_give_different_deals():
    env, rng = started("davoserjazz", num_players=7), np.random.default_rng(0)
    unseen = np.array(view(env, mover(env))["unseen"])
    policy = load_policy("search:64", env, seed=0)
    for _ in range(20):
        holder = rng.permutation(42) // 7 + 1
        lacks = {s: unseen[(holder != s) & (rng.random(42) < 0.85)] for s in range(1, 7)}
        observation = edited(env, lacks=lacks)
        hands = policy.sample_hands(observation)
        assert agreeing(hands, env.game.layout.decode(observation)).all()
        assert len(np.unique(hands, axis=0)) > 1


@pytest.mark.parametrize(
    ("game", "rules"),
    [("davoserjazz", {"deals": (deal,), "num_players": 2 + deal}) for deal in range(1, 6)]
    + [
        ("davoserjazz", {"deals": (6,), "num_players": 5, "ace_low": True}),
        ("fan_tan", {"num_players": 6, "payout": (7, 3, 2, 1)}),
        ("newmarket", {"num_players": 4, "fouls": True}),
        ("newmarket", {"num_players": 6, "lead_passes": "around"}),
    ],
)
def test_with_every_hand_known_a_rating_is_what_the_env_then_pays(game, rules):
    policy, tips = load_policy("search:2", game, seed=0), load_policy("tips", game)
    for turn, env in enumerate(positions(game, 2, **rules)):
        me, players, deals_left = mover(env), env.max_num_agents, view(env, 0)["deals_left"]
        if deals_left or turn % 3:
            continue
        hands = {s: view(env, (me + s) % players)["hand"] for s in range(1, players)}
        known = edited(env, lacks={s: sorted(set(range(52)) - set(hands[s])) for s in hands})
        for move, rating in policy.ranked_moves(known)[:3]:
            future = copy.deepcopy(env)
            future.step(move)
            chips = rewards(future)
            while not over(future):
                future.step(tips(future.last()[0]))
                chips = chips + rewards(future)
            assert rating == pytest.approx(chips[me] - chips.mean())


def test_it_ducks_the_king_of_clubs_and_says_what_taking_it_costs():
    hands = [[card_name(13 * suit + rank) for rank in range(13)] for suit in range(4)]
    hands[0][-1], hands[0][0], hands[3][:2] = "2S", "3S", ["AC", "2C"]
    env = started("davoserjazz", options={"dealer": 3, "hands": [hands]}, deals=(4,))
    for card in ("KC", "2D", "2H"):
        env.step(parse_card(card))
    policy = load_policy("search", env, seed=0)
    assert policy.ranked_moves(env.last()[0]) == [
        (parse_card("2C"), 15 / 4),
        (parse_card("AC"), 15 / 4 - 15),
    ]
    assert (policy.name, policy.rating_unit) == ("search:64", "chips")


@every_game
def test_a_batch_gets_the_answers_that_its_rows_would_one_by_one(game):
    observations = choices(game, 3)[:20]
    together = load_policy("search:600", game, seed=5)(stacked(observations))
    one_by_one = load_policy("search:600", game, seed=5)
    assert together.tolist() == [one_by_one(observation) for observation in observations]


def test_the_seed_fixes_the_ratings_and_forced_moves_draw_nothing():
    choice = choices("fan_tan", 0)[0]
    forced = next(env.last()[0] for env in positions("fan_tan", 0) if len(legal(env)) == 1)
    first, second, other = (load_policy("search:16", "fan_tan", seed) for seed in (1, 1, 2))
    second(forced)
    second.ranked_moves(forced)
    second = pickle.loads(pickle.dumps(second))
    assert first.ranked_moves(choice) == second.ranked_moves(choice) != other.ranked_moves(choice)


@pytest.mark.parametrize(
    ("game", "games", "reference"),
    [("davoserjazz", 240, 14.6), ("fan_tan", 2000, 0.93), ("newmarket", 2000, 3.2)],
)
def test_it_beats_tips_by_about_the_known_margin(game, games, reference):
    score = evaluate(game, "search", games=games)
    assert score.ci95[0] > 0
    assert score.mean == pytest.approx(reference, abs=1.5 * score.margin)


@pytest.mark.parametrize(
    "spec", ["search:", "search:0", "search:-1", "search:1.5", "search:many", "search:100001"]
)
def test_a_bad_sample_count_is_refused(spec):
    with pytest.raises(KorttiError, match="from 1 to 100000"):
        load_policy(spec, "fan_tan")


def test_impossible_observations_are_refused():
    env = started("davoserjazz")
    policy = load_policy("search", env, seed=0)
    with pytest.raises(KorttiError, match="no deal of the unseen cards"):
        policy(edited(env, lacks={1: range(52)}))
    with pytest.raises(KorttiError, match="not a turn in davoserjazz"):
        policy(env.last()[0]["observation"], np.ones(53))


@every_game
def test_damaged_observations_get_a_move_or_an_error(game):
    policy, rng = load_policy("search:2", game, seed=0), np.random.default_rng(0)
    for observation in choices(game, 4)[-15:] * 20:
        flat = observation["observation"]
        try:
            move = policy(flat ^ (rng.random(len(flat)) < 0.003), observation["action_mask"])
        except KorttiError:
            continue
        assert observation["action_mask"][move]


@every_game
def test_random_playouts_pay_as_the_random_policy_does_in_the_batch(game):
    batch = getattr(kortti, f"{game}_v0").batch_env(num_envs=1000, num_players=5)
    policy, turn = load_policy("random", game, seed=0), batch.reset(seed=0)
    chips, playing, moves = np.zeros((1000, 5)), np.ones(1000, bool), 0
    while playing.any():
        turn = batch.step(policy(turn.observation, turn.action_mask))
        chips += turn.rewards * playing[:, None]
        moves += playing.sum()
        playing &= ~turn.done
    playouts = random_playouts(batch, 1000, seed=0)
    assert playouts.moves == pytest.approx(moves, rel=0.02)
    assert playouts.chips.std() == pytest.approx(chips.std(), rel=0.06)
    assert np.corrcoef(playouts.chips.ravel(), chips.ravel())[0, 1] > 0.1  # The same deals.
    assert (random_playouts(game, 1000, seed=0, num_players=5).chips == playouts.chips).all()


def test_random_playouts_follow_house_rules_and_refuse_bad_counts():
    playouts = random_playouts("davoserjazz", 10, seed=0, deals=(3, 5))
    assert playouts.moves == 10 * 2 * 52
    assert (playouts.chips.sum(axis=1) == -40).all()
    with pytest.raises(KorttiError, match="episodes must be"):
        random_playouts("fan_tan", 0)
