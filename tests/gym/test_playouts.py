import gymnasium
import pytest

from kortti.playouts import random_playouts


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_playouts_take_the_rules_of_any_vector_env(mode):
    rules = {"num_players": 6, "ace_low": True}
    envs = gymnasium.make_vec("kortti/FanTan-v0", 2, vectorization_mode=mode, **rules)
    expected = random_playouts("fan_tan", 20, seed=0, **rules).chips
    assert random_playouts(envs, 20, seed=0).chips.tolist() == expected.tolist()
