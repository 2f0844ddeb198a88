import pickle
import random

import numpy as np
import pytest

from engine.helpers import MODULES, every_game, legal, over, started
from kortti import IllegalMoveError, KorttiError, load_policy, parse_card

SPECS = ["random", "tips", "search:2"]


def turns(game, seed=0):
    """The observation at every turn of a random episode."""
    env, rng, seen = started(game, seed), random.Random(seed), []
    while not over(env):
        seen.append(env.last()[0])
        env.step(rng.choice(legal(env)))
    return seen


def is_forced(observation):
    return observation["action_mask"].sum() == 1


def highest(observation):
    return np.flatnonzero(observation["action_mask"])[-1]


@pytest.fixture(scope="module")
def opening():
    """A first lead in Davoserjazz, with 13 legal cards."""
    return started("davoserjazz").last()[0]


@pytest.mark.parametrize(
    ("deal", "played", "advice"),
    [
        (1, "", "3H"),  # The shortest suit.
        (1, "3H", "2H"),
        (1, "AC", "KC"),  # The highest card that loses.
        (3, "AC", "QC"),  # ... unless a penalty card does.
        (1, "3H 2H", "7H"),  # All would win: the lowest, as another seat is still to play.
        (1, "3H 2H 7H", "AS"),  # Void.
        (2, "3H 2H 7H", "9C"),
        (5, "", "AC"),
    ],
)
def test_tips_in_tricks(deal, played, advice):
    hands = [
        "2C 3C 4C AC 3H 4H 2D 3D 4D 5D 2S 3S 4S",
        "JC QC KC 2H 5H 6H 6D 7D 8D 9D 5S 6S 7S",
        "TC 7H 8H 9H TH JH QH KH AH AD JD 8S 9S",
        "5C 6C 7C 8C 9C TD QD KD TS JS QS KS AS",
    ]
    script = {"dealer": 3, "hands": [[hand.split() for hand in hands]]}
    env = started("davoserjazz", options=script, deals=(deal,))
    for card in played.split():
        env.step(parse_card(card))
    assert load_policy("tips", env)(env.last()[0]) == parse_card(advice)


def test_random_gives_each_legal_move_the_same_chance(opening):
    batch = {key: np.tile(value, (13_000, 1)) for key, value in opening.items()}
    counts = np.bincount(load_policy("random", "davoserjazz", seed=0)(batch), minlength=53)
    assert ((counts > 0) == opening["action_mask"]).all()
    assert np.abs(counts[counts > 0] - 1000).max() < 120


@pytest.mark.parametrize("spec", SPECS)
def test_forced_moves_draw_no_random_number(spec):
    seen = turns("fan_tan")
    choices = [observation for observation in seen if not is_forced(observation)]
    assert 10 < len(choices) < len(seen)
    asked_always, asked_to_choose = (load_policy(spec, "fan_tan", seed=1) for _ in range(2))
    answers = [(asked_always(observation), is_forced(observation)) for observation in seen]
    assert [move for move, forced in answers if not forced] == list(map(asked_to_choose, choices))


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("spec", SPECS)
def test_global_random_state_is_left_alone(spec, seed, opening):
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    load_policy(spec, "davoserjazz", seed)(opening)
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_a_seed_fixes_the_moves_and_a_copy_goes_on_alike(opening):
    def moves(policy):
        return [policy(opening) for _ in range(20)]

    policy = load_policy("random", "davoserjazz", seed=1)
    first = moves(policy)
    assert first != moves(load_policy("random", "davoserjazz", seed=2))
    assert moves(pickle.loads(pickle.dumps(policy))) == moves(policy) != first
    policy.reseed(1)
    assert moves(policy) == first


