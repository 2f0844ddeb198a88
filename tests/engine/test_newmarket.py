"""Newmarket, in scripted cases. The first step's rewards include the ante of 4 chips."""

import numpy as np
import pytest

from engine.helpers import every_count, legal, mover, play_randomly, started
from engine.scripts import ids, play, scripted

# Runs of 2C-AC, 2D-AD and 2H-7H put seat 0 out against hands of 3, 5 and 8 cards.
EXAMPLE = ["2C-5C AC 2D-5D AD 2H 7H", "6C-KC 3H 8H-TH", "6D-QD JH-AH 2S", "KD 4H-6H 3S-TS"]
# After AD, AS and 2C, with 3C aside, seats 0 and 1 hold only clubs.
TWO_WITH_ONLY_CLUBS = ["AD AS 2C 4C-7C", "8C-AC", "", "", "", "", ""]


def test_the_worked_example():
    env = scripted("newmarket", EXAMPLE)
    assert sum(play(env, "2C")) == -16
    play(env, "3C-AC 2D-AD 2H-6H")
    next_ante = 4
    assert np.add(play(env, "7H"), next_ante).tolist() == [16, -3, -5, -8]


def test_eldest_leads_the_lowest_card_of_any_suit():
    assert legal(scripted("newmarket", EXAMPLE)) == ids("2C 2D 2H")


def test_the_holder_of_the_next_card_must_play_it():
    env = scripted("newmarket", EXAMPLE)
    for card, seat, due in [("2H", 1, "3H"), ("3H", 3, "4H"), ("4H", 3, "5H"), ("5H 6H", 0, "7H")]:
        play(env, card)
        assert (mover(env), legal(env)) == (seat, ids(due))


@pytest.mark.parametrize(
    ("hands", "aside", "moves", "stopper", "leads"),
    [
        (EXAMPLE, "", "2H-AH", 2, "6D 2S"),
        (["2C 4C 2D-JD", "", "", ""], "3C", "2C", 0, "2D"),
        (["4C 2D-QD", "2C 3C 5C 7C AS 2H-8H", "", ""], "6C", "4C 5C AS 2C 3C", 1, "2H"),
    ],
    ids=["ace", "set aside", "already played"],
)
def test_after_a_stop_the_stopper_leads_another_suit(hands, aside, moves, stopper, leads):
    env = scripted("newmarket", hands, aside)
    play(env, moves)
    assert (mover(env), legal(env)) == (stopper, ids(leads))


def test_a_stopper_with_no_other_suit_passes_the_lead_without_a_move():
    env = scripted("newmarket", ["2C 4C-QC AS KS", "KC 2D-7D 2H-6H", "", ""], "3C")
    play(env, "KS AS 2C")
    assert (mover(env), legal(env)) == (1, ids("2D 2H"))


@pytest.mark.parametrize(("rule", "leader", "lead"), [("once", 0, "4C"), ("around", 2, "2D")])
def test_the_neighbour_has_no_other_suit_either(rule, leader, lead):
    env = scripted("newmarket", TWO_WITH_ONLY_CLUBS, "3C", lead_passes=rule)
    play(env, "AD AS 2C")
    assert (mover(env), legal(env)) == (leader, ids(lead))


def test_a_lead_that_goes_all_the_way_round_returns_to_the_stopper():
    hands = ["2C 4C-6C 2D-5D AD 2H 3H AH 2S 3S 8S", "7C-TC 6D-KD 4H-6H", "JC-AC 7H-KH 4S-7S"]
    env = scripted("newmarket", hands, lead_passes="around")
    play(env, "2D-AD 2H-AH 2S-8S 2C")
    assert (mover(env), legal(env)) == (0, ids("4C"))


def test_a_boodle_card_pays_at_once_and_unclaimed_chips_stay():
    second = [ids(hand) for hand in ["3C-KC AH", "2D-KD", "2H-KH", "2S-KS"]]
    options = {"dealer": 3, "hands": [[ids(hand) for hand in EXAMPLE], second[-1:] + second[:-1]]}
    env = started("newmarket", options=options)
    play(env, "2C-TC")
    assert play(env, "JC") == [0, 4, 0, 0]
    play(env, "QC-AC 2D-AD 2H-7H")
    assert play(env, "AH") == [0, 8, 0, 0]
    assert play(env, "3C-JC") == [0, 4, 0, 0]


def test_a_boodle_card_pays_as_the_last_card_too():
    env = scripted("newmarket", EXAMPLE, boodle=("7H", "JS", "QS", "KS"))
    assert play(env, "2C-AC 2D-AD 2H-6H") == [-4, -4, -4, -4]
    assert play(env, "7H")[0] == 16 + 4 - 4


@every_count
@pytest.mark.parametrize("rounds", [1, 2])
def test_all_lead_first_equally_often_and_no_chip_is_left(num_players, rounds):
    env = started("newmarket", options={"dealer": 0}, num_players=num_players, rounds=rounds)
    history = play_randomly(env)
    hand_size = {3: 15, 4: 12, 5: 9, 6: 8, 7: 7}[num_players]
    eldest, played = [], []
    for seat, _, _ in history:
        if not played:
            eldest.append(seat)
        played.append(seat)
        if played.count(seat) == hand_size:
            played = []
    assert eldest == [*range(1, num_players), 0] * rounds
    assert sum(sum(chips) for _, _, chips in history) == 0


def test_a_false_lead_costs_a_chip_to_each_opponent_and_the_run_goes_on():
    env = scripted("newmarket", EXAMPLE, fouls=True)
    assert legal(env) == ids(EXAMPLE[0])
    assert play(env, "5C") == [-4 - 3, -4 + 1, -4 + 1, -4 + 1]
    assert (mover(env), legal(env)) == (1, ids("6C"))


def test_fouls_do_not_permit_the_stopped_suit_and_each_is_paid_for():
    env = scripted("newmarket", EXAMPLE, fouls=True)
    play(env, "AC")
    assert legal(env) == ids("2D-5D AD 2H 7H")
    assert play(env, "AD") == [-3, 1, 1, 1]


def test_a_false_leader_keeps_chips_won_but_takes_no_more():
    env = scripted("newmarket", ["AH 2C JC QS 2D-9D", "", "", ""], "QC KS", fouls=True)
    assert play(env, "AH") == [0, -4, -4, -4]
    assert play(env, "JC") == [-3, 1, 1, 1]
    assert play(env, "QS") == [0, 0, 0, 0]


def test_a_lead_that_returns_in_the_stopped_suit_can_be_false():
    env = scripted("newmarket", TWO_WITH_ONLY_CLUBS, "3C", fouls=True)
    play(env, "AD AS 2C")
    assert legal(env) == ids("4C-7C")
    assert play(env, "5C") == [-6, 1, 1, 1, 1, 1, 1]
