"""Sevens, as Fan-Tan and as the last deal of Davoserjazz, in scripted cases."""

import pytest

from engine.helpers import every_count, legal, mover, over, play_randomly, started
from engine.scripts import ONE_SUIT_EACH, deal, ids, play, play_lowest, scripted

# With the lowest card played each turn, the last seat passes 7 times and the others never do.
SEVEN_PASSES = ["3C-QC", "3D-QD", "3H-QH", "3S-QS", "2C KC AC KD AD KH AH 2S KS AS"]


def test_a_row_opens_with_its_seven_and_grows_at_both_ends():
    env = scripted("fan_tan", ["7C 7D", "6C 8C 5C 9C 6D 7H", "", "7S"])
    assert legal(env) == ids("7C 7D")
    play(env, "7C")
    assert legal(env) == ids("6C 8C 7H")


def test_a_pass_costs_a_chip_before_the_first_seven():
    env = scripted("fan_tan", ["", "7C 7D 7H 7S", "", ""])
    assert legal(env) == ids("pass")
    assert play(env, "pass") == [-1, 0, 0, 0]
    assert mover(env) == 1


def test_a_player_who_can_play_may_not_pass():
    env = scripted("fan_tan", ONE_SUIT_EACH)
    play(env, "7C 7D 7H 7S")
    assert legal(env) == ids("6C 8C")


@pytest.mark.parametrize(
    ("ace_low", "after_the_two", "after_the_king"),
    [(False, "8C", "6C AC"), (True, "8C AC", "6C")],
)
def test_the_ace_has_one_place(ace_low, after_the_two, after_the_king):
    for ranks, expected in ("765432", after_the_two), ("789TJQK", after_the_king):
        env = scripted("fan_tan", ONE_SUIT_EACH, ace_low=ace_low)
        play(env, " ".join(rank + suit for rank in ranks for suit in "CDHS"))
        assert legal(env) == ids(expected)


@pytest.mark.parametrize(("ace_low", "expected"), [(False, "8D"), (True, "8D AD")])
def test_a_low_ace_follows_the_three_where_the_two_is_removed(ace_low, expected):
    env = scripted("fan_tan", ["3D-JD AD", "3C-QC", "3H-QH", "3S-QS", ""], ace_low=ace_low)
    play_lowest(env, 25)
    assert legal(env) == ids(expected)


@pytest.mark.parametrize(
    ("payout", "shares"),
    [(None, [4, 2]), ((3, 1), [5, 1]), ((1,), [7]), ((3, 2, 1), [3, 2, 1])],
)
def test_shares_are_rounded_down_and_paid_when_the_last_paid_place_fills(payout, shares):
    env = scripted("fan_tan", SEVEN_PASSES, payout=payout)
    rows = play_lowest(env, 45 + len(shares))
    assert over(env)
    assert rows[:-1].sum(axis=0).tolist() == [0, 0, 0, 0, -7]
    assert rows[-1].tolist() == shares + [0] * (5 - len(shares))


def test_the_leftover_starts_the_next_pot():
    first = deal("fan_tan", SEVEN_PASSES)
    options = {"dealer": 4, "hands": [first, first[-1:] + first[:-1]]}
    env = started("fan_tan", options=options, num_players=5, games=2)
    assert play_lowest(env, 47)[-1].tolist() == [4, 2, 0, 0, 0]
    assert play_lowest(env, 47)[-1].tolist() == [0, 5, 2, 0, 0]


def test_a_pass_after_the_first_player_is_out_joins_the_pot():
    env = scripted("fan_tan", ["5C-AC", "", "3D-QD", "3H-QH", "3S-QS"])
    assert play_lowest(env, 45).sum(axis=0).tolist() == [0, -5, 0, 0, 0]
    assert play(env, "AC pass") == [0, -1, 0, 0, 0]
    assert play(env, "QD") == [4, 0, 2, 0, 0]


def test_a_player_who_is_out_is_skipped_and_pays_nothing():
    env = scripted("fan_tan", ["2C-AC", "", "", "7D 7H 7S"], payout=(1, 1, 1))
    later = play_randomly(env)[49:]
    assert len(later) > 3
    assert all(seat != 0 and chips[0] >= 0 for seat, _, chips in later)


@every_count
def test_fan_tan_is_deal_six_alone(num_players):
    fan_tan = started("fan_tan", seed=3, num_players=num_players)
    deal_six = started("davoserjazz", seed=3, num_players=num_players, deals=(6,))
    assert play_randomly(fan_tan) == play_randomly(deal_six)
