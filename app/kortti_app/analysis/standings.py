"""How each player did over several games, by the names in their records."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kortti.engine.game import Game
from kortti.records import GameRecord
from kortti_app.analysis.reviewing import DealTotal, review
from kortti_training.evaluation.score import Estimate


@dataclass(frozen=True)
class Figure:
    """With a 95 % margin over the deals, which a single deal does not give."""

    value: float
    margin: float | None

    @classmethod
    def of(cls, parts: Sequence[float], weights: Sequence[float]) -> "Figure":
        """The sum of the parts, for each unit of weight."""
        total, weight = np.array(parts, float), np.array(weights, float)
        value = float(total.sum() / max(weight.sum(), 1))
        if np.count_nonzero(weight) < 2:
            return cls(value, None)
        return cls(value, Estimate.of((total - value * weight) / weight.mean()).margin)

    def to_dict(self) -> dict[str, Any]:
        ci95 = None if self.margin is None else [self.value - self.margin, self.value + self.margin]
        return {"mean": self.value, "ci95": ci95}


@dataclass(frozen=True)
class Standing:
    game: Game
    name: str
    games: int
    deals: int
    choices: int
    chips: float
    """In all, above the table's mean. A name in several seats of a game has their mean."""
    chips_per_deal: Figure
    luck_per_deal: Figure
    loss_per_move: Figure

    def to_dict(self) -> dict[str, Any]:
        fields = {k: v.to_dict() if isinstance(v, Figure) else v for k, v in vars(self).items()}
        return fields | {"game": self.game.name}


def standings(
    records: Sequence[GameRecord],
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> list[Standing]:
    """From the deals that are over, by game and with the most chips first.

    `options` are those of `review`. Seats of one name in one deal are one sample.
    """
    spelt: dict[str, str] = {}
    found: dict[tuple[Game, str], dict[tuple[int, int], list[DealTotal]]] = defaultdict(dict)
    seats = [(n, seat) for n, each in enumerate(records) for seat in range(each.rules.num_players)]
    for done, (number, seat) in enumerate(seats):
        progress(done, len(seats))
        record = records[number]
        label = (record.players[seat].strip() if record.players else "") or f"seat {seat}"
        key = record.game, spelt.setdefault(label.casefold(), label)
        for deal in review(record, seat, **options).deals:
            if deal.luck is not None:
                found[key].setdefault((number, deal.deal), []).append(deal)
    rows = [_standing(*key, deals) for key, deals in found.items()]
    return sorted(rows, key=lambda row: (row.game.id, -row.chips))


def _standing(game: Game, name: str, deals: dict[tuple[int, int], list[DealTotal]]) -> Standing:
    def each(field: str, combined: Callable[[Any], Any]) -> list[float]:
        return [float(combined([getattr(own, field) for own in seats])) for seats in deals.values()]

    ones, results, choices = [1] * len(deals), each("result", np.mean), each("choices", sum)
    return Standing(
        game,
        name,
        games=len({number for number, _ in deals}),
        deals=len(deals),
        choices=int(sum(choices)),
        chips=sum(results),
        chips_per_deal=Figure.of(results, ones),
        luck_per_deal=Figure.of(each("luck", np.mean), ones),
        loss_per_move=Figure.of(each("loss", sum), choices),
    )
