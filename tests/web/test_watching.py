"""Watching, reviewing and advice on a real hand."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kortti import parse_card
from kortti_app import analysis
from kortti_app.web import limits, reviews
from web.helpers import THREE, Refused, is_finished, moves_shown

ROOT = Path(__file__).parents[2]
CHECKPOINT = "runs/yö <b>/best"

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def cards(text):
    return sorted(map(parse_card, text.split()))


def test_an_opinion_is_that_of_the_seat_on_turn_and_of_the_file_as_it_is_now(client, runs):
    name = client.post("games", game="fan_tan", players=4, seats=["pretrained"] * 4)["id"]
    path = f"games/{name}"
    for move in range(12, 40):  # It waits for the agents.
        position = client.post(f"{path}/position", deal=1, move=move)
        if len((seat := position["scene"]["seats"][position["turn"]])["legal"]) > 2:
            break
    opinion = client.post(f"{path}/opinion", deal=1, move=move, player="pretrained")
    shares, own = dict(opinion["probabilities"]), opinion["beliefs"][position["turn"]]
    assert sorted(shares) == seat["legal"] and sum(shares.values()) == pytest.approx(1)
    assert position["next"] == client.moves_saved(name)[move - 1] and shares[position["next"]] > 0
    assert [card for card, chance in enumerate(own) if chance] == seat["cards"]

    def value_of(player):
        return client.post(f"{path}/opinion", deal=1, move=move, player=player)["value"]

    assert (value_of(CHECKPOINT), value_of("random")) == (opinion["value"], None)
    shutil.copy(ROOT / "checkpoints/fan_tan_v0-0.1.safetensors", next(runs.rglob("best.*")))
    assert value_of(CHECKPOINT) == value_of("pretrained-0.1") != opinion["value"]


def test_watching_changes_no_file_that_was_brought(client):
    data = json.loads((ROOT / "tests/samples/record-v1-unfinished.json").read_text("utf-8"))
    client.file("own").write_text(text := json.dumps(data | {"players": ["Åsa", *["a.py:b"] * 4]}))
    about, last = client.get("games/own/about"), len(data["deals"])
    assert (about["people"], about["agents"]) == ([], [None] * 5)
    end = {"deal": last, "move": len(data["deals"][-1]["moves"]) + 1}
    with client.following("own") as states:
        next(states)
        position = client.post("games/own/position", **end)
    assert position["next"] is None and position["turn"] is not None
    copy = client.post("games/own/retry", **end, seat=position["turn"], pace="instant")["id"]
    assert client.step(client.settled(copy)) and client.file("own").read_text() == text


def test_trying_again_makes_a_new_game_and_keeps_the_old(client):
    table = client.until(client.start("fan_tan", "human", "random", "tips"), is_finished)
    old = client.file(table).read_bytes()
    move = next(n for n, played in enumerate(table["played"], 1) if n > 6 and played["seat"] == 2)
    again = client.look(client.post(f"games/{table['id']}/retry", deal=1, move=move, seat=2)["id"])
    assert (again["asked"], moves_shown(again)) == (2, moves_shown(table)[: move - 1])
    assert client.record(again).players == ("tips", "random", "person")
    assert client.file(table).read_bytes() == old


def test_a_review_says_what_is_unrated_and_goes_on(client, monkeypatch):
    monkeypatch.setattr(reviews, "PIECE_SECONDS", 0)
    table = client.until(client.start("oh_hell", *THREE, hand_sizes="6"), is_finished)
    parts = [client.post(f"games/{table['id']}/review", seat=0, effort=0.05)]
    while not parts[-1]["complete"]:
        parts.append(client.post(f"games/{table['id']}/review", seat=0, effort=0.05))
    whole = analysis.review(client.record(table), 0, effort=0.05)
    assert [part["unrated"] for part in parts] == list(range(len(whole.moves)))[::-1] != [0]
    assert [move["loss"] for move in parts[-1]["moves"]] == [move.loss for move in whole.moves]


def test_long_reviews_are_limited_and_leave_the_tables_free(client, monkeypatch):
    def piece(*_):
        begun.wait()
        begun.wait()
        return {}, {}

    async def elsewhere(*_):
        return await limits.aside(piece)

    begun = threading.Barrier(limits.REVIEWS + 1, timeout=60)
    monkeypatch.setattr(reviews, "elsewhere", elsewhere)
    over = client.until(client.start("leduc_poker", "human", "random"), is_finished)
    with ThreadPoolExecutor(limits.REVIEWS) as pool:
        for _ in range(limits.REVIEWS):
            pool.submit(client.post, f"games/{over['id']}/review", seat=0)
        begun.wait()
        with pytest.raises(Refused, match="429 2 reviews are running"):
            client.post(f"games/{over['id']}/review", seat=1)
        assert client.change(over, "undo", sure=True)["finished"] is False
        begun.wait()


SEVENS = {"game": "fan_tan", "players": 4, "dealer": 2}
SEVENS |= {"hand": cards("7H 8H 7S 2C 3C 4C 5C 6C 9D TD JD QD KD")}
RUNS = {"game": "newmarket", "players": 4, "dealer": 3}
RUNS |= {"hand": cards("2C 5C AC 3D 9D TD KD 4H 5H QH 7S QS")}


def test_a_real_hand_is_followed_as_far_as_it_is_possible(client):
    assert client.post("hand", text="7.87.KQJT9.65432") == SEVENS["hand"]
    told = client.post("story", **SEVENS, moves=["1. pelaaja 3: ristiseiska"])
    assert (told["moves"], told["told"]) == (["3:7♣"], [[3, parse_card("7C")]])
    assert told["next_moves"] == [[0, cards("6C 7H 7S")]]
    assert [seat["cards"] for seat in told["scene"]["seats"][1:]] == [None] * 3
    stuck = client.post("story", **SEVENS, moves=["7C 8H ohi", "what?"])
    assert (stuck["moves"], stuck["told"]) == (["7♣", "8♥", "pass", "what?"], told["told"])
    assert stuck["objection"].startswith("move 2 (8♥) cannot be")
    assert client.post("story", **SEVENS, moves=["7C 7H"], before=1)["scene"] == told["scene"]


def test_in_newmarket_a_card_without_its_seat_is_asked_about(client):
    told = client.post("story", **RUNS, moves=["3D 4D 5D"])
    assert (told["movers"], len(told["told"])) == ([1, 2, 3], 1)
    assert client.post("story", **RUNS, moves=["3D 2:4D"])["told"][-1] == [2, parse_card("4D")]


def test_a_card_that_is_still_to_be_named_is_not_made_up(client):
    hand = list(range(10))
    bids = client.post("story", game="oh_hell", players=3, dealer=2, hand=hand)["scene"]
    assert (bids["facts"], bids["seats"][0]["legal"]) == ([], [])
    for moves in ("", "KS pass pass stock"):
        gin = client.post("story", game="gin_rummy", players=2, dealer=1, hand=hand, moves=[moves])
        assert gin["awaited"] and sorted(gin["scene"]["seats"][0]["cards"]) == hand
        assert not any(pile["cards"] for pile in gin["scene"]["cards"]["piles"])


def test_the_pot_and_the_boodle_chips_go_on_to_the_next_deal(client):
    tricks = SEVENS | {"game": "davoserjazz", "deal": 2, "stakes": {"pot": 15}}
    assert client.post("story", **tricks)["next_stakes"] == {"pot": 15 + 13}
    stakes = {"AH": 8, "KD": 4, "QS": 12, "JC": 4}
    told = client.post("story", **RUNS, stakes=stakes, moves=["7S 1:8S 1:9S 2:TS 3:JS QS"])
    assert told["next_stakes"] == {"AH": 12, "KD": 8, "QS": 4, "JC": 8}
    orders = [
        client.post("questions", game=game, players=4, rules=rules)["order"]
        for game, rules in (("davoserjazz", {"deals": "2 6"}), ("oh_hell", {"hand_sizes": "2 1 2"}))
    ]
    assert orders == [[2, 6], [2, 1, 2]]
