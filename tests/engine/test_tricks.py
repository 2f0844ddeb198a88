"""Davoserjazz's pack, its five deals of tricks and their order, in scripted cases."""

import pytest

from engine.helpers import legal, mover, over, play_randomly, started
from engine.scripts import ONE_SUIT_EACH, ids, play, play_lowest, scripted

# Seat 2 has no clubs.
MIXED = ["2C-7C 2D-8D", "8C 9C QC KC 9D-AD 2H-4H", "5H-AH QS KS AS", "TC JC AC 2S-JS"]


def test_the_leader_plays_any_card_and_the_others_follow_suit_if_they_can():
    env = scripted("davoserjazz", MIXED)
    assert legal(env) == ids(MIXED[0])
    play(env, "5C")
    assert legal(env) == ids("8C 9C QC KC")
    play(env, "8C")
    assert legal(env) == ids(MIXED[2])


def test_the_highest_card_of_the_suit_led_wins_and_leads_next():
    env = scripted("davoserjazz", MIXED)
    play(env, "5C QC AS JC")
    assert mover(env) == 1


@pytest.mark.parametrize(("kind", "chips"), [(1, 1), (2, 3), (3, 5), (4, 15), (5, 0)])
def test_the_winner_pays_as_the_trick_ends(kind, chips):
    env = scripted("davoserjazz", MIXED, deals=(kind,))
    assert play(env, "5C KC QH") == [0, 0, 0, 0]
    assert play(env, "AC") == [0, 0, 0, -chips]


@pytest.mark.parametrize(
    ("kind", "by_trick"),
    [
        (1, [1] * 13),
        (2, [1] * 13),
        (3, [0] * 10 + [20, 0, 0]),
        (4, [0] * 11 + [15, 0]),
        (5, [0] * 12 + [20]),
    ],
)
def test_every_trick_is_played_and_the_pot_waits_for_sevens(kind, by_trick):
    env = scripted("davoserjazz", ONE_SUIT_EACH, deals=(kind,))
    paid = -play_lowest(env, 52)
    assert over(env)
    assert paid[3::4, 0].tolist() == by_trick
    assert paid.sum() == sum(by_trick)


def test_the_deal_moves_left_and_keeps_rotating_from_game_to_game():
    env = started("davoserjazz", options={"dealer": 2}, deals=(1, 3, 5), games=2)
    first_movers = [seat for seat, _, _ in play_randomly(env)[::52]]
    assert first_movers == [3, 0, 1, 2, 3, 0]


@pytest.mark.parametrize(
    ("num_players", "removed"),
    [(3, "2D"), (4, ""), (5, "2D 2H"), (6, "2C 2D 2H 2S"), (7, "2D 2H 2S")],
)
def test_the_pack_without_its_removed_cards_is_all_dealt(num_players, removed):
    env = started("davoserjazz", num_players=num_players, deals=(1,))
    played = sorted(action for _, action, _ in play_randomly(env))
    assert played == [card for card in range(52) if card not in ids(removed)]


def test_the_winner_of_sevens_takes_the_penalties_of_all_six_deals():
    env = started("davoserjazz")
    history = play_randomly(env)
    passes = sum(action == 52 for _, action, _ in history)
    winner, _, last_rewards = history[-1]
    assert last_rewards[winner] == 13 + 13 + 20 + 15 + 20 + passes
