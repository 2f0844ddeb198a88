import hashlib
import warnings

import pytest

from engine.helpers import GAME_NAMES
from kortti import load_policy
from kortti.core.registry import find_game
from kortti.policies.network import pretrained_path
from kortti_training import evaluate, load_config

GAMES = {"davoserjazz": 1500, "fan_tan": 4000, "newmarket": 2000}
RELEASED = {
    "davoserjazz": "2579b28c339c217b",
    "fan_tan": "539a2c6ecaec87a3",
    "newmarket": "2ca1001a4cc57f0d",
}


@pytest.mark.parametrize("players", range(3, 8))
@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_shipped_agent_beats_tips(game, players):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        score = evaluate(game, "pretrained", "tips", games=GAMES[game], num_players=players)
    assert score.ci95[0] > 0


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_shipped_agent_is_small_and_learnt_by_self_play(game):
    assert pretrained_path(find_game(game)).stat().st_size <= 5_000_000
    config = load_policy("pretrained", game).checkpoint.training["config"]
    assert config["opponents"]["specs"] == [] and "start_from" not in config


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_shipped_agent_comes_from_its_shipped_config(game):
    shipped = load_config(game, {"threads": 1})
    stored = load_policy("pretrained", game).checkpoint.training["config"]
    assert type(shipped).model_validate(stored) == shipped


@pytest.mark.parametrize("game", GAME_NAMES)
def test_rounding_breaks_no_ties_so_an_agent_scores_zero_against_itself(game):
    assert not evaluate(game, "pretrained", "pretrained", games=400).samples.any()


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_agents_of_the_first_release_stay_under_their_own_name(game):
    policy = load_policy("Pretrained-0.1:sample", game)
    assert policy.name == "pretrained-0.1:sample"
    assert hashlib.sha256(policy.source.file.read_bytes()).hexdigest().startswith(RELEASED[game])
