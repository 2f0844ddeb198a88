import json
import math
import re
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

import kortti
from games import old_hearts
from kortti import KorttiError, card_name, parse_card
from kortti.records import record_of
from kortti.records.steps import deals_of
from kortti_app.analysis import advise, clock, read_story, review, reviewing
from records.games import play_randomly

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with the rule deals")

QUICK = {"effort": 0.05}
KING = {"deals": (4,)}
# Seat 3 leads the queen of clubs, and seat 0 can duck under it with the 2 or the 3.
HANDS = [
    "2C 3C KC 2D 3D 4D 2H 3H 4H 2S 3S 4S 5S",
    "4C 5C 6C 5D 6D 7D 5H 6H 7H 8H 6S 7S 8S",
    "7C 8C 9C 8D 9D TD JD 9H TH JH 9S TS JS",
    "TC JC QC AC QD KD AD QH KH AH QS KS AS",
]


def scripted(moves, dealer=0):
    env = kortti.env("davoserjazz", **KING)
    env.reset(options={"dealer": dealer, "hands": [[hand.split() for hand in HANDS]]})
    for move in moves.split():
        env.step(parse_card(move))
    return record_of(env)


def random_game(name, seed=0, moves=10**6, **options):
    env = kortti.env(name, **options)
    env.reset(seed=seed)
    return record_of(play_randomly(env, seed, moves))


@pytest.fixture(scope="module")
def game():
    return random_game("davoserjazz", deals=(3, 6))


@pytest.fixture(scope="module")
def reviewed(game):
    return review(game, 1, **QUICK)


def test_taking_the_king_needlessly_is_a_mistake_with_its_reason():
    (move,) = review(scripted("4C 7C QC KC"), 0, effort=0.3).moves
    assert (move.deal, move.move, card_name(move.played)) == (1, 4, "KC")
    assert card_name(move.best) in ("2C", "3C") and move.grade in ("mistake", "blunder")
    chance = re.search(r"the chance of taking the king of clubs from 100% to (\d+)%", move.reason)
    assert move.loss == pytest.approx(15 * (1 - int(chance[1]) / 100), abs=0.1)


@pytest.mark.parametrize("card", ["2C", "3C"])
def test_equivalent_cards_are_equal(card):
    (move,) = review(scripted(f"4C 7C QC {card}"), 0, **QUICK).moves
    assert (card_name(move.best), move.loss, move.grade, move.reason) == (card, 0, "best", "")


def test_moves_that_are_alike_but_for_their_suit_are_seldom_told_apart():
    """The three sevens differ by little but noise, and one of them always comes out on top."""
    env = kortti.env("fan_tan")
    hand = [parse_card(rank + suit) for suit in "DHS" for rank in "37TK"] + [parse_card("8C")]
    rest = [card for card in range(52) if card not in hand]
    env.reset(options={"dealer": 3, "hands": [[hand, *(rest[n::3] for n in range(3))]]})
    env.step(parse_card("7H"))
    record = record_of(env)
    moves = [review(record, 0, spec="search", effort=0.2, seed=n).moves[0] for n in range(40)]
    assert sum(move.loss > 0 for move in moves) <= 4
    assert sum(move.grade == "close" for move in moves) > 4


@pytest.mark.parametrize(
    ("name", "options"), [("davoserjazz", {"deals": (2,)}), ("fan_tan", {}), ("newmarket", {})]
)
def test_hidden_cards_and_later_moves_change_no_rating(name, options):
    record, known = random_game(name, 3, 40, **options), 18
    hands, moves = record.deals[0]
    env = kortti.env(name, **options)
    for first, second in ((a, b) for a in hands[1] for b in hands[2]):
        swap = {first: second, second: first}
        swapped = [[swap.get(card, card) for card in hand] for hand in hands]
        env.reset(options={"dealer": record.dealer, "hands": [swapped]})
        try:
            for move in moves[:known]:
                env.step(move)
        except KorttiError:
            continue
        if not swap.keys() & set(moves[:known]):
            break
    other = record_of(play_randomly(env, 1, 8))
    assert other.deals[0].hands != hands and other.deals[0].moves[:known] == moves[:known]
    ours, theirs = (
        [move for move in review(each, 0, **QUICK).moves if move.deal == 1 and move.move <= known]
        for each in (record, other)
    )
    assert ours == theirs and any(move.samples for move in ours)


