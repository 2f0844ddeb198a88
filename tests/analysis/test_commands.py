import json
import shutil

import numpy as np
import pytest

from kortti import env as make_env
from kortti.records import load_record, record_of, save_record
from kortti_app.analysis import review
from kortti_training.evaluation import Estimate
from records.games import SAMPLES, play_randomly
from terminal.conftest import kortti as kortti

HAND = "2C 3C KC 2D 3D 4D 2H 3H 4H 2S 3S 4S 5S"
DUCK = ["davoserjazz", "--deal", 4, "--dealer", 0, "--hand", HAND, "--moves", "4C 7C QC"]
QUICK = ["--effort", 0.05]


def advised(kortti, *arguments):
    ran = kortti("advise", *arguments, *QUICK, "--json")
    assert (ran.status, ran.err) == (0, "")
    return {option["move"]: option["chips"] for option in json.loads(ran.out)["moves"]}


def test_advice_lists_every_legal_move_best_first(kortti):
    chips = advised(kortti, *DUCK)
    assert list(chips) == ["2C", "3C", "KC"]
    assert chips["2C"] == chips["3C"] > chips["KC"] == -15 + 15 / 4
    lines = [" ".join(line.split()) for line in kortti("advise", *DUCK, *QUICK).out.splitlines()]
    assert "Move Chips Taking the king of clubs" in lines and "K♣ -11.25 100%" in lines
    assert any(line.startswith("2♣ 3♣") and line.endswith("best") for line in lines)


@pytest.mark.parametrize(
    "line",
    [
        f"davoserjazz --hand {HAND} --moves 4C 7C QC",
        f"--moves=1. 4C 2. 7C 3. QC --hand={HAND} --seed 0 davoserjazz",
        "davoserjazz --hand risti K 3 2, ruutu 4 3 2, hertta 4 3 2, pata 5 4 3 2 --moves "
        "seat 1: risti 4 seat 2: 7C 3:QC",
        "--hand 5432.432.432.K32 --moves 4C7CQC davoserjazz",
    ],
)
def test_cards_need_no_quotes(kortti, line):
    assert advised(kortti, *DUCK[1:5], *line.split()) == advised(kortti, *DUCK)


def test_the_answer_shows_who_was_taken_to_play_what(kortti):
    line = ["advise", "fan_tan", "--hand", HAND, *QUICK, "--moves"]
    whole, short = (kortti(*line, moves).out for moves in ("7H pass 7D", "7H 7D"))
    assert whole.startswith(
        "The dealer is taken to be you, and the moves:\n"
        "  1. seat 1: 7♥, 2. seat 2: pass, 3. seat 3: 7♦\n"
    )
    assert "to be seat 1, and the moves:\n  1. seat 2: 7♥, 2. seat 3: 7♦\n" in short
    story = json.loads(kortti(*line, short.splitlines()[1], "--json").out)["story"]
    assert story == [{"seat": 2, "move": "7H"}, {"seat": 3, "move": "7D"}]
    assert "It is not seat 3's turn" in kortti(*line, "seat 1: 7H, seat 3: 7D").err


def test_a_forced_pass_is_rated_too(kortti):
    assert list(advised(kortti, "fan_tan", "--hand", HAND)) == ["pass"]


def test_the_pot_counts(kortti):
    sure = ["davoserjazz", "--deal", 6, "--hand", "7C 8C 9C TC JC QC KC AC 6C 5C 4C 3C 2C"]
    usual, empty = (advised(kortti, *sure, *pot)["7C"] for pot in ([], ["--pot", 0]))
    assert usual - empty == pytest.approx(81 * 3 / 4, abs=1)


