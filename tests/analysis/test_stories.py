"""Stories of real deals. STORY_GAMES=50 tells that many random games of each setting."""

import os
from dataclasses import asdict

import numpy as np
import pytest

import kortti
from games import old_hearts
from kortti import KorttiError, card_name
from kortti.records import record_of
from kortti.records.steps import deals_of
from kortti_app.analysis import StoryError, deal_kinds, read_story, usual_stakes
from policies import discards
from records.games import play_randomly

GAMES = int(os.environ.get("STORY_GAMES", 1))
SETTINGS = [
    ("davoserjazz", {"num_players": 3, "deals": (3, 6)}),
    ("davoserjazz", {"num_players": 4}),
    ("davoserjazz", {"num_players": 7, "deals": (2, 6), "payout": (5, 4, 3, 2, 1)}),
    ("fan_tan", {"num_players": 5}),
    ("fan_tan", {"num_players": 6, "ace_low": True, "games": 2}),
    ("newmarket", {"num_players": 3, "fouls": True}),
    ("newmarket", {"num_players": 4, "boodle": ("2C", "AS", "3C", "TD")}),
    ("newmarket", {"num_players": 5, "lead_passes": "around"}),
    ("newmarket", {"num_players": 6}),
    ("newmarket", {"num_players": 7, "fouls": True, "lead_passes": "around"}),
    (old_hearts.GAME.name, {}),
]
HAND = "2C 5C AC 3D 9D TD KD 4H 5H QH 7S JS AS"
TWELVE = HAND[:-3]


def table(name, **options):
    game = kortti.find_game(name)
    return game, game.options.from_options(options)


def tell(name, hand, moves="", options=None, **more):
    return read_story(*table(name, **options or {}), hand, moves, **more)


def stakes_on(game, rules, opening):
    if game.name == "newmarket":
        cards = sorted(rules.boodle, key=kortti.parse_card)
        return dict(zip(cards, opening["boodle_chips"].tolist(), strict=True))
    return {name: int(opening[name]) for name in usual_stakes(game, rules)}


def is_false_lead(step):
    has_them = "false_leads" in step.before.dtype.names
    return bool(has_them and step.after["false_leads"] != step.before["false_leads"])


def seen(game, observation):
    fields = game.layout.decode(observation["observation"]) | {"deals_left": None}
    return fields, observation["action_mask"].tolist(), observation["history"].tolist()


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=str)
def test_a_real_deal_is_never_refused_and_shows_what_its_player_saw(name, options):
    game, rules = table(name, **options)
    players, turns_compared = rules.num_players, 0
    for seed in range(GAMES):
        env = kortti.env(name, history=True, **options)
        env.reset(seed=seed)
        record = record_of(play_randomly(env, seed))
        env.reset(options=record.reset_options)
        for number, (opening, steps) in enumerate(deals_of(record)):
            if GAMES == 1 and number == (1 if name == "newmarket" else 2):
                break
            me = (seed + number) % players
            hand = list(map(card_name, record.deals[number].hands[me]))
            where = {"deal": opening["stage"] + 1, "stakes": stakes_on(game, rules, opening)}
            story = read_story(
                game, rules, hand, dealer=(opening["dealer"] - me) % players, **where
            )
            bare = read_story(game, rules, hand, **where)
            for step in steps:
                seat = (step.seat - me) % players
                if seat == 0:
                    true = env.observe(env.agent_selection)
                    assert seen(game, story.observation()) == seen(game, true)
                    turns_compared += 1
                told = f"{seat}:{card_name(step.move)}"
                story = story.then(told + "!" * is_false_lead(step))
                bare = bare.then(told if name == "newmarket" else card_name(step.move))
                env.step(step.move)
            assert story.is_over and bare.moves == story.moves
    assert turns_compared


