"""An option that is set on a live env takes effect, or is refused."""

import pytest

from gym.helpers import assert_same, episode, highest, lowest, make, make_vec
from kortti import PASS, KorttiError

SETTERS = [
    lambda: make("fan_tan").set_wrapper_attr,
    lambda: make_vec("fan_tan", 2).set_attr,
    lambda: make_vec("fan_tan", 2, vectorization_mode="sync").set_attr,
    lambda: make("fan_tan").unwrapped.__setattr__,
]


def test_new_opponents_play():
    env = make("fan_tan")
    before = episode(env, seed=0)
    assert env.set_wrapper_attr("opponents", ["tips", highest, highest])
    expected = episode(make("fan_tan", opponents=["tips", highest, highest]), seed=0)
    assert episode(env, seed=0) == expected != before


def test_opponents_set_later_follow_the_last_seed():
    def played():
        env = make("davoserjazz")
        env.reset(seed=3)
        env.unwrapped.opponents = "random"
        return episode(env)

    assert played() == played()


def test_a_vector_env_sets_attributes_as_gymnasiums_do():
    ours = make_vec("davoserjazz", 2, autoreset_mode="NextStep")
    theirs = make_vec("davoserjazz", 2, vectorization_mode="sync")
    for envs in (ours, theirs):
        envs.reset(seed=0)
        envs.set_attr("opponents", [highest, highest])
        envs.set_attr("on_illegal", "SUBSTITUTE")
        envs.set_attr("note", 7)
    for _ in range(15):
        assert_same(ours.step([PASS, PASS]), theirs.step([PASS, PASS]))
    for name in ("on_illegal", "note", "chips", "observation_space", "np_random_seed"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    for call in (["action_masks"], ["get_wrapper_attr", "chips"], ["set_wrapper_attr", "note", 8]):
        assert_same(ours.call(*call), theirs.call(*call))
    assert ours.call("note") == (8, 8)
    with pytest.raises(KorttiError, match="all tables at once"):
        ours.call("reset")
    with pytest.raises(KorttiError, match="share their attributes"):
        ours.set_attr("opponents", ["tips", "random"])


@pytest.mark.filterwarnings("error")
def test_opponents_set_later_read_the_order_of_the_moves():
    env, twin = make("fan_tan"), make("fan_tan", history=True, opponents="pretrained")
    env.set_wrapper_attr("opponents", "pretrained")
    for seed in range(12):
        episode(env, seed)
        info, over = twin.reset(seed=seed)[1], False
        while not over:
            *_, over, _, info = twin.step(lowest(info))
        assert env.unwrapped.chips == twin.unwrapped.chips


@pytest.mark.parametrize("setter", SETTERS)
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        *((name, 5, f"{name} cannot be changed") for name in ("rules", "game", "num_players")),
        *((name, True, f"{name} cannot be changed") for name in ("ace_low", "history")),
        ("dtype", "int8", "dtype cannot be changed"),
        ("on_illegal", "ignore", "on_illegal must be"),
        ("render_seat", 4, "render_seat must be"),
        ("opponents", "tipz", "did you mean 'tips'"),
    ],
)
def test_what_cannot_take_effect_is_refused(setter, name, value, message):
    with pytest.raises(KorttiError, match=message):
        setter()(name, value)


def test_a_misspelt_attribute_warns():
    with pytest.warns(UserWarning, match="did you mean 'opponents'"):
        make("fan_tan").set_wrapper_attr("opponent", "random")
