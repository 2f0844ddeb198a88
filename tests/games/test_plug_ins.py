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
}
PROGRAM = """
import json, sys, warnings
import gymnasium, kortti
seen = {"imported at once": "plug_sound" in sys.modules, "errors": {}}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    seen["by name"] = kortti.env("Sound").game.id
    seen["by id"] = gymnasium.spec("kortti/Sound-v0").kwargs
    seen["early warnings"] = len(caught)
    seen["games"] = [game.name for game in kortti.all_games()]
    seen["warnings"] = [str(warning.message) for warning in caught]
seen["fan_tan"] = kortti.find_game("fan_tan") is kortti.fan_tan_v0.GAME
for name in ("raises", "absent", "no_game"):
    try:
        kortti.env(name)
    except kortti.KorttiError as error:
        seen["errors"][name] = str(error)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    source = Path(bidding.__file__).read_text().replace("kortti.register(", "(")
    (site / "plug_sound.py").write_text(source.replace('"bidding"', '"sound"'))
    (site / "plug_clash.py").write_text(source.replace('"bidding"', '"fan_tan"'))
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


def test_a_plug_in_cannot_take_the_name_of_another_game(seen):
    assert seen["fan_tan"]
    assert any("plug_clash" in text and "already registered" in text for text in seen["warnings"])


def test_a_registered_game_goes_by_its_name():
    assert kortti.find_game("Bidding-v0") is kortti.env("bidding").game is bidding.GAME
    assert bidding.GAME in kortti.all_games()
    with pytest.raises(KorttiError, match="did you mean 'bidding'"):
        kortti.env("biding")


def test_register_refuses_a_taken_name_and_what_is_no_game():
    with pytest.raises(KorttiError, match="newmarket_v0 is already registered, by kortti"):
        kortti.register(dataclasses.replace(bidding.GAME, name="newmarket"))
    assert kortti.find_game("newmarket") is kortti.newmarket_v0.GAME
    with pytest.raises(KorttiError, match=r"is a kortti\.Game"):
        kortti.register(bidding)