@pytest.mark.parametrize(
    ("name", "hand", "moves", "where", "number", "why"),
    [
        ("davoserjazz", HAND, "2C 3C 3C", {}, 3, "3♣ was played already, as move 2"),
        ("davoserjazz", HAND, "3C", {}, 1, "It is your turn. You do not hold 3♣"),
        ("davoserjazz", HAND, "2C 1:5C", {}, 2, "5♣ is in your hand"),
        ("davoserjazz", HAND, "2C 5C", {}, 2, "in your hand, but it is not your turn: seat 1"),
        ("davoserjazz", HAND, "2C 2:3C 3C", {}, 2, "It is not seat 2's turn: seat 1 must"),
        ("davoserjazz", HAND, "2C 4:3C", {}, 2, "The seats are 0 (you) to 3"),
        ("davoserjazz", HAND, "2C pass", {}, 2, "Nobody passes"),
        ("davoserjazz", HAND, "3H 7S", {"dealer": 2}, 2, "You must follow suit: hearts were led"),
        ("davoserjazz", HAND, "AC 2H 3C 4C 2C 6C", {}, 6, "move 2 (2♥ by seat 1) showed that"),
        ("davoserjazz", HAND, "2C 2H 3H 6H", {}, 4, "must follow suit, and clubs were led"),
        ("davoserjazz", HAND, "2C!", {}, 1, "a false lead, and Davoserjazz has none"),
        ("fan_tan", HAND, "7S!", {}, 1, "a false lead, and Fan-Tan has none"),
        ("fan_tan", HAND, "pass", {}, 1, "You may pass only when you cannot play"),
        ("fan_tan", HAND, "pass pass pass", {"dealer": 0}, 3, "who can play may not pass"),
        ("fan_tan", HAND, "7S 9S", {}, 2, "9♠ is not next to the row of spades"),
        ("fan_tan", HAND, "7S 8H", {}, 2, "must start with 7♥"),
        ("fan_tan", HAND, "7S pass 7C 7D 9D", {}, 5, "9♦ is not next to"),
        ("fan_tan", HAND, "pass 7C 7D 7S 7H", {"dealer": 0}, 5, "move 1 (pass by seat 1) showed"),
        ("fan_tan", HAND[:-9], "2D", {"options": {"num_players": 5}}, 1, "not in the pack for 5"),
        ("newmarket", TWELVE, "0:5C", {}, 1, "lowest card of a suit, and here that is 2♣"),
        ("newmarket", TWELVE, "0:4H 1:2S", {}, 2, "It is your turn, and you can play 5♥"),
        ("newmarket", TWELVE, "0:3D 1:5D", {}, 2, "The run is at 3♦"),
        ("newmarket", TWELVE, "0:3D 0:2C 2:3C 2:4D", {}, 4, "move 2 (2♣ by you) showed"),
        ("newmarket", TWELVE, "1:8S 1:2H 1:3S", {"dealer": 0}, 3, "move 1 (8♠ by seat 1) showed"),
        (
            "newmarket",
            TWELVE,
            "1:8S!",
            {"dealer": 0},
            1,
            "it cannot have been one",
        ),
        ("newmarket", TWELVE, "3D 4D 5D 6D", {}, 2, "put the seat before each move, as in 3:4D"),
        (old_hearts.GAME.name, HAND, "5C", {}, 1, "The two of clubs leads"),
        (
            old_hearts.GAME.name,
            HAND,
            "2C 3C 4C 6C 2H",
            {},
            5,
            "However the unseen cards lie, seat 3",
        ),
    ],
)
def test_an_impossible_story_names_its_first_bad_move(name, hand, moves, where, number, why):
    with pytest.raises(StoryError) as error:
        tell(name, hand, moves, **{"dealer": 3} | where)
    assert error.value.move == number and str(error.value).startswith(f"move {number} (")
    assert why in str(error.value)


def test_no_move_follows_the_end_of_the_deal():
    clubs = [f"{rank}C" for rank in "23456789TJQK"]
    story = tell("newmarket", clubs, clubs)
    assert story.is_over and story.scene().status == "The deal is over"
    assert [seat.chips for seat in story.scene().seats] == [36, -16, -16, -16]
    with pytest.raises(StoryError, match=r"move 13 .* The deal is over"):
        story.then("AC")
    with pytest.raises(KorttiError, match="the deal is over"):
        story.observation()