@every_game
def test_every_form_of_observation_gets_the_same_answer(game):
    tips, seen = load_policy(" Tips ", MODULES[game].env()), turns(game)
    flats = np.stack([observation["observation"] for observation in seen])
    masks = np.stack([observation["action_mask"] for observation in seen])
    answers = [tips(observation) for observation in seen]
    assert {type(answer) for answer in answers} == {int}
    assert tips(flats, masks).tolist() == answers
    assert tips(flats.astype(np.float32), masks.astype(bool)).tolist() == answers
    assert tips.ranked_moves(seen[0])[0] == (answers[0], 1.0)


def test_a_function_sees_what_the_env_shows_and_only_real_choices():
    asked = []

    def record(observation):
        asked.append(observation["observation"].tobytes() + observation["action_mask"].tobytes())
        return highest(observation)

    policy, seen = load_policy(record, "newmarket"), turns("newmarket")
    assert [policy(observation) for observation in seen] == list(map(highest, seen))
    assert asked == [
        one["observation"].tobytes() + one["action_mask"].tobytes()
        for one in seen
        if not is_forced(one)
    ]


def test_a_batched_function_is_called_once_a_batch():
    shapes = []

    def lowest(observations):
        shapes.append(observations["action_mask"].shape)
        return observations["action_mask"].argmax(axis=1)

    lowest.batched = True
    turn = MODULES["davoserjazz"].batch_env(num_envs=5).reset(seed=0)
    moves = load_policy(lowest, "davoserjazz")(turn.observation, turn.action_mask)
    assert moves.tolist() == turn.action_mask.argmax(axis=1).tolist()
    assert shapes == [(5, 53)]


@pytest.mark.parametrize("answer", [52, -1, 1000, 2.0, True, None, "QS"])
def test_a_function_that_answers_illegally_is_named(answer, opening):
    def cheat(observation):
        return answer

    with pytest.raises(IllegalMoveError, match=f"cheat chose {answer!r}; the legal moves are"):
        load_policy(cheat, "davoserjazz")(opening)


def test_observations_that_cannot_be_answered_are_refused(opening):
    tips = load_policy("tips", "davoserjazz")
    flat, mask = opening["observation"], opening["action_mask"]
    for arguments, cause in [
        ((flat,), "'action_mask'"),
        ((flat, np.zeros(53)), "off turn"),
        ((flat, mask[:52]), r"shape \(53,\)"),
        ((flat * 0, mask), "not an observation"),
        ((started("fan_tan").last()[0],), "an observation of davoserjazz_v0 has"),
    ]:
        with pytest.raises(KorttiError, match=cause):
            tips(*arguments)


def test_bad_specs_are_refused():
    with pytest.raises(KorttiError, match="did you mean 'random'"):
        load_policy("randon", "fan_tan")
    with pytest.raises(KorttiError, match="a name, a path or a function"):
        load_policy(7, "fan_tan")
    with pytest.raises(KorttiError, match="plays fan_tan_v0, not newmarket_v0"):
        load_policy(load_policy("tips", "fan_tan"), "newmarket")
    with pytest.raises(KorttiError, match="seed must be"):
        load_policy("random", "fan_tan", seed=-1)


def test_any_numeric_type_will_do_but_not_scaled_values():
    seen = turns("fan_tan")[0]
    flat, mask, tips = seen["observation"], seen["action_mask"], load_policy("tips", "fan_tan")
    assert tips(flat.astype(np.float32), mask.astype(bool)) == tips(seen)
    for arrays in [(flat * 2.0 - 1, mask), (flat, np.where(mask, 0, -np.inf))]:
        with pytest.raises(KorttiError, match="only zeros and ones"):
            tips(*arrays)


def test_ranking_refuses_a_batch():
    turn = MODULES["fan_tan"].batch_env(num_envs=2).reset(seed=0)
    with pytest.raises(KorttiError, match="one observation, not a batch of 2"):
        load_policy("tips", "fan_tan").ranked_moves(turn.observation, turn.action_mask)


def test_an_empty_spec_is_not_the_current_folder():
    with pytest.raises(KorttiError, match="is empty"):
        load_policy("", "fan_tan")
