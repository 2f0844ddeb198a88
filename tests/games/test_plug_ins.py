"""Games that a program registers, and games that installed packages announce."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import kortti
from games import bidding
from kortti import KorttiError

PLUG_INS = {
    "sound": "plug_sound:GAME",
    "raises": "plug_raises:GAME",
    "absent": "plug_absent:GAME",
    "no_game": "plug_sound:kit",
    "fan_tan": "plug_clash:GAME",
    "newmarket_v1": "plug_later:GAME",
}
PROGRAM = """
import json, pickle, sys, warnings
import gymnasium, kortti, kortti_training
seen = {"imported at once": "plug_sound" in sys.modules, "errors": {}}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    seen["by name"] = kortti.env("Sound").game.id
    seen["by id"] = gymnasium.spec("kortti/Sound-v0").kwargs
    seen["early warnings"] = len(caught)
    seen["games"] = [game.name for game in kortti.all_games()]
    seen["warnings"] = [str(warning.message) for warning in caught]
names = ("fan_tan", "fan_tan_v0", "newmarket", "newmarket_v0")
seen["seats"] = [kortti.env(name).rules.num_players for name in names]
built_in = pickle.loads(pickle.dumps(kortti.fan_tan_v0.env()))
seen["built in"] = built_in.game is kortti.fan_tan_v0.GAME is not kortti.find_game("fan_tan")
seen["its agent"] = kortti.load_policy("pretrained", built_in).name
try:
    kortti.load_policy("pretrained", "fan_tan")
except kortti.CheckpointError as error:
    seen["no agent"] = str(error)
seen["minutes"] = [kortti_training.load_config(name).minutes for name in names]
seen["trained"] = [kortti_training.load_config(name).game for name in names]
for name in ("raises", "absent", "no_game"):
    try:
        kortti.env(name)
    except kortti.KorttiError as error:
        seen["errors"][name] = str(error)
print(json.dumps(seen))
"""
REGISTERING = """
import dataclasses, sys, types
import gymnasium, kortti
later = dataclasses.replace(kortti.find_game("fan_tan"), name="bidding", version=3, aliases=())
sys.modules["kortti.games.later"] = types.SimpleNamespace(GAME=later)
assert kortti.find_game("bidding") is later
from games.bidding import GAME
assert kortti.find_game("bidding") is kortti.find_game("bidding_v0") is GAME
assert kortti.find_game("bidding_v3") is later
own = kortti.register(dataclasses.replace(GAME, name="newmarket"))
kortti.all_games()
assert kortti.find_game("newmarket_v0") is own
assert gymnasium.spec("kortti/Newmarket-v0").kwargs["game"] is own
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    source = Path(bidding.__file__).read_text().replace("kortti.register(", "(")
    (site / "plug_sound.py").write_text(source.replace('"bidding"', '"sound"'))
    (site / "plug_clash.py").write_text(source.replace('"bidding"', '"fan_tan"'))
    (site / "plug_later.py").write_text(source.replace('"bidding"', '"newmarket", version=1'))
    (site / "plug_raises.py").write_text("1 / 0")
    (info := site / "plugs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugs\nVersion: 1.0\n")
    entries = "".join(f"{name} = {target}\n" for name, target in PLUG_INS.items())
    (info / "entry_points.txt").write_text(f"[kortti.games]\n{entries}")
    variables = {**os.environ, "PYTHONPATH": str(site)}
    return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables))


def test_an_installed_game_is_found_and_imported_only_when_asked_for(seen):
    assert not seen["imported at once"]
    assert (seen["by name"], seen["by id"]) == ("sound_v0", {"game": "sound_v0"})


def test_broken_plug_ins_are_named_and_stop_no_other_game(seen):
    assert seen["early warnings"] == 0
    assert {"davoserjazz", "fan_tan", "newmarket", "sound"} <= set(seen["games"])
    causes = {"raises": "ZeroDivisionError", "absent": "No module", "no_game": "a kortti.Game"}
    for name, cause in causes.items():
        assert PLUG_INS[name] in seen["errors"][name] and cause in seen["errors"][name]
        assert seen["errors"][name] in seen["warnings"]


def test_an_installed_game_wins_over_a_built_in_one_of_its_name(seen):
    assert seen["seats"] == [2, 2, 2, 4]
    assert seen["built in"]
    assert not any("plug_clash" in text for text in seen["warnings"])


def test_it_gets_neither_the_agent_nor_the_config_of_the_built_in_one(seen):
    assert seen["its agent"] == "pretrained" and "no pretrained agent" in seen["no agent"]
    assert seen["trained"] == ["fan_tan_v0", "fan_tan_v0", "newmarket_v1", "newmarket_v0"]
    assert seen["minutes"][:3] == [2, 2, 2]


def test_a_registered_game_wins_also_with_a_lower_version(tmp_path):
    (info := tmp_path / "later-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: later\nVersion: 1.0\n")
    entry = "[kortti.games]\nbidding_v3 = kortti.games.later:GAME\n"
    (info / "entry_points.txt").write_text(entry)
    variables = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{Path(__file__).parents[1]}"}
    subprocess.run([sys.executable, "-c", REGISTERING], env=variables, check=True)


def test_a_registered_game_goes_by_its_name():
    assert kortti.find_game("Bidding-v0") is kortti.env("bidding").game is bidding.GAME
    assert bidding.GAME in kortti.all_games()
    with pytest.raises(KorttiError, match="did you mean 'bidding'"):
        kortti.env("biding")


def test_register_refuses_a_taken_name_and_what_is_no_game():
    with pytest.raises(KorttiError, match="bidding_v0 is already registered, by games"):
        exec("kortti.register(game)", {"kortti": kortti, "game": dataclasses.replace(bidding.GAME)})
    assert kortti.find_game("bidding") is bidding.GAME
    with pytest.raises(KorttiError, match=r"is a kortti\.Game"):
        kortti.register(bidding)
