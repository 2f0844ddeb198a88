import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from kortti import parse_card, records
from records.games import SAMPLES
from terminal.typing_in import RUNS, TRICKS, first_legal, kept_in, moves_in

OLD = json.loads((SAMPLES / "record-v1-unfinished.json").read_text())


def old_record(labels):
    Path("hyvä.json").write_text(json.dumps(OLD | {"players": labels}), "utf-8-sig")
    return "--resume=hyvä.json"


def test_a_resumed_game_ends_as_the_uninterrupted_one(kortti):
    whole = kortti(*RUNS, "--record=whole.json", typed=first_legal).out
    kortti(*RUNS, "--record=g", typed=lambda out: None if "deal 2" in out else first_legal(out))
    assert len(records.load_record("g").deals) == 2
    same = ("Newmarket", "--players=3", "--seat=1", "--seed=5", "--rule=fouls=false")
    out = kortti("play", "--resume=g", *same, typed=first_legal).out
    assert Path("g").read_text() == Path("whole.json").read_text()
    assert whole[whole.index("Score after deal 2") :].rpartition("The record")[0] in out

    ran = kortti("play", "--resume=g")
    assert (ran.status, ran.out) == (2, "")
    assert "is finished" in ran.err
    assert "== Newmarket, deal 2 of 3" in kortti("play", "--resume=g", "--from=2:5").out
    kortti("play", "--resume=g", "--from=1", "--record=again.json", typed=first_legal)
    assert Path("g").read_text() == Path("whole.json").read_text() == Path("again.json").read_text()


@pytest.mark.parametrize("last_words", [["quit"], ["kh", "quit"]])
def test_two_terminals_on_one_file_lose_neither_game(kortti, last_words):
    kortti(*TRICKS, "--rule=deals=1", "--record=g")
    shutil.copy("g", "other")
    kortti("play", "--resume=other", typed=first_legal)
    finished, words = Path("other").read_bytes(), iter(last_words)

    def after_the_other_terminal(_):
        with suppress(FileNotFoundError):
            Path("other").replace("g")
        return next(words)

    out = kortti("play", "--resume=g", typed=after_the_other_terminal).out
    assert Path("g").read_bytes() == finished and records.load_record("g").finished
    assert out.count("g was changed by another program") == 1
    assert not records.load_record(kept_in(out)).finished
    assert (parse_card("KH") in moves_in(kept_in(out))) == ("kh" in last_words)


def test_a_look_at_a_saved_game_does_not_disturb_whoever_plays_it(kortti):
    kortti(*TRICKS, "--record=g")
    before = Path("g").stat()
    kortti("play", "--resume=g", typed=["table", "quit"])
    assert (Path("g").stat().st_ino, Path("g").stat().st_mtime_ns) == (
        before.st_ino,
        before.st_mtime_ns,
    )


@pytest.mark.parametrize(
    ("labels", "flags", "seats"),
    [
        ("random Person tips tips pretrained", "", "random person tips tips pretrained"),
        ("", "--seat=2", "pretrained pretrained person pretrained pretrained"),
        ("tips tips tips tips tips", "", "person tips tips tips tips"),
        ("a.py:b person c person d", "--against=tips", "tips person tips person tips"),
        (
            "a person b c d",
            "--against=tips " * 3 + "--against=random",
            "random person tips tips tips",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:pretrained was trained")
def test_the_seats_of_an_older_record(kortti, labels, flags, seats):
    assert kortti("play", old_record(labels.split() or None), *flags.split()).status == 0
    record = records.load_record("hyvä.json")
    assert record.players == tuple(seats.split())
    assert [*map(record.game.move_name, moves_in("hyvä.json"))][:3] == OLD["deals"][0]["moves"][:3]


@pytest.mark.parametrize("label", ["bot.py:play", "bot:play", "search:100000", "runs/mine"])
def test_a_record_chooses_no_code_file_or_long_search(kortti, label):
    Path("bot.py").write_text("open('imported', 'w')")
    ran = kortti("play", old_record(["person", *[label] * 4]))
    assert (ran.status, Path("imported").exists()) == (2, False)
    assert f"--against {label})" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fan_tan"], "the saved game is davoserjazz, not fan_tan"),
        (["--players=5"], "--players 5 contradicts the saved game, which has 4 players"),
        (["--rule=ace_low=true"], "--rule ace_low contradicts the saved game, which has ace_low=f"),
        (["--rule=ace_lo=true"], "did you mean 'ace_low'"),
        (["--seed=4"], "--seed 4 contradicts"),
        (["--seat=1"], "--seat 1 contradicts"),
        (["--against=tips", "--against=tips"], "given 2 times"),
        (["--from=2:1"], "deal must be a whole number from 1 to 1"),
        (["--from=start"], "--from takes a deal and a move"),
        (["--from=1:1", "--record=g"], "g exists already"),
    ],
)
def test_flags_that_contradict_the_record_leave_it_alone(kortti, arguments, message):
    kortti(*TRICKS, "--record=g")
    before = Path("g").read_bytes()
    ran = kortti("play", "--resume=g", *arguments)
    assert (ran.status, ran.out, Path("g").read_bytes()) == (2, "", before)
    assert message in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "name a GAME"), (["--resume=g"], "cannot read g"), (["--from=1"], "needs --resume")],
)
def test_there_must_be_a_game(kortti, arguments, message):
    ran = kortti("play", *arguments)
    assert ran.status == 2
    assert message in ran.err