def test_the_boodle_chips_count(kortti):
    lead = ["newmarket", "--hand", "2C 3C 4C 5C 2D 3D 4D 5D 6D 2H 3H QS", "--adviser", "search"]
    usual, rich = (
        advised(kortti, *lead, *more) for more in ([], ["--boodle", "pata Q = 104, ah=4"])
    )
    assert rich["QS"] - usual["QS"] == pytest.approx(75)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([*DUCK[:-1], "4C 7C 7C"], "move 3 (7♣) cannot be"),
        ([*DUCK[:-1], "4C"], "it is not your turn"),
        ([*DUCK, "--boodle", "AH"], "entries such as AH=8"),
        ([*DUCK, "--boodle", "AH=1 ah=2"], "names AH twice"),
        ([*DUCK, "--adviser", "tips"], "must be think"),
        (["newmarket", "--hand", HAND[3:], "--pot", 3], "its chips lie on AH, KD, QS, JC"),
        (["newmarket", "--hand", HAND[3:], "--deal", 3], "only one kind of deal"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_gets_a_message(kortti, arguments, why):
    ran = kortti("advise", *arguments)
    assert (ran.status, ran.out) == (2, "") and why in ran.err


def test_review_as_json_and_as_text(kortti):
    record = load_record(shutil.copy(SAMPLES / "record-v1.json", "päivä.json"))
    command = ["review", "päivä.json", "--seat", 1, "--adviser", "search", *QUICK]
    found = json.loads(kortti(*command, "--json").out)
    assert found["total_loss"] == pytest.approx(sum(move["loss"] for move in found["moves"]))
    for move in found["moves"]:
        played = record.deals[move["deal"] - 1].moves[move["move"] - 1]
        assert move["played"] == record.game.move_name(played) and move["loss"] >= 0
    text, worst = kortti(*command, "--top", 1).out, found["moves"][0]
    assert worst["loss"] > 0 and worst["reason"] in text.splitlines()[3]
    assert f"Lost {found['total_loss']:.1f} chips in {len(found['moves'])} unforced moves" in text
    ran = kortti("review", "päivä.json", "--seat", 9)
    assert ran.status == 2 and "--seat must be" in ran.err


def test_a_folder_is_reviewed_by_name(kortti, tmp_path):
    names = [["Åsa", "Bo", "tips", "tips"], ["tips", "åsa", "Bo", "tips"], ["Cai", "Bo", "x", "y"]]
    games = []
    for seed, players in enumerate(names):
        env = make_env("fan_tan")
        env.reset(seed=seed)
        games.append(record_of(play_randomly(env, seed, 10**6 if seed < 2 else 9), players))
        save_record(games[-1], tmp_path / f"{seed}.json")
    (tmp_path / "notes.json").write_text("{}")
    command = ["review", tmp_path, "--adviser", "search", *QUICK]
    with pytest.warns(UserWarning, match="skipped .*notes.json"):
        found, text = json.loads(kortti(*command, "--json").out), kortti(*command).out
    players = {player["name"]: player for player in found["players"]}
    assert players.keys() == {"Åsa", "Bo", "tips"} and found["skipped"] == ["notes.json"]
    own = [review(games[n], n, spec="search", effort=0.05) for n in (0, 1)]
    asa, choices = players["Åsa"], sum(len(each.moves) for each in own)
    assert (asa["games"], asa["chips"]) == (2, games[0].chips[0] + games[1].chips[1])
    assert asa["loss_per_move"]["mean"] == pytest.approx(sum(r.total_loss for r in own) / choices)
    luck = Estimate.of(np.array([each.luck for each in own]))
    assert asa["luck_per_deal"]["ci95"] == pytest.approx(luck.ci95)
    assert asa["chips"] + players["Bo"]["chips"] + 2 * players["tips"]["chips"] == pytest.approx(0)
    assert str(luck) in next(line for line in text.splitlines() if line.startswith("Åsa"))
    assert "--seat is for one record" in kortti(*command, "--seat", 1).err
    (tmp_path / "empty").mkdir()
    assert "no record with a deal that is over" in kortti("review", "empty").err