def test_cards_are_read_as_people_type_them():
    hand = "\ufeff2c,5♣\ufe0f; ace of clubs 3D\u00a09d 10♦ ♦K 4h 5♡ the Queen of Hearts 7s\r\njs AS"
    story = tell("fan_tan", hand, "me: 7♠, P  2 : 7h player_3:PASS")
    assert story.hand == list(map(kortti.parse_card, HAND.split()))
    assert story.moves == [(0, 44), (1, 52), (2, 31), (3, 52)]


@pytest.mark.parametrize(
    ("hand", "moves", "where", "why"),
    [
        (TWELVE, "", {}, "has 12 cards, but 4 players get 13 each; give it as dealt"),
        (f"{TWELVE} 2C", "", {}, "in the hand, 2C is dealt twice"),
        (f"{TWELVE} 1S", "", {}, "in the hand, '1S' is not a card"),
        (f"{TWELVE} pass", "", {}, "in the hand, 'pass' is not a card"),
        (None, "", {}, "in the hand, cards must be text"),
        (HAND, "2C zz", {}, "'zz' is not a card or a move"),
        (HAND, "2C " * 9999, {}, "up to 10000 characters"),
        (HAND, "", {"dealer": 4}, "dealer must be a whole number from 0 to 3"),
        (HAND, "", {"deal": 7}, r"one of 1 \(tricks\)"),
        (HAND, "", {"deal": 1, "options": {"deals": (2, 6)}}, r"one of 2 \(clubs\), 6"),
        (HAND, "", {"stakes": {"pot": -1}}, "the chips of pot must be"),
        (HAND, "", {"stakes": {"AH": 4}}, "no stake named 'AH'"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_input_is_named(hand, moves, where, why):
    with pytest.raises(KorttiError, match=why):
        tell("davoserjazz", hand, moves, **where)


def test_the_dealer_is_the_one_who_makes_it_my_turn():
    assert tell("davoserjazz", HAND).dealer == 3
    assert tell("davoserjazz", HAND, "3C 4C").moves == [(2, 1), (3, 2)]
    with pytest.raises(KorttiError, match=r"not your turn: .* seat 3 must play next"):
        tell("davoserjazz", HAND, "3C 4C", dealer=0).observation()


def test_what_may_come_next_when_nobody_knows_who_holds_a_card():
    story = tell("newmarket", TWELVE, "0:3D", dealer=3)
    told = {seat: list(map(card_name, moves)) for seat, moves in story.next_moves.items()}
    assert told == {0: ["2C", "4H", "7S"], 1: ["4D"], 2: ["4D"], 3: ["4D"]}
    assert story.may_be_my_turn and not story.is_my_turn
    scene = story.then("2:4D").scene()
    assert scene.status == "seat 1 or seat 2 or seat 3 to play"
    assert [(seat.on_turn, seat.cards is None) for seat in scene.seats] == [
        (False, False),
        *[(False, True)] * 3,
    ]
    assert "stop" not in str(asdict(scene)) and "run" not in str(asdict(scene))


def test_a_lead_is_false_only_if_marked_or_proved():
    def false_leads(moves):
        story = tell("newmarket", TWELVE, moves, {"fouls": True})
        return story.game.layout.decode(story.observation()["observation"])["false_leads"]

    assert false_leads("1:QD") == []
    assert false_leads("1:QD!") == [kortti.parse_card("QD")]
    assert false_leads("1:QD 0:KD 0:2C 1:3C 1:2D") == [kortti.parse_card("QD")]


def test_a_card_laid_face_down_may_be_named_as_any_unseen_one():
    game, rules = discards.GAME, discards.DiscardRules(2)
    first, second = (
        seen(game, read_story(game, rules, "2C 3C 4C", ["2C", card]).observation())
        for card in ("5C", "9C")
    )
    assert first == second and first[2][:3] == [[0, 0], [1, -1], [-1, -1]]


@pytest.mark.parametrize("players", range(3, 8))
def test_the_usual_pot_is_what_the_earlier_deals_put_in(players):
    env = kortti.env("davoserjazz", num_players=players)
    env.reset(seed=0)
    record = record_of(play_randomly(env))
    pots = [opening["pot"] for opening, _ in deals_of(record)]
    kinds = deal_kinds(record.game, record.rules)
    assert [usual_stakes(record.game, record.rules, kind)["pot"] for kind in kinds] == pots
    assert np.all(np.diff(pots) > 0)
