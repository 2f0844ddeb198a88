import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
import typer

from kortti import parse_card, records
from terminal.typing_in import CARD, RUNS, SEVENS, TRICKS, first_legal, kept_in, moves_in


@pytest.mark.parametrize(
    ("arguments", "deals", "seat"),
    [
        (TRICKS, 6, 0),
        ((*SEVENS, "--rule", "games=2", "--ask-always"), 2, 0),
        ((*RUNS, "--rule", "fouls=true"), 3, 1),
    ],
)
def test_a_whole_game(kortti, arguments, deals, seat):
    ran = kortti(*arguments, "--record", "game.json", typed=first_legal)
    record = records.load_record("game.json")
    assert (ran.status, record.finished, record.players[seat]) == (0, True, "person")
    assert ran.out.count("Score after deal") == deals
    scores = [tuple(map(int, row)) for row in re.findall(r"(?m)^  you +(\S*\d) +(\S*\d)$", ran.out)]
    assert sum(deal for deal, _ in scores) == scores[-1][1] == record.chips[seat]


@pytest.mark.parametrize("game", ["davoserjazz", "fan_tan", "newmarket"])
def test_the_opponents_are_the_shipped_agents_by_default(kortti, game):
    ran = kortti("play", game, "--seed", 1, "--record", "game.json", typed=first_legal)
    players = records.load_record("game.json").players
    assert (ran.status, list(players)) == (0, ["person"] + ["pretrained"] * 3)


@pytest.mark.parametrize("arguments", [TRICKS, SEVENS, RUNS])
def test_no_hidden_card_is_ever_shown(kortti, arguments):
    def check_and_move(output):
        record = records.load_record("game.json")
        deal = record.deals[-1]
        others = [
            hand for hand, who in zip(deal.hands, record.players, strict=True) if who != "person"
        ]
        hidden = {card for hand in others for card in hand} - set(deal.moves)
        this_deal = re.sub("Boodle: .*", "", output.rpartition("\n== ")[2])
        assert not hidden & set(map(parse_card, re.findall(CARD, this_deal)))
        return first_legal(output)

    assert "The game is over" in kortti(*arguments, "--record=game.json", typed=check_and_move).out


@pytest.mark.parametrize(
    "typed", ["kh", " K♥ ", "♥k", "k h", "King of Hearts", "herttakunkku", "\ufeffKH\r"]
)
def test_cards_as_people_type_them(kortti, typed):
    assert "you K♥" in kortti(*TRICKS, typed=[typed]).out


@pytest.mark.parametrize(
    ("arguments", "typed", "answer"),
    [
        (TRICKS, "as", "You must follow suit: hearts were led, and you hold 3♥ 9♥ K♥ A♥."),
        (TRICKS, "10h", "You do not hold 10♥."),
        (TRICKS, "7h", "7♥ has been played already."),
        (TRICKS, "pass", "Nobody passes in a deal of tricks"),
        (TRICKS, "hnit", "Did you mean hint?"),
        (TRICKS, "[/b]\x1b[2J", r"'[/b]\x1b[2J' is not a card"),
        (TRICKS, "27", "'27' may be a rank or an id"),
        (TRICKS, "3h 9h", "'3h 9h' is not one move alone"),
        (TRICKS, "hint", "tips would choose 3♥."),
        (TRICKS, "RULES", "Deal 4: avoid the king of clubs (15 chips)."),
        (TRICKS, "?", "save FILE"),
        (TRICKS, "undo", "There is no move to take back."),
        (TRICKS, "Played", "  player_2 2♥, player_3 7♥\nPlayed: 2♥ 7♥\n"),
        (TRICKS, "score", "No deal is over yet."),
        (SEVENS, "2d", "2♦ is not in the pack for 5 players."),
        (SEVENS, "3c", "3♣ is not next to the row of clubs; you can play 5♣  6♦."),
        (SEVENS, "8h", "The row of hearts must start with 7♥"),
        (SEVENS, "pass", "You may pass only when you cannot play"),
        ((*SEVENS, "--rule=payout=3,1"), "rules", "share the pot as 3 : 1."),
        (RUNS, "6c", "You must lead your lowest card of a suit, and here that is 2♣."),
        ((*RUNS, "--ask-always"), "9c", "The run is at 2♥: you must play 3♥."),
        (RUNS, "rules", "False leads are not allowed."),
    ],
)
def test_answers_that_make_no_move(kortti, arguments, typed, answer):
    kortti(*arguments, "--record=untouched.json")
    ran = kortti(*arguments, "--record=game.json", typed=[typed, "", "quit"])
    assert ran.status == 0
    assert answer in ran.out
    assert moves_in("game.json") == moves_in("untouched.json")


