"""Cards and moves as people write them, the same wherever they are given."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kortti
from kortti import KorttiError, card_name, parse_card, records
from kortti.text.typed import parse_move, read_cards, read_moves
from kortti_app.analysis import read_story

NAMES = "AS KS QS JH 3H 2H TD 9D 8D 7C 6C 5C 4C"
HAND = sorted(map(parse_card, NAMES.split()))
OTHERS = [[card for card in range(52) if card not in HAND][seat::3] for seat in range(3)]
# Seat 1 has 7♥, seat 2 has 7♦ and seat 3 has 6♥.
DEAL = [HAND, OTHERS[1], OTHERS[2], OTHERS[0]]
RECORD = {"format": "kortti-record", "version": 2, "game": "fan_tan", "rules": {}, "dealer": 0}


def recorded(hands, moves):
    return records.record_from_json(
        json.dumps(RECORD | {"deals": [{"hands": hands, "moves": moves}]})
    ).deals[0]


def told(hand, moves="", **where):
    game = kortti.find_game("fan_tan")
    return read_story(game, game.options.from_options({}), hand, moves, **where)


def scripted(hand):
    env = kortti.env("fan_tan")
    env.reset(options={"hands": [[hand, *OTHERS]]})
    return env.game.layout.decode(env.observe("player_0")["observation"])["hand"]


@pytest.mark.parametrize(
    "hand",
    [
        "AKQ.J32.T98.7654",
        " akq.j32.1098.7654\n",
        "♠AKQ ♥J32 ♦T98 ♣7654",
        "♠\ufe0f A K Q\r\n♥\ufe0f J 3 2\r\n♦\ufe0f 10 9 8\r\n♣\ufe0f 7 6 5 4",
        "♣4-5-6-7, ♦8-9-10, ♥2-3-J, ♠Q-K-A",
        "SAKQHJ32DT98C7654",
        "Spades: A, K, Q; Hearts: J, 3, 2; Diamonds: 10, 9, 8; Clubs: 7, 6, 5, 4",
        "AKQ♠ J32♥ T98♦ 7654♣",
        "ace, king and queen of spades, J 3 2 of hearts, ten 9 8 of diamonds, 7 6 5 4 of clubs",
        NAMES.replace(" ", ""),
        "SASKSQHJH3H2D10D9D8C7C6C5C4",
        json.dumps(NAMES.split()),
        str(NAMES.lower().split()),
        "pata A, K ja Q, hertta J 3 2, ruutu 10 9 8, risti 7 6 5 4",
        "pataässä, pata-kuningas, padan rouva, herttajätkä, hertta kolmonen, kaksi herttaa, "
        "RUUTUKYMPPI, ruudun ysi, ruutu 8, ristiseiska, risti 6, 5 ristiä ja ristin nelonen",
        "pataA pataK pataQ hertta sotilas hertta3 hertta2 ruutu10 ruutu9 ruutu8 risti7654",
        f"seat 0: {NAMES}",
        "".join(f"- {name}\n" for name in NAMES.split()),
        str(HAND),
        " ".join(map(str, HAND)),
        ["♠AKQ", "J32 of hearts", "ruutu 10 9 8", 5, 4, "5C", "C4"],
    ],
    ids=lambda hand: str(hand)[:20],
)
def test_a_hand_is_the_same_in_advice_a_record_and_a_scripted_deal(hand):
    assert told(hand).hand == list(recorded([hand, *OTHERS], []).hands[0]) == scripted(hand) == HAND


@pytest.mark.parametrize(
    "hand", ["AK...32", "AK.-.—.32", "♠AK ♥- ♦ — ♣32", "S AK H - D - C 32", "pata ä k, risti 3 2"]
)
def test_a_suit_may_be_void(hand):
    assert list(map(card_name, read_cards(hand, 0))) == ["AS", "KS", "3C", "2C"]


@pytest.mark.parametrize(
    "moves",
    [
        "seat 1: 7H, seat 2: 7D, seat 3: 6H",
        "1. 7H 2. 7D 3. 6H",
        "1) Player 1: hertta 7\n2) player_2 7♦\n3) P3: 6 of hearts",
        "pelaaja 1 pelasi herttaseiskan, ruutu 7 ja hertan kutonen.",
        "7H7D6H",
        "H7-D7-H6",
        "[31, 18, 30]",
        ["H7", "seven of diamonds", 30],
    ],
    ids=str,
)
def test_moves_are_the_same_in_advice_and_a_record(moves):
    assert told(HAND, moves, dealer=0).moves == [(1, 31), (2, 18), (3, 30)]
    assert recorded(DEAL, moves).moves == (31, 18, 30)


@pytest.mark.parametrize("word", ["pass", "P", "ohi", "Passi", "passaan", "2: passed", "[52]", 52])
def test_a_pass(word):
    by_suit = [list(range(13 * suit, 13 * suit + 13)) for suit in range(4)]
    by_suit[2][5], by_suit[3][0] = by_suit[3][0], by_suit[2][5]  # Seat 2 has no seven.
    assert recorded(by_suit, ["7D", word]).moves == (18, kortti.PASS)


def test_a_seat_that_is_not_on_turn_is_an_error():
    with pytest.raises(KorttiError, match="move 2: 7D is given to seat 3, but seat 2 is on turn"):
        recorded(DEAL, "seat 1: 7H, seat 3: 7D")
    with pytest.raises(KorttiError, match="player_0, the cards are labelled as seat 1's"):
        scripted(f"seat 1: {NAMES}")


@pytest.mark.parametrize(
    ("hand", "why"),
    [
        ("2C 5C A 3D", "'A 3D' has a rank whose suit is unclear"),
        ("♠A K Q♥", "'♠A K' has a rank whose suit is unclear"),
        ("♠ A K ♥ Q ♦ ♣ 2", "'♦' has no rank"),
        ("AKQ J32 T98 7654", "'AKQ' has no suit"),
        ("AKQ.J32.T98", "all four suits"),
        ("2 5 10 12", "may be a rank or an id"),
        ("AS 18", "'18' may be a rank or an id"),
        ("[5.0, 18.0]", "is not a card"),
        ("hertta 12", "'12' may be a rank or an id"),
        ("R7", "R ruutu or risti"),
        ("PA", "P may be pata or passi"),
        ("pata S", "'pata' has no rank"),
        ("pataa", "'pataa' has no rank"),
        ("two kings", "'kings' is not a card"),
        ("AS!", "belongs among the moves"),
    ],
)
def test_an_ambiguous_hand_names_the_cause(hand, why):
    with pytest.raises(KorttiError, match=why):
        told(hand)


@pytest.mark.parametrize(
    ("moves", "why"),
    [
        ("10", "'10' may be a rank or an id"),
        ("P 7", "'7' may be a rank or an id"),
        ("7H 2 7D", "'2 7D' may be several moves, .* or a seat"),
        ("7H 2. 7D", "'2' may be a rank"),
        ("7H, -, 7D", "'-' may be a pass"),
        ("1. 7H 3. 7D", "'3.' follows number 1"),
        ("1. 7H 2. 3. 7D", "'2.' has no move after it"),
        ("seat 1: seat 2: 7D", "'seat 1:' has no move after it"),
        ("[31, -1]", "is not a card"),
        ("[31, 53]", "an id 0 to 52"),
        ("! 7H", "follows no move"),
    ],
)
def test_ambiguous_moves_name_the_cause(moves, why):
    with pytest.raises(KorttiError, match=why):
        told(HAND, moves)


def test_parse_card_takes_one_card():
    tens = [34, "TH", " 1 0\th\n", "10♡", "t♥\ufe0f", "H10", "ten of hearts", "herttakymppi"]
    assert set(map(parse_card, tens)) == {34}
    for other in ("", "34", "TH 9H", "1:TH", "TH!", "pass", 52, True, 34.0, None, ["TH"]):
        with pytest.raises(KorttiError):
            parse_card(other)


def test_the_names_of_a_games_own_moves_come_first():
    actions = ("spades", "2 hearts", "bid 1", "bid 11", "7", "pää")
    text = "spades, queen of spades, 2 hearts 2h BID-11 bid 1 7 1:7♥ Pää"
    assert [each.move for each in read_moves(text, actions)] == [52, 49, 53, 26, 55, 54, 56, 31, 57]
    assert [parse_move(name, actions) for name in actions] == list(range(52, 58))


PIECES = "A K 10 2 1 0 7 S h ♦ pata ristiä ässä of ja p pass seat 1: 2. you - . , ! [ ä \n \x00 ²"


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES.split(" "), " ", " "]), max_size=9).map("".join))
def test_any_text_is_read_or_refused(text):
    for read in (read_cards(text, 0), (each.move for each in read_moves(text, ("pass",)))):
        try:
            assert set(read) <= set(range(53))
        except KorttiError as error:
            assert str(error).isprintable()
