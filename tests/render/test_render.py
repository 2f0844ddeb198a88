import io
import re
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import render_test

from kortti import KorttiError, davoserjazz_v0, fan_tan_v0, newmarket_v0, parse_card
from kortti.render import render_table
from records.games import SETTINGS, play_randomly, played

GAMES = [davoserjazz_v0, fan_tan_v0, newmarket_v0]
ONE_SUIT_EACH = [list(range(13 * suit, 13 * suit + 13)) for suit in range(4)]


def scripted(module, moves, hands=ONE_SUIT_EACH, **options):
    env = module.env(**options)
    env.reset(seed=0, options={"dealer": 3, "hands": [hands]})
    for move in moves.split():
        env.step(52 if move == "pass" else parse_card(move))
    return env


@pytest.mark.parametrize("module", GAMES)
def test_pettingzoo_render_test(module):
    render_test(module.env)


def test_text_of_a_trick_from_one_seat():
    env = scripted(davoserjazz_v0, "TC 2D", render_mode="ansi", render_seat=2)
    assert env.render() == (
        "Davoserjazz, deal 1 of 6. Avoid tricks: 1 chip each\n"
        "            Chips  Hand\n"
        "  player_0      0  12 cards\n"
        "  player_1      0  12 cards\n"
        "> player_2      0  2♥ 3♥ 4♥ 5♥ 6♥ 7♥ 8♥ 9♥ 10♥ J♥ Q♥ K♥ A♥\n"
        "  player_3      0  13 cards  (dealer)\n"
        "Pot: 0\n"
        "Trick: player_0 10♣, player_1 2♦\n"
        "player_2 to play\n"
    )


def test_a_whole_trick_stays_in_view_until_the_next_lead():
    env = scripted(davoserjazz_v0, "TC 2D AH 3S", render_mode="ansi")
    assert "player_0 10♣, player_1 2♦, player_2 A♥, player_3 3♠; taken by player_0" in env.render()
    assert "> player_0     -1" in env.render()
    env.step(parse_card("2C"))
    assert "\nTrick: player_0 2♣\n" in env.render()


@pytest.mark.parametrize(
    ("ace_low", "row"),
    [
        (False, "  ♣  .  .  .  .  6  7  .  .  .  .  .  .  .\n"),
        (True, "  ♣  .  .  .  .  .  6  7  .  .  .  .  .  .\n"),
    ],
)
def test_rows_of_sevens_put_the_ace_at_its_end(ace_low, row):
    assert (
        row in scripted(fan_tan_v0, "7C 7D 7H 7S 6C", render_mode="ansi", ace_low=ace_low).render()
    )


def test_boodle_chips_false_leads_and_cards_set_aside():
    hands = [suit[1:] for suit in ONE_SUIT_EACH]
    env = scripted(newmarket_v0, "", hands, render_mode="ansi", fouls=True)
    assert "Set aside: 2♣  2♦  2♥  2♠" in env.render()
    env.step(parse_card("JC"))
    assert re.search(r"> player_0 +-7 .*\(false lead\)", env.render())
    assert "Boodle: J♣ 4 chips, K♦ 4 chips, A♥ 4 chips, Q♠ 4 chips" in env.render()


@pytest.mark.parametrize(("module", "options"), SETTINGS)
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_seat_sees_nothing_of_other_hands(module, options, mode):
    env = played(module, moves=5, **options)
    table = env.tables.array[0]
    swapped = table.copy()
    first, second = (1 << int(hand).bit_length() - 1 for hand in table["hands"][[0, 2]])
    swapped["hands"][[0, 2]] ^= first | second

    def same(seat):
        views = (render_table(env.game, env.rules, each, mode, seat) for each in (table, swapped))
        return np.array_equal(*views)

    assert [same(1), same(0), same(None)] == [True, False, False]


@pytest.mark.parametrize(("module", "options"), SETTINGS)
def test_every_position_can_be_shown(module, options):
    env = played(module, moves=0, render_mode="ansi", **options)
    while not any(env.terminations.values()):
        pixels = render_table(env.game, env.rules, env.tables.array[0], "rgb_array")
        assert (pixels.shape, pixels.dtype) == ((672, 1024, 3), np.uint8)
        assert "\x1b" not in env.render()
        play_randomly(env, moves=23)
    assert env.render().endswith("The game is over\n")


@pytest.mark.parametrize("module", GAMES)
@pytest.mark.parametrize("players", range(3, 8))
def test_full_hands_stay_on_the_table(module, players):
    def rim(pixels):
        return np.hstack([pixels[60:, :22], pixels[60:, -22:]]).tobytes() + pixels[-22:].tobytes()

    full = played(module, moves=0, num_players=players, render_mode="rgb_array").render()
    empty = played(davoserjazz_v0, deals=(1,), render_mode="rgb_array").render()
    assert rim(full) == rim(empty)


def test_human_mode_prints_letters_where_there_are_no_suit_symbols(monkeypatch):
    stdout = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    scripted(davoserjazz_v0, "QC", render_mode="human")
    assert b"Trick: player_0 QC" in stdout.buffer.getvalue()


def test_mistakes_are_named():
    with pytest.raises(KorttiError, match="render_seat must be a whole number from 0 to 3, not 4"):
        fan_tan_v0.env(render_seat=4)
    with pytest.raises(RuntimeError, match=r"call reset\(\) before render\(\)"):
        fan_tan_v0.env(render_mode="ansi").render()
    with pytest.warns(UserWarning, match="render_mode"):
        assert played(fan_tan_v0).render() is None


def test_pillow_is_not_imported_before_something_is_drawn():
    code = "import sys, kortti.records, kortti.render; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