@pytest.mark.parametrize("cards", ["2 3 4 5", "2,3,4,5"])
def test_ranks_alone_are_no_boodle_cards(kortti, cards):
    ran = kortti(*RUNS, f"--rule=boodle={cards}")
    assert ran.status and "four different cards" in ran.err
    assert "4♣ 5♣ 6♣ 7♣" in kortti(*RUNS, "--rule=boodle=[2,3,4,5]", typed=["rules", "quit"]).out


def test_a_hint_ranks_the_moves_and_changes_nothing(kortti):
    arguments = ("play", "davoserjazz", "--against=random", "--seed=3", "--rule=deals=1")
    kortti(*arguments, "--record=plain.json", typed=first_legal)
    asked = []

    def ask_twice_then_move(output):
        asked.append(output)
        return "hint" if len(asked) % 3 else first_legal(output)

    ran = kortti(*arguments, "--record=hinted.json", "--hint=search:2", typed=ask_twice_then_move)
    hint, again = re.findall("search:2 would choose .*", ran.out)[:2]
    ratings = [float(rating) for rating in re.findall(r"=(\S+\d)", hint)]
    assert hint == again
    assert len(ratings) > 1
    assert ratings == sorted(ratings, reverse=True)
    assert moves_in("hinted.json") == moves_in("plain.json")


@pytest.mark.filterwarnings("ignore:pretrained was trained")
@pytest.mark.parametrize("adviser", ["pretrained", "search:8"])
def test_a_hint_rates_equivalent_cards_alike_and_together(kortti, adviser):
    def hint_then_move(output):
        asked = "would choose" in output.rpartition("Your move")[0].rpartition("Your move")[2]
        return first_legal(output) if asked else "hint"

    arguments = ("play", "davoserjazz", "--seed=3", "--rule=deals=1", f"--hint={adviser}")
    out = " ".join(kortti(*arguments, typed=hint_then_move).out.split())
    neighbours = 0
    for best, listed in re.findall(r"would choose (\S+)\. Ratings (.*?) Your move", out):
        rated = {parse_card(c): rating for c, rating in re.findall(rf"({CARD})=(\S+\d)", listed)}
        order = list(rated)
        assert order[0] == parse_card(best)
        for card in (card for card in rated if card + 1 in rated and card % 13 < 12):
            between = sorted((order.index(card), order.index(card + 1)))
            assert {rated[each] for each in order[between[0] : between[1] + 1]} == {rated[card]}
            neighbours += 1
    assert neighbours >= 3


def test_undo_leads_back_across_the_end_of_a_deal(kortti):
    arguments = ("play", "davoserjazz", "--against=random", "--seed=3", "--rule=deals=1,2")
    plain = kortti(*arguments, "--record=plain.json", typed=first_legal).out
    in_deal_2 = iter(["score", "undo", "undo"])

    def look_ahead_and_undo(output):
        return ("deal 2 of 2" in output and next(in_deal_2, None)) or first_legal(output)

    out = kortti(*arguments, "--record=undone.json", typed=look_ahead_and_undo).out
    assert out.count("Taken back: you") == out.count("Score after deal 1") == 2
    assert out.endswith(plain[plain.index("Score after deal 1") :].replace("plain.", "undone."))
    own = re.search(r"(?m)^  you +(\S*\d) ", out)[1]
    assert re.findall(r"(?m)^(?:Deal 1|Total) +(\S+)", out) == [own, own]


