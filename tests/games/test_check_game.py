"""`check_game` passes sound games, and names the flaw in others."""

import dataclasses
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import kortti
from games import bidding, flawed
from games.flawed import Flaw
from kortti import KorttiError
from kortti.testing import check_game


def line_of(text):
    lines = Path(flawed.__file__).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return f"flawed.py, line {number} "


@pytest.mark.parametrize("game", ["davoserjazz", "fan_tan", "newmarket", "bidding", flawed.GAME])
def test_sound_games_pass(game):
    players = {"num_players": 5} if game == "davoserjazz" else {}
    check_game(game, moves=200, isolated=False, **players)


@pytest.fixture
def quick_compiling(monkeypatch):
    """For the child process, whose kernels are cached apart from all others."""
    monkeypatch.setenv("NUMBA_OPT", "1")


def test_the_example_passes_with_bounds_checks(quick_compiling):
    pytest.importorskip("kortti_euchre")
    check_game("euchre", moves=300)


FAULTS = {
    Flaw.TURN: "table.turn is [23], and the seats are 0 to 1",
    Flaw.NO_MOVE: "has no legal move",
    Flaw.UNNAMED: "offers 63, which needs a name",
    Flaw.STAGE: "table.stage is 9",
    Flaw.NEW_STAGE: "table.stage changed within a deal",
    Flaw.ENDLESS: "past longest_deal=24",
    Flaw.TWICE: "[♣♦♥♠] is in two places",
    Flaw.LACKS: "player_0 holds .* against table.lacks",
    Flaw.SUM: r"declare zero_sum, and the final chips add up to \d+",
    Flaw.UNFIT: "view.extra is 128, and its field holds 0 to 127",
    Flaw.UNWRITTEN: "must set every entry of view.extra",
    Flaw.WRITES: "observe changes the table",
    Flaw.LEAK: "view.extra leaks hidden cards",
    Flaw.STALE: "view.extra differs between a new env and a used one",
    Flaw.CHANCE: "view.extra differs .* no randomness",
    Flaw.SEED: "view.extra differs for the same hands, draws and moves",
    Flaw.TIPS: r"tips chose \d+; the legal moves are",
    Flaw.RESTORE: "does not restore view.trumps",
    Flaw.OPTION: "goes on differently after search.restore.* not restore table.bonus",
    Flaw.SCENE_LEAK: "the scene leaks hidden cards",
    Flaw.ATTRIBUTE: line_of("str(table.trumps)") + r'.*table\["trumps"\]',
    Flaw.EVENTS: "events must return a list of strings",
}


@pytest.mark.parametrize("flaw", FAULTS, ids=lambda flaw: flaw.name)
def test_a_flaw_is_named(flaw):
    with pytest.raises(KorttiError, match=f"^flawed_v0: .*{FAULTS[flaw]}"):
        check_game(flawed.GAME, moves=200, isolated=False, flaw=int(flaw))


def test_a_fault_says_how_to_reach_it():
    with pytest.raises(KorttiError) as raised:
        check_game(flawed.GAME, seed=7, isolated=False, flaw=int(Flaw.NO_MOVE))
    found = re.search(r"flaw=2\)\.reset\(seed=7\), after the actions \[(.*)\]", str(raised.value))
    env = kortti.env(flawed.GAME, flaw=2)
    env.reset(seed=7)
    for action in found[1].split(","):
        assert env.last()[0]["action_mask"].any()
        env.step(int(action))
    assert not env.last()[0]["action_mask"].any()


def test_open_hands_can_be_allowed():
    check_game(flawed.GAME, moves=1, isolated=False, hidden_hands=False, flaw=int(Flaw.SCENE_LEAK))


def test_checking_registers_nothing_and_displaces_nothing():
    check_game(dataclasses.replace(bidding.GAME, title="Twin"), moves=1, isolated=False)
    check_game(flawed.GAME, moves=1, isolated=False)
    assert kortti.find_game("bidding") is bidding.GAME
    assert flawed.GAME not in kortti.all_games()


def test_an_endless_loop_is_ended(quick_compiling):
    with pytest.raises(KorttiError, match=r"loop that never ends\nFound while playing"):
        check_game(flawed.GAME, patience=1, flaw=int(Flaw.LOOP))


