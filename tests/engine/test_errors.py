"""Wrong moves, options and calls are refused with a message that names the cause."""

import numpy as np
import pytest

from engine.helpers import MODULES, every_game, legal, play_randomly, snapshot, started
from engine.scripts import ONE_SUIT_EACH, scripted
from kortti import card_name

# In these tests 5 (7C) is the one legal move.
BAD_ACTIONS = [
    6,
    18,
    52,
    53,
    -1,
    5 - 64,
    5 + 64,
    5 + 2**64,
    5.0,
    np.float32(5),
    "5",
    "7C",
    None,
    [5],
]


@pytest.mark.parametrize("action", BAD_ACTIONS, ids=repr)
def test_a_bad_action_names_the_seat_the_move_and_the_legal_moves(action):
    env = scripted("fan_tan", ONE_SUIT_EACH)
    with pytest.raises(ValueError, match=r"player_0 cannot play .* are 5 \(7C\)$") as refusal:
        env.step(action)
    assert repr(action) in str(refusal.value)


@pytest.mark.parametrize("action", [True, False, np.True_, np.array(True)], ids=repr)
def test_a_bool_is_not_an_action(action):
    env = scripted("davoserjazz", ONE_SUIT_EACH)
    assert {0, 1} <= set(legal(env))
    with pytest.raises(ValueError, match="not an integer"):
        env.step(action)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_a_numpy_integer_is_an_action(kind):
    env = scripted("fan_tan", ONE_SUIT_EACH)
    env.step(kind(5))
    assert env.agent_selection == "player_1"


@every_game
def test_an_illegal_move_leaves_the_game_to_go_on(game):
    env, untouched = started(game), started(game)
    for table in env, untouched:
        play_randomly(table, moves=21)
    for action in set(range(53)) - set(legal(env)):
        with pytest.raises(ValueError, match=env.agent_selection):
            env.step(action)
    assert snapshot(env) == snapshot(untouched)
    assert play_randomly(env) == play_randomly(untouched)


def test_after_the_end_the_only_action_is_none():
    env = started("fan_tan")
    play_randomly(env)
    with pytest.raises(ValueError, match="over"):
        env.step(52)
    for _ in range(4):
        env.step(None)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(None)


@pytest.mark.parametrize(
    ("call", "arguments"),
    [("step", [0]), ("observe", ["player_0"]), ("last", []), ("state", []), ("agent_iter", [])],
)
def test_a_call_before_reset_says_so(call, arguments):
    with pytest.raises(RuntimeError, match=rf"reset\(\) before {call}"):
        getattr(MODULES["fan_tan"].env(), call)(*arguments)


def test_observing_an_unknown_agent_lists_the_agents():
    with pytest.raises(ValueError, match=r"player_4.*player_0"):
        started("fan_tan").observe("player_4")


@pytest.mark.parametrize("make", ["env", "batch_env"])
@pytest.mark.parametrize(
    ("game", "name", "values", "allowed"),
    [
        ("davoserjazz", "num_players", [2, 8, 4.0, "4", True], "3 to 7"),
        ("newmarket", "num_players", [2, 8], "3 to 7"),
        ("davoserjazz", "skip_forced", ["no", 1, None], "true or false"),
        ("davoserjazz", "games", [0, 1001, 1.5, True], "1 to 1000"),
        ("davoserjazz", "deals", [(), (0,), (7,), (2, 1), (1, 1), 6, "16", (1.0,)], "rising"),
        ("fan_tan", "payout", [(), (0,), (2, -1), (0.5,), (1,) * 4, (1001,), 1], "fewer places"),
        ("fan_tan", "ace_low", ["false", 1, None], "true or false"),
        ("newmarket", "rounds", [0, 101, "1"], "1 to 100"),
        ("newmarket", "fouls", ["yes", 0], "true or false"),
        ("newmarket", "lead_passes", ["twice", True, None], "'once' or 'around'"),
        (
            "newmarket",
            "boodle",
            [("AH", "KD", "QS"), ("AH", "KD", "QS", "ah"), ("AH", "KD", "QS", "1C"), "AHKD"],
            "four different cards",
        ),
    ],
)
def test_a_wrong_option_is_named_with_what_is_allowed(make, game, name, values, allowed):
    for value in values:
        with pytest.raises(ValueError, match=f"{name} must be .*{allowed}"):
            getattr(MODULES[game], make)(**{name: value})


@pytest.mark.parametrize("make", ["env", "batch_env"])
@pytest.mark.parametrize(
    ("game", "name", "advice"),
    [
        ("davoserjazz", "acelow", "did you mean 'ace_low'"),
        ("davoserjazz", "players", "did you mean 'num_players'"),
        ("davoserjazz", "skipforced", "did you mean 'skip_forced'"),
        ("newmarket", "foul", "did you mean 'fouls'"),
        ("newmarket", "ace_low", "rounds, fouls, lead_passes, boodle"),
        ("fan_tan", "deals", "games, payout, ace_low"),
    ],
)
def test_an_unknown_option_gets_advice(make, game, name, advice):
    with pytest.raises(ValueError, match=f"unknown option '{name}'.*{advice}"):
        getattr(MODULES[game], make)(**{name: True})


def test_a_wrong_render_mode_lists_the_modes():
    with pytest.raises(ValueError, match=r"render_mode.*'ansi'"):
        MODULES["fan_tan"].env(render_mode="text")


@pytest.mark.parametrize(
    ("game", "given", "plain"),
    [
        ("davoserjazz", {"deals": [2, 6]}, {"deals": (2, 6)}),
        ("fan_tan", {"payout": np.array([2, 1])}, {"payout": (2, 1)}),
        ("fan_tan", {"num_players": np.int64(5)}, {"num_players": 5}),
        ("newmarket", {"boodle": ["j♣", 49, "kd", "AH"]}, {}),
    ],
)
def test_options_may_be_lists_arrays_and_any_spelling_of_a_card(game, given, plain):
    assert snapshot(started(game, **given)) == snapshot(started(game, **plain))


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_tensor_without_axes_counts_as_its_value(library):
    tensor = pytest.importorskip(library).asarray
    env = scripted("fan_tan", ONE_SUIT_EACH)
    tables = MODULES["fan_tan"].batch_env(num_envs=1)
    tables.reset(options={"dealer": 3, "hands": [np.arange(52).reshape(4, 13)]})
    for step in (env.step, lambda action: tables.step([action])):
        for value, cause in [(True, "not an integer"), (5.0, "not an integer"), (6, "8C")]:
            with pytest.raises(ValueError, match=cause):
                step(tensor(value))
        step(tensor(5))


@pytest.mark.parametrize("move", [-1, 53])
def test_only_actions_have_names(move):
    with pytest.raises(ValueError, match=f"{move} is not an action"):
        card_name(move)
