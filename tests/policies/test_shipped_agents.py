import hashlib
import warnings

import pytest

from engine.helpers import GAME_NAMES
from kortti import load_policy
from kortti.engine.registry import find_game
from kortti.networks.network import pretrained_path
from kortti_training import evaluate, load_config

GAMES = {"davoserjazz": 1500, "fan_tan": 4000, "newmarket": 2000}
CONFIGS = {"davoserjazz": "davoserjazz_tells", "fan_tan": "fan_tan_tells", "newmarket": "newmarket"}
RELEASED = {
    "davoserjazz": "2579b28c339c217b",
    "fan_tan": "539a2c6ecaec87a3",
    "newmarket": "2ca1001a4cc57f0d",
}


def config_of(spec, game):
    return load_policy(spec, game).checkpoint.training["config"]


@pytest.mark.parametrize("players", range(3, 8))
@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_shipped_agent_beats_tips(game, players):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        score = evaluate(game, "pretrained", "tips", games=GAMES[game], num_players=players)
    assert score.ci95[0] > 0


@pytest.mark.parametrize("game", GAME_NAMES)
def test_a_shipped_agent_is_small_and_learnt_from_its_own_kind(game):
    assert pretrained_path(find_game(game)).stat().st_size <= 5_000_000
    first, latest = config_of("pretrained-0.1", game), config_of("pretrained", game)
    assert first["opponents"]["specs"] == [] and "start_from" not in first
    assert {*latest["opponents"]["specs"], latest.get("start_from")} <= {"pretrained-0.1", None}


@pytest.mark.parametrize(
    ("spec", "game", "config"),
    [
        *(("pretrained-0.1", game, game) for game in GAME_NAMES),
        *(("pretrained", game, config) for game, config in CONFIGS.items()),
    ],
)
def test_a_shipped_agent_comes_from_its_shipped_config(spec, game, config):
    shipped = load_config(config, {"threads": 1})
    assert type(shipped).model_validate(config_of(spec, game)) == shipped


@pytest.mark.parametrize(("game", "games"), [("davoserjazz", 4000), ("fan_tan", 20_000)])
def test_a_replaced_agent_loses_to_its_successor(game, games):
    assert evaluate(game, "pretrained", "pretrained-0.1", games=games).ci95[0] > 0


@pytest.mark.parametrize("game", GAME_NAMES)
def test_rounding_breaks_no_ties_so_an_agent_scores_zero_against_itself(game):
    assert not evaluate(game, "pretrained", "pretrained", games=400).samples.any()


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_agents_of_the_first_release_stay_under_their_own_name(game):
    policy = load_policy("Pretrained-0.1:sample", game)
    assert policy.name == "pretrained-0.1:sample"
    assert hashlib.sha256(policy.source.file.read_bytes()).hexdigest().startswith(RELEASED[game])
