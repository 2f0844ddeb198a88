import hashlib
import warnings

import pytest

from engine.helpers import GAME_NAMES
from kortti import load_policy
from kortti.engine.registry import find_game
from kortti.networks.network import pretrained_path
from kortti_training import benchmark, evaluate, load_config

GAMES = {"davoserjazz": 1500, "fan_tan": 4000, "newmarket": 2000}
SPECS = ("pretrained-0.1", "pretrained-0.2", "pretrained")
CONFIGS = {
    "davoserjazz": ("davoserjazz", "davoserjazz_tells", "davoserjazz_agent"),
    "fan_tan": ("fan_tan", "fan_tan_tells", "fan_tan_agent"),
    "newmarket": ("newmarket", "newmarket", "newmarket_agent"),
}
CLASSICS = {
    "hearts": [{}, {"passing": "across"}, {"target": 100}],
    "spades": [{}, {"target": 300}],
    "oh_hell": [{}, {"num_players": 3, "hand_sizes": [15, 2]}, {"num_players": 7, "target": 50}],
    "gin_rummy": [{}, {"knock_card": 4}, {"target": 100}],
}
POKERS = {"kuhn_poker": 0.005, "leduc_poker": 0.06}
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
    assert pretrained_path(find_game(game)).stat().st_size <= 3_000_000
    for age, config in enumerate(config_of(spec, game) for spec in SPECS):
        assert {*config["opponents"]["specs"], config.get("start_from")} <= {*SPECS[:age], None}


@pytest.mark.parametrize(
    ("spec", "game", "config"),
    [(s, game, c) for game, each in CONFIGS.items() for s, c in zip(SPECS, each, strict=True)],
)
def test_a_shipped_agent_comes_from_its_shipped_config(spec, game, config):
    shipped = load_config(config, {"threads": 1})
    assert type(shipped).model_validate(config_of(spec, game)) == shipped


@pytest.mark.parametrize(("game", "games"), [("davoserjazz", 4000), ("fan_tan", 20_000)])
def test_the_first_agent_loses_to_todays(game, games):
    assert evaluate(game, "pretrained", "pretrained-0.1", games=games).ci95[0] > 0


@pytest.mark.parametrize("game", GAME_NAMES)
def test_rounding_breaks_no_ties_so_an_agent_scores_zero_against_itself(game):
    assert not evaluate(game, "pretrained", "pretrained", games=400).samples.any()


@pytest.mark.parametrize("game", GAME_NAMES)
def test_the_agents_of_the_first_release_stay_under_their_own_name(game):
    policy = load_policy("Pretrained-0.1:sample", game)
    assert policy.name == "pretrained-0.1:sample"
    assert hashlib.sha256(policy.source.file.read_bytes()).hexdigest().startswith(RELEASED[game])


@pytest.mark.parametrize("game", [*CLASSICS, *POKERS])
def test_a_classics_agent_is_small_and_made_by_its_config_from_self_play(game):
    shipped = load_config(f"{game}_agent")
    stored = config_of("pretrained", game)
    ppo = {"rare_actions": 0} | stored["ppo"]  # Some agents are older than that key.
    assert type(shipped).model_validate(stored | {"ppo": ppo}) == shipped
    assert not shipped.opponents.specs and not shipped.start_from
    assert pretrained_path(find_game(game)).stat().st_size <= 3_000_000


@pytest.mark.parametrize(("game", "rules"), [(g, r) for g, each in CLASSICS.items() for r in each])
def test_a_classics_agent_beats_tips_under_the_games_options(game, rules):
    with warnings.catch_warnings(action="error"):
        score = evaluate(
            game, "pretrained", "tips", games=1000 if "target" in rules else 4000, **rules
        )
    assert score.ci95[0] > 0


@pytest.mark.parametrize(("game", "most"), POKERS.items())
def test_a_poker_agent_is_near_an_equilibrium(game, most):
    assert 0 < benchmark(game, "pretrained", only=["exploitability"]).exploitability < most