def test_every_choice_is_rated_and_the_totals_add_up(game, reviewed):
    choices = [
        (deal, number, step.move)
        for deal, (_, steps) in enumerate(deals_of(game), 1)
        for number, step in enumerate(steps, 1)
        if step.seat == 1 and int(step.before["legal"]).bit_count() > 1
    ]
    assert [(move.deal, move.move, move.played) for move in reviewed.moves] == choices
    assert reviewed.complete and reviewed.finished and reviewed.mistakes
    for move in reviewed.moves:
        assert (move.loss > 0) == (move.best != move.played) == bool(move.reason)
        assert move.error > 0 or move.grade != "close"
    assert [deal.name for deal in reviewed.deals] == ["queens", "sevens"]
    assert sum(deal.loss for deal in reviewed.deals) == pytest.approx(reviewed.total_loss)
    assert reviewed.loss_per_move == pytest.approx(reviewed.total_loss / len(choices))
    assert reviewed.result == game.chips[1] - sum(game.chips) / 4
    assert reviewed.luck - reviewed.total_loss == pytest.approx(reviewed.result)
    losses = [move["loss"] for move in json.loads(json.dumps(reviewed.to_dict()))["moves"]]
    assert losses == sorted(losses, reverse=True) and len(losses) == len(choices)


def test_threads_change_nothing_and_progress_is_told(game, reviewed):
    told = []
    assert review(game, 1, threads=2, progress=lambda *n: told.append(n), **QUICK) == reviewed
    assert told == [(done, told[0][1]) for done in range(told[0][1] + 1)]


def test_a_stopped_review_keeps_what_it_has(game, reviewed):
    polls = iter(range(10**6))
    part = review(game, 1, should_stop=lambda: next(polls) > 12, **QUICK)
    assert not part.complete and part.deals[-1].luck is None
    assert part.moves and all(move in reviewed.moves for move in part.moves)
    assert not review(game, 1, seconds=0).complete
    with pytest.raises(ZeroDivisionError):
        review(game, 1, effort=100, progress=lambda done, total: 1 / done)


def test_a_stopped_review_says_what_is_unrated_and_goes_on(game, reviewed):
    polls, known = iter(range(10**6)), {}
    part = review(game, 1, should_stop=lambda: next(polls) > 24, known=known, **QUICK)
    assert 0 < part.unrated == len(reviewed.moves) - len(part.moves) < len(reviewed.moves)
    assert review(game, 1, known=known, seconds=0, **QUICK) == part
    assert review(game, 1, known=known, **QUICK) == reviewed and reviewed.unrated == 0


def test_compiling_does_not_count_toward_the_time_limit(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(clock._clock, "_lost", 0.0)

    def an_hour_passes():
        now[0] += 3600

    for slow, is_complete in (
        (global_compiler_lock(an_hour_passes), True),
        (an_hour_passes, False),
    ):
        found = review(scripted("4C 7C QC KC"), 0, seconds=60, should_stop=slow, **QUICK)
        assert found.complete == is_complete


@pytest.mark.parametrize(
    ("share", "grade"), [(0.05, "inaccuracy"), (0.2, "mistake"), (0.5, "blunder")]
)
def test_a_grade_goes_by_the_spread_of_its_own_kind_of_deal(monkeypatch, share, grade):
    record = scripted("4C 7C QC KC")
    spreads = np.full(6, 1000.0)
    spreads[3] = review(record, 0, spec="search", effort=0.3).total_loss / share
    monkeypatch.setattr(reviewing, "stakes", lambda *_: spreads)
    assert review(record, 0, spec="search", effort=0.3).moves[0].grade == grade


def test_errors_cover_the_spread_between_seeds():
    record = random_game("davoserjazz", moves=24, deals=(3,))
    found = [review(record, 0, spec="search", effort=0.3, seed=seed).moves for seed in range(8)]
    pairs = [pair for alike in zip(*found, strict=True) for pair in combinations(alike, 2)]
    pairs = [(a, b) for a, b in pairs if a.loss != b.loss]
    covered = [abs(a.loss - b.loss) <= 2 * math.hypot(a.error, b.error) for a, b in pairs]
    assert len(pairs) > 40 and sum(covered) >= 0.93 * len(pairs)


def test_an_unfinished_deal_has_no_luck_yet():
    found = review(random_game("davoserjazz", moves=60, deals=(1, 2)), 0, spec="search", **QUICK)
    assert found.complete and not found.finished
    assert [deal.luck is None for deal in found.deals] == [False, True]
    assert review(scripted(""), 0).to_dict()["moves"] == []


def test_an_outside_game_is_reviewed_and_advised_by_search():
    record = random_game(old_hearts.GAME.name)
    found = review(record, 0, effort=0.3)
    assert found.adviser.startswith("search") and found.total_loss > 0
    hand = list(map(card_name, record.deals[0].hands[0]))
    moves = list(map(card_name, record.deals[0].moves[: found.mistakes[0].move - 1]))
    advice = advise(read_story(record.game, record.rules, hand, moves), effort=0.3)
    assert advice.moves[0].move != found.mistakes[0].played
    assert advice.moves[0].outcomes[0].label == "losing chips"


@pytest.mark.parametrize(
    "bad",
    [
        {"seat": 4},
        {"effort": 0},
        {"effort": float("nan")},
        {"threads": 0},
        {"seed": -1},
        {"seconds": -1},
    ],
    ids=str,
)
def test_bad_options_are_named(bad):
    with pytest.raises(KorttiError, match=f"{next(iter(bad))} must be"):
        review(scripted("4C"), **{"seat": 0} | bad)