def test_an_index_out_of_range_in_a_script_is_found_on_its_line(quick_compiling):
    """The script has no guard, and holds things that cannot be pickled."""
    script = f"""{Path(flawed.__file__).read_text()}
lock = __import__("threading").Lock()
kortti.testing.check_game(GAME, flaw={Flaw.INDEX})"""
    command = [sys.executable, "-c", f"exec(compile({script!r}, {flawed.__file__!r}, 'exec'))"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    where = line_of("table.tricks[move]")
    assert f"{where}(table.tricks[move] = 0): an index is out of range" in ran.stderr


def test_a_path_without_a_return_is_traced_to_its_function(quick_compiling):
    with pytest.raises(KorttiError, match=f"{line_of('def legal_moves')}.* on every path"):
        check_game(flawed.GAME, flaw=int(Flaw.RETURN))


def test_a_crash_is_survived():
    here = os.getpid()

    class Fatal(bidding.BiddingRules):
        def set_up(self, tables):
            super().set_up(tables) if os.getpid() == here else os._exit(7)

    with pytest.raises(KorttiError, match="bidding_v0 ended its process, with status 7"):
        check_game(dataclasses.replace(bidding.GAME, options=Fatal), moves=1)


SOURCE = """
import numpy as np
import kortti
from kortti import kit
from games import bidding

PRICES = [1, 2]

def helper(table):
    return 1

class rules:
    TABLE, legal_moves, play = bidding.TABLE, bidding.legal_moves, bidding.play

    @kit.compiled
    def {name}(table):
        {line}

    begin_deal = vars().get("begin_deal", bidding.begin_deal)

GAME = kortti.Game(name="wrong", rules=rules, options=bidding.BiddingRules, observation=bidding)
"""


def game_from(folder, source):
    (folder / "wrong.py").write_text(source)
    return runpy.run_path(str(folder / "wrong.py"))["GAME"]


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("table.best = helper(table)", "helper is plain Python: mark it @compiled"),
        ("table.best = len(kit.members(table.trick))", "members is plain Python"),
        ("table.best = table.trump", "the table has no field 'trump' .did you mean 'trumps'"),
        ("table.score = 0", "the table has no field 'score': add it to TABLE"),
        ("table.best = table['score']", "the table has no field 'score'"),
        ("table.best = [1, 2][table.turn]", "compiled code cannot make lists"),
        ("table.best = np.zeros(2)[0]", "compiled code cannot make lists"),
        ("table.best = PRICES[0]", "compiled code cannot read PRICES"),
        ("table.best = table.trick.bit_count()", "a compiled integer has no .bit_count"),
        ("table.best = table.trick[0]", "a single number is indexed"),
        ("table.bids = 0", "a field of several numbers is used as one"),
        ("table.best = kit.only(table.turn / 2)", "divide with //"),
        ("table.best = kit.left_of(table)", "wrong number of arguments"),
        ("table.best = trumps", "'trumps' is not defined"),
        ("return 1 if table.turn else (1, 2)", "must have the same type"),
    ],
)
def test_reset_explains_code_that_does_not_compile(tmp_path, line, meaning):
    env = kortti.env(game_from(tmp_path, SOURCE.format(name="begin_deal", line=line)))
    for _ in range(2):
        with pytest.raises(KorttiError, match=meaning) as raised:
            env.reset()
        assert f"wrong.py, line 17 ({line}): " in str(raised.value)


def test_a_missing_return_is_traced_to_its_function(tmp_path):
    game = game_from(tmp_path, SOURCE.format(name="legal_moves", line="table.best = 0"))
    with pytest.raises(KorttiError, match=r"wrong.py, line 16 \(def legal_moves.* end in a return"):
        check_game(game, isolated=False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "@kit.compiled",
            "",
            r"line 16 \(def begin_deal\(table\):\): mark this function @compiled",
        ),
        ("begin_deal(table)", "begin_deal(table, seat)", r"line 16 .* must take \(table\)"),
        ("TABLE, legal_moves", "TABLES, legal_moves", "its rules must define TABLE"),
        ('"wrong"', '"wrong", actions=("QS",)', "'QS' needs a name of its own"),
        ('"wrong"', '"wrong", actions=tuple("a" * 65)', "up to 64 names"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(tmp_path, old, new, message):
    with pytest.raises(KorttiError, match=message):
        game_from(tmp_path, SOURCE.format(name="begin_deal", line="pass").replace(old, new))
