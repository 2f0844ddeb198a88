"""The choices in a record, as a learner needs them."""

from typing import NamedTuple

import numpy as np

from kortti.compiling.compiled import Array, taken
from kortti.engine.moves import as_mask, legal_at
from kortti.engine.utility import LEAD_A_CHIP, leads_of
from kortti.engine.views import hands_at, unpack, views_at
from kortti.records.record import GameRecord
from kortti.records.steps import deals_of


class Choices(NamedTuple):
    tables: Array
    """Before each move that had an alternative."""
    moves: Array
    chips: Array
    """What its seat then won above the table's mean, to the deal's end. NaN if it has none."""


def choices_in(record: GameRecord) -> Choices:
    game, tables, moves, chips = record.game, [], [], []
    for _, steps in deals_of(record):
        if steps:
            before = np.array([step.before for step in steps], game.rules.TABLE)
            end, seats = np.array([steps[-1].closing], game.rules.TABLE), before["turn"]
            won = leads_of(end, seats, np.zeros_like(seats)) - leads_of(before, seats)
            chips += (won / LEAD_A_CHIP * (1 if steps[-1].ends_deal else np.nan)).tolist()
            tables += [*before]
            moves += [step.move for step in steps]
    every = np.array(tables, game.rules.TABLE)
    rows = np.flatnonzero(as_mask(legal_at(every), game.num_actions).sum(axis=1) > 1)
    return Choices(taken(every, rows), np.array(moves, np.int64)[rows], np.array(chips)[rows])


def decisions_of(record: GameRecord) -> dict[str, Array]:
    """Arrays with a row for each move that had an alternative. docs/training.md lists them."""
    game, (tables, moves, chips) = record.game, choices_in(record)
    rows, seats = np.arange(len(tables)), tables["turn"].copy()
    seen = unpack(game, views_at(game, tables, rows, seats, True), legal_at(tables, rows))
    shape = (0, record.rules.num_players, 52)
    hands = hands_at(tables, seats) if len(rows) else np.zeros(shape, np.bool_)
    where = {"seat": seats, "deal": tables["deal"].copy()}
    return {**seen, "action": moves, **where, "chips": chips, "hands": hands}
