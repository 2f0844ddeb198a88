"""Several people who take turns at one terminal."""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from kortti import parse_card, records
from kortti_app.terminal import screen as screens
from terminal.typing_in import CARD, first_legal

CLEAR = "\x1b[2J\x1b[H\x1b[3J"
# The first to move is player_3, who may play 7♥, and then player_0, who may play K♥.
FRIENDS = ("--seed=3", "--against=Human", "--against=tips", "--against=human", "--record=g")


@pytest.fixture(autouse=True)
def _a_screen_that_clears(kortti, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")


def on_screen(output):
    return re.sub(r"\x1b\[[\d;]*m", "", output.rpartition(CLEAR)[2])


def seats_shown(screen):
    """The seats with an unplayed card among those that the screen names for this deal."""
    deal = json.loads(Path("g").read_text())["deals"][-1]
    text = re.sub("Boodle: .*", "", screen.rpartition("\n== ")[2])
    named = set(map(parse_card, re.findall(CARD, text))) - {
        *map(parse_card, set(deal["moves"]) - {"pass"})
    }
    return {seat for seat, hand in enumerate(deal["hands"]) if named & {*map(parse_card, hand)}}


@pytest.mark.parametrize("game", ["davoserjazz --rule=deals=1,6", "newmarket --rule=rounds=1"])
def test_a_hand_is_on_the_screen_only_for_its_player(kortti, game):
    holders, hinted = [], []

    def take_turns(output):
        screen = on_screen(output)
        if over := re.search(r"Over to player_(\d)[^\n]*$", screen):
            assert not seats_shown(screen)
            assert not re.search("would choose|Your move|seed", screen)
            holders.append(int(over[1]))
            return ""
        assert seats_shown(screen) == {holders[-1]}
        hinted.append(True)
        return "hint" if len(hinted) % 2 else first_legal(screen)

    ran = kortti("play", *game.split(), *FRIENDS, typed=take_turns)
    assert set(holders) == {0, 1, 3}
    assert "The game is over" in on_screen(ran.out)
    assert records.load_record("g").players == ("person", "person", "tips", "person")


def test_the_hand_over_shows_what_was_missed_and_no_secret(kortti):
    typed = ["", "7h", "table", "hint", "kh", "played"]
    screen = on_screen(kortti("play", "davoserjazz", *FRIENDS, typed=typed).out)
    assert screen.startswith("  player_2 2♥, player_3 7♥\nOver to player_0.")
    assert (screen.count("Press Enter first."), screen.count("> player_0")) == (2, 1)
    assert not seats_shown(screen)


def test_keys_typed_ahead_are_dropped_on_windows_too(monkeypatch):
    keys, screen = list("\r7h\r"), screens.Screen()
    console = SimpleNamespace(kbhit=lambda: bool(keys), getwch=keys.pop)
    windows = SimpleNamespace(platform="win32", stdin=SimpleNamespace(isatty=lambda: True))
    monkeypatch.setitem(sys.modules, "msvcrt", console)
    monkeypatch.setattr(screens, "sys", windows)
    screen.drop_typed_ahead()
    assert keys == []


def test_undo_hands_the_keyboard_back(kortti):
    screen = on_screen(kortti("play", "davoserjazz", *FRIENDS, typed=["", "7h", "", "undo"]).out)
    assert screen.startswith("Taken back: player_3 7♥.\nOver to player_3.")
    assert re.findall(CARD, screen) == ["7♥"]


def test_moves_that_replace_those_taken_back_are_shown_as_missed(kortti):
    typed = ["", "7h", "", "undo", "", "7h"]
    screen = on_screen(kortti("play", "davoserjazz", *FRIENDS, typed=typed).out)
    assert screen.startswith("  player_3 7♥\nOver to player_0.")


@pytest.mark.parametrize("leave", ["quit", None, KeyboardInterrupt])
def test_leaving_clears_the_hand(kortti, leave):
    def look_and_leave(output):
        if "Your move" in output and leave is KeyboardInterrupt:
            raise leave
        return leave if "Your move" in output else ""

    out = kortti("play", "davoserjazz", *FRIENDS, typed=look_and_leave).out
    assert "Your move" in out
    assert not seats_shown(on_screen(out))
