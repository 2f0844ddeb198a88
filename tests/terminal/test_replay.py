import json
import re
from pathlib import Path

import pytest
from PIL import Image

from kortti import newmarket_v0, records
from records.games import SAMPLES, played

FINISHED, UNFINISHED = SAMPLES / "record-v1.json", SAMPLES / "record-v1-unfinished.json"


def test_a_replay_tells_every_trick_and_the_result(kortti):
    ran = kortti("replay", FINISHED)
    assert ran.status == 0
    assert "House rules: deals=[3, 6]" in ran.out
    assert ran.out.count("took the trick") == 13
    assert sum(map(int, re.findall(r"and paid (\d+) chips", ran.out))) == 20
    totals = re.findall(r"(?m)^  player_\d +\S*\d +(\S*\d)$", ran.out)[-4:]
    assert list(map(int, totals)) == json.loads(FINISHED.read_text())["result"]["chips"]


def test_one_deal_from_one_seat(kortti):
    whole, one = (kortti("replay", FINISHED, "--seat=2", *more).out for more in ([], ["--deal=2"]))
    assert "deal 1 of 2" not in one
    assert whole.endswith(one[one.index("Davoserjazz, deal 2") :])
    assert re.findall(r"(player_\d) +\S+  13 cards", one) == ["player_0", "player_1", "player_3"]


def test_an_unfinished_record_ends_at_its_last_position(kortti):
    assert "The record stops here" in kortti("replay", UNFINISHED).out


def test_a_newmarket_score_has_its_own_ante_and_not_the_next(kortti):
    records.save_record(records.record_of(played(newmarket_v0, seed=1)), "game.json")
    out = kortti("replay", "game.json", "--deal=1").out
    boodle = sum(map(int, re.findall(r"took (\d+) chips from the boodle", out)))
    assert sum(map(int, re.findall(r"(?m)^  player_\d +(\S*\d) +\S*\d$", out))) == boodle - 16


def test_stepping_waits_for_each_move(kortti):
    out = kortti("replay", FINISHED, "--step", typed=["", "", "", "", "q"]).out
    assert (out.count("Chips  Hand"), out.count("Last trick:")) == (5, 1)


def test_names_from_a_file_stay_text(kortti):
    names = ["[bold]Åsa[/b]", "\x1b[2J", ":smile:", "a\nb"]
    Path("game.json").write_text(json.dumps(json.loads(FINISHED.read_text()) | {"players": names}))
    out = kortti("replay", "game.json").out
    assert re.findall(r"player_\d: (.*)", out) == ["[bold]Åsa[/b]", r"\x1b[2J", ":smile:", r"a\nb"]


def test_a_gif_of_one_deal(kortti):
    assert kortti("replay", FINISHED, "--gif=game.gif", "--deal=1").status == 0
    with Image.open("game.gif") as gif:
        assert gif.n_frames == 53


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.json"], "cannot read missing.json"),
        (["game.json", "--seat=9"], "--seat must be a whole number from 0 to 3"),
        (["game.json", "--deal=3"], "--deal must be a whole number from 1 to 2"),
        ([FINISHED, "--gif=game.json"], "game.json exists already"),
        (["game.json", "--gif=game.json", "--overwrite"], "names the record itself"),
    ],
)
def test_mistakes(kortti, arguments, message):
    Path("game.json").write_bytes(FINISHED.read_bytes())
    ran = kortti("replay", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert Path("game.json").read_bytes() == FINISHED.read_bytes()