@pytest.mark.parametrize(("leave", "status"), [("quit", 0), (None, 0), (KeyboardInterrupt, 130)])
def test_a_game_that_is_left_is_kept_among_those_of_the_browser(kortti, leave, status):
    def move_then_leave(output):
        if "you K♥" in output and leave is KeyboardInterrupt:
            raise leave
        return leave if "you K♥" in output else "kh"

    ran = kortti(*TRICKS, typed=move_then_leave)
    assert (ran.status, ran.err) == (status, "")
    file = Path(kept_in(ran.out))
    assert moves_in(file)[:3] == [parse_card(card) for card in ("2H", "7H", "KH")]
    assert file.parent == Path(typer.get_app_dir("kortti"), "games")
    again = kortti(*shlex.split(re.search("To go on: kortti (.*)", ran.out)[1]))
    assert "you K♥" in again.out and kept_in(again.out) == str(file.resolve())


def test_a_seed_is_too_large_to_find_from_a_hand(kortti):
    seeds = [
        records.load_record(kept_in(kortti("play", "fan_tan", "--against=human").out)).seed
        for _ in range(4)
    ]
    assert len(set(seeds)) == 4 and 2**55 < max(seeds) < 2**63


def test_save_starts_a_record_in_mid_game(kortti):
    Path("mine.json").write_text("mine")
    ran = kortti(*TRICKS, typed=["save mine.json", "save no/x.json", "save my game.json", "kh"])
    assert ran.out.count("Not saved") == 2
    assert Path("mine.json").read_text() == "mine"
    assert parse_card("KH") in moves_in("my game.json")


@pytest.mark.parametrize("spare", ["settings", "temporary", None])
def test_the_record_outlives_its_folder(kortti, monkeypatch, spare):
    for name in {"settings", "temporary"} - {spare}:
        Path(name).write_text("A file is in the way.")
    monkeypatch.setattr(tempfile, "tempdir", "temporary")
    monkeypatch.setattr(typer, "get_app_dir", lambda _: "settings")
    Path("stick").mkdir()

    def unplug_and_move(output):
        shutil.rmtree("stick", ignore_errors=True)
        return first_legal(output)

    ran = kortti(*TRICKS, "--rule=deals=1", "--record=stick/game.json", typed=unplug_and_move)
    assert (ran.status, ran.out.count("Warning: cannot write")) == (0, 1)
    if spare:
        assert kept_in(ran.out).startswith(spare) and records.load_record(kept_in(ran.out)).finished
    else:
        assert records.record_from_json(ran.out.partition("here is the record:")[2]).finished


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--record=mine.json"], "mine.json exists already"),
        (["--record=no/game.json"], "there is no folder"),
        (["--record=.", "--overwrite"], "it is a folder"),
        (["--record=" + "x" * 300], "cannot write"),
        (["--seat=4"], "--seat must be a whole number from 0 to 3"),
        (["--seed=-1"], "seed must be"),
        (["--against=random"], "given 2 times; give it once, or once for each of the 3 other"),
        (["--hint=search:many"], "search:"),
    ],
)
def test_mistakes_are_refused_before_the_game(kortti, arguments, message):
    Path("mine.json").write_text("mine")
    ran = kortti(*TRICKS, *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_opponents_sit_clockwise_from_the_left(kortti):
    Path("game.json").write_text("old")
    kortti(*RUNS, "--record=game.json", "--overwrite")
    assert records.load_record("game.json").players == ("random", "person", "tips")


def test_a_list_in_a_rule_may_have_spaces_for_commas(kortti):
    ran = kortti("play", "fan_tan", "--against", "tips", "--rule", "payout=3 1", "--record", "g")
    assert ran.status == 0
    assert records.load_record("g").rules.payout == (3, 1)


def test_redo_makes_again_what_undo_took_back(kortti):
    kortti(*TRICKS, "--record=plain.json", typed=["kh"])
    out = kortti(*TRICKS, "--record=again.json", typed=["redo", "kh", "undo", "redo"]).out
    assert "There is no move to make again." in out and out.count("you K♥") >= 3
    assert moves_in("again.json") == moves_in("plain.json")
