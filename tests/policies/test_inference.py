import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

import kortti
from engine.helpers import legal, mover, over, play_randomly, view
from kortti import CheckpointError, KorttiError, card_chances, determinize, load_policy
from kortti.engine.views import pack
from kortti.networks.beliefs import Beliefs
from kortti.search.inference import Inference
from kortti.search.positions import Position
from policies import discards
from policies.positions import played_turns, random_checkpoint, rows_of

SAMPLE = Path(__file__).parents[1] / "samples/beliefs-v1.safetensors"


def hands_from(env, seat):
    players = env.rules.num_players
    hands = np.zeros((players, 52), bool)
    for places in range(players):
        hands[places, view(env, (seat + places) % players)["hand"]] = True
    return hands


def played_by(spec, game, seed, moves, **rules):
    env, past = kortti.env(game, history=True, **rules), []
    env.reset(seed=seed)
    policy = load_policy(spec, game, seed)
    while len(past) < moves:
        past.append(policy(env.last()[0]))
        env.step(past[-1])
    return env, past


@pytest.mark.parametrize(
    ("game", "spec", "most"),
    [
        ("davoserjazz", "pretrained", 0.8),
        ("fan_tan", "pretrained", 0.92),
        ("fan_tan", "tips", 0.95),
    ],
)
def test_the_moves_tell_where_the_cards_lie(game, spec, most):
    errors = np.zeros(2)
    for seed in range(12 if game == "davoserjazz" else 48):
        env, _ = played_by(spec, game, seed, 28)
        seen, hands = env.last()[0], hands_from(env, mover(env))
        for column, infer in enumerate((None, "pretrained")):
            chances = card_chances(seen, env, infer, n=32)
            assert np.allclose(chances.sum(axis=1), hands.sum(axis=1))
            assert np.array_equal(chances[0], hands[0])
            errors[column] += np.square(1 - chances[1:][hands[1:]]).mean()
    assert errors[1] < most * errors[0]


def test_deals_are_as_likely_as_bayes_rule_makes_them():
    """A random player's move is the likelier, the fewer others it had."""
    rules = {"num_players": 3, "deals": (1,)}
    env, past = played_by("random", "davoserjazz", 5, 42, **rules)
    seat, seen, own = mover(env), env.last()[0], view(env, mover(env))
    weights, expected = [], []
    for left in itertools.combinations(own["unseen"], 3):
        held = [own["hand"], left, [card for card in own["unseen"] if card not in left]]
        dealt = [[*cards, *played] for cards, played in zip(held, own["played"], strict=False)]
        twin, weight = kortti.env("davoserjazz", **rules), 1.0
        twin.reset(seed=5, options={"hands": [dealt[-seat:] + dealt[:-seat]]})
        for move in past:
            weight *= (move in legal(twin)) / len(legal(twin))
            if not weight:
                break
            twin.step(move)
        weights.append(weight)
        expected.append(np.isin(np.arange(52), left))
    expected = np.average(expected, axis=0, weights=weights)
    assert np.abs(card_chances(seen, env, None, n=3000)[1] - expected).max() > 0.1
    assert np.abs(card_chances(seen, env, "random", n=3000)[1] - expected).max() < 0.04


def test_learned_beliefs_only_speed_the_sampler_up():
    env, _ = played_by("pretrained", "davoserjazz", 1, 40)
    views, moves, _ = pack(env.game, env.last()[0], history=True)
    sampler, random = load_policy("think", env).sampler, np.random.default_rng(0)
    chances, even = [], card_chances(env.last()[0], env, None)[1:]
    for beliefs in (sampler.beliefs, None):
        sampler.beliefs = beliefs
        draw = sampler(Position(env.game, views, moves))
        deals = np.concatenate([draw(96, random)[0]["hands"] for _ in range(45)][15:])
        chances.append((deals[:, 1:4, None] >> np.arange(52) & 1).mean(axis=0))
    assert 3 * np.abs(chances[0] - chances[1]).mean() < np.abs(chances[0] - even).mean()


def test_a_network_that_reads_the_history_is_replayed_with_it(tmp_path):
    file = tmp_path / "memory.safetensors"
    file.write_bytes(random_checkpoint("fan_tan", "history").to_bytes())
    env, _ = played_by(str(file), "fan_tan", 0, 36)
    hands = hands_from(env, mover(env))
    even, inferred = (card_chances(env.last()[0], env, infer, n=48) for infer in (None, file))
    assert inferred[hands].mean() > even[hands].mean()


def test_cards_laid_face_down_do_not_stop_it():
    env = kortti.env(discards.GAME, history=True)
    env.reset(seed=0)
    while not over(env):
        tables, _ = determinize(env.last()[0], env, n=4, infer="random")
        assert (tables.hands().sum(axis=2) == hands_from(env, mover(env)).sum(axis=1)).all()
        play_randomly(env, moves=1)


def test_it_needs_the_history_of_this_very_position():
    turns = played_turns("fan_tan", tables=1, steps=12, history=True)
    seen = rows_of(turns, 11)
    with pytest.raises(KorttiError, match="history=True"):
        card_chances({key: seen[key] for key in ("observation", "action_mask")}, "fan_tan")
    with pytest.raises(KorttiError, match="not that of this observation"):
        card_chances(seen | {"history": turns["history"][2]}, "fan_tan")


def test_a_stored_file_of_beliefs_gives_the_weights_that_it_gave():
    game = kortti.find_game("fan_tan")
    views, _, _ = pack(game, played_turns("fan_tan", 2, 30, history=True), history=True)
    weights = Beliefs.load(SAMPLE, game).card_weights(views)
    assert [weights.sum(), np.abs(weights).sum()] == pytest.approx([-970.56, 1978.93], rel=1e-4)


@pytest.mark.parametrize(
    ("game", "size", "cause"),
    [("newmarket", None, "not of newmarket"), ("fan_tan", 9000, "damaged")],
)
def test_wrong_beliefs_beside_a_checkpoint_are_named(tmp_path, game, size, cause):
    shutil.copy(load_policy("pretrained-0.2", game).file, tmp_path / "best.safetensors")
    (tmp_path / f"{game}_v0-beliefs.safetensors").write_bytes(SAMPLE.read_bytes()[:size])
    with pytest.raises(CheckpointError, match=cause):
        load_policy(f"think:4:{tmp_path}", game)


@pytest.mark.parametrize("deal", range(1, 7))
def test_a_replay_of_the_true_deal_shows_each_seat_what_it_saw(deal):
    env, shown, asked = kortti.env("davoserjazz", history=True, deals=(deal,)), set(), []
    env.reset(seed=deal)
    for _ in range(50):
        shown.add(env.last()[0]["observation"].tobytes())
        play_randomly(env, deal, moves=1)

    def model(seen):
        asked.append(seen["observation"].tobytes())
        return seen["action_mask"].argmax()

    views, moves, _ = pack(env.game, env.last()[0], history=True)
    true = np.zeros((1, 7), np.int64)
    true[0, 1:4] = hands_from(env, mover(env))[1:] @ (1 << np.arange(52))
    inference = Inference(load_policy(model, env))
    inference.fits(inference(Position(env.game, views, moves))._worlds(true), np.array([-1]))
    assert asked and set(asked) <= shown
