"""Reviewing one seat's play in a recorded game."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.options import whole_number
from kortti.engine.step import Step
from kortti.engine.tables import Tables, checked_seed
from kortti.engine.utility import LEAD_A_CHIP, leads_of
from kortti.engine.views import unpack
from kortti.networks.encoding import equivalents
from kortti.policies.stakes import stakes
from kortti.records.record import GameRecord
from kortti.records.steps import deals_of
from kortti.search.base import Search
from kortti_app.analysis.comparing import Budget, load_adviser
from kortti_app.analysis.judging import Judge, RatedMove, Stopped
from kortti_training.seeds import Purpose, derived_seed

MAX_THREADS = 64


@dataclass(frozen=True)
class DealTotal:
    deal: int
    name: str
    choices: int
    mistakes: int
    loss: float
    result: float
    """Chips above the table's mean."""
    luck: float | None
    """The result with the loss given back. None unless the deal is over and wholly rated."""
    luck_of_cards: float | None
    """The part of `luck` that was to be expected at the seat's first turn."""


@dataclass(frozen=True)
class Review:
    game: Game
    seat: int
    adviser: str
    complete: bool
    """False if it was stopped before every move was rated."""
    unrated: int
    """How many choices that has left out."""
    finished: bool
    """Whether the game was played to its end."""
    moves: list[RatedMove]
    """The seat's unforced moves, in the order of play."""
    deals: list[DealTotal]

    @property
    def mistakes(self) -> list[RatedMove]:
        """The costliest first."""
        return sorted((move for move in self.moves if move.loss), key=lambda move: -move.loss)

    @property
    def total_loss(self) -> float:
        return sum((move.loss for move in self.moves), 0.0)

    @property
    def loss_per_move(self) -> float:
        return self.total_loss / max(len(self.moves), 1)

    @property
    def result(self) -> float:
        return sum(deal.result for deal in self.deals)

    @property
    def luck(self) -> float:
        return sum(deal.luck or 0.0 for deal in self.deals)

    def to_dict(self) -> dict[str, Any]:
        name = self.game.move_name
        plain = "seat adviser complete unrated finished total_loss loss_per_move result luck"
        return {
            "game": self.game.name,
            **{field: getattr(self, field) for field in plain.split()},
            "deals": list(map(asdict, self.deals)),
            "moves": [
                asdict(move) | {"played": name(move.played), "best": name(move.best)}
                for move in sorted(self.moves, key=lambda move: -move.loss)
            ],
        }


class _Turn(NamedTuple):
    """All that a judge is told: nothing in it is hidden from the seat."""

    unrated: RatedMove
    observation: dict[str, Array]
    group: Array
    is_choice: bool
    is_first: bool
    at_stake: float
    """The spread of chips in this kind of deal."""


class _Finding(NamedTuple):
    rated: RatedMove
    expected: float | None
    """At a deal's first turn, the chips still to come with the best move."""


def review(
    record: GameRecord,
    seat: int,
    *,
    spec: str | None = None,
    network: Any = None,
    effort: float = 1.0,
    threads: int = 1,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    seconds: float | None = None,
    known: dict[tuple[int, int], Any] | None = None,
) -> Review:
    """Stopped, or out of `seconds`, it returns the moves that it has rated so far.

    `progress(done, total)` is called in this thread; an error from it ends the review.
    It notes its findings in `known`, with which a like call goes on where this one stopped.
    """
    game, rules, budget = record.game, record.rules, Budget(effort, should_stop, seconds)
    seat, seed = whole_number("seat", seat, 0, rules.num_players - 1), checked_seed(seed)
    idle: SimpleQueue[Search] = SimpleQueue()
    for _ in range(whole_number("threads", threads, 1, MAX_THREADS)):
        idle.put(adviser := load_adviser(game, rules, spec, network))
    findings = {} if known is None else known

    def examine(turn: _Turn) -> _Finding | None:
        place = turn.unrated
        if (key := (place.deal, place.move)) in findings or budget.is_spent:
            return findings.get(key)
        judge = Judge(idle.get(), turn.observation, budget)
        try:
            judge.search.reseed(derived_seed(seed, Purpose.POLICY, place.deal, place.move))
            rated = judge.rate(place, turn.group, turn.at_stake)
            best = int(turn.group[rated.best])
            findings[key] = _Finding(rated, judge.expected_chips(best) if turn.is_first else None)
            return findings[key]
        except Stopped:
            return None
        finally:
            idle.put(judge.search)

    turns, report = list(_turns(record, seat)), progress or (lambda done, total: None)
    with ThreadPoolExecutor(threads) as pool:
        try:
            report(0, len(turns))
            futures = [pool.submit(examine, turn) for turn in turns]
            for done, future in enumerate(as_completed(futures), 1):
                if future.result():
                    report(done, len(turns))
        finally:
            budget.cancel()
    found = [(turn, future.result()) for turn, future in zip(turns, futures, strict=True)]
    return Review(
        game,
        seat,
        adviser.name,
        complete=all(finding for _, finding in found),
        unrated=sum(turn.is_choice and not finding for turn, finding in found),
        finished=record.finished,
        moves=[finding.rated for turn, finding in found if finding and turn.is_choice],
        deals=[
            _total(game, seat, opening, steps, [f for f in found if f[0].unrated.deal == number])
            for number, (opening, steps) in enumerate(deals_of(record), 1)
            if steps
        ],
    )


def _turns(record: GameRecord, seat: int) -> Iterator[_Turn]:
    """The seat's choices, and its first turn of each deal even if that is forced."""
    game, tables, row = record.game, Tables(record.game, record.rules, 1), np.arange(1)
    tables.reset(0, record.reset_options)
    for number, deal in enumerate(record.deals, 1):
        is_first = True
        for index, move in enumerate(deal.moves, 1):
            if tables.array["turn"][0] == seat:
                views, legal = tables.look(row, history=True)
                group = equivalents(game, views, legal)[0]
                if (is_choice := bool((group >= 0).sum() > 1)) or is_first:
                    seen = unpack(game, views, legal).row(0)
                    unrated = RatedMove(number, index, move, move)
                    at_stake = float(stakes(game, record.rules)[tables.array["stage"][0]])
                    yield _Turn(unrated, seen, group, is_choice, is_first, at_stake)
                is_first = False
            tables.move(row, np.array([move]))


def _total(
    game: Game,
    seat: int,
    opening: Record,
    steps: list[Step],
    found: list[tuple[_Turn, _Finding | None]],
) -> DealTotal:
    def gain(table: Record) -> float:
        now, then = leads_of(np.array([table, opening], game.rules.TABLE), seat)
        return float(now - then) / LEAD_A_CHIP

    last = steps[-1]
    result = gain(last.closing)
    losses = [finding.rated.loss for turn, finding in found if finding and turn.is_choice]
    luck = luck_of_cards = None
    if last.ends_deal and all(finding for _, finding in found):
        luck = luck_of_cards = result + sum(losses)
        if found and (first := found[0][1]):
            luck_of_cards = gain(steps[first.rated.move - 1].before) + (first.expected or 0.0)
    return DealTotal(
        deal=int(opening["deal"]) + 1,
        name=game.stages.get(int(opening["stage"]), "deal"),
        choices=len(losses),
        mistakes=sum(loss > 0 for loss in losses),
        loss=sum(losses, 0.0),
        result=result,
        luck=luck,
        luck_of_cards=luck_of_cards,
    )
