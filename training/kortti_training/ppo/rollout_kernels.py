"""The compiled parts of a rollout."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from kortti.core import flow
from kortti.core.bitsets import count, lowest, nth, several
from kortti.core.cards import NO_CARD
from kortti.core.compiled import Array, Record, compiled, kernel
from kortti.core.game import Game
from kortti.core.shuffle import deal_hands
from kortti.policies.encoding import by_features

LEARNER = 0
DEAL_OVER = -1
# A table's queue is the learner's expert that it waits for, or this plus the opponent's number.
OPPONENT_QUEUES = 100


class RolloutKernels(NamedTuple):
    deal_again: Callable[..., None]
    play_to_decisions: Callable[..., None]


@compiled
def _lead(table: Record, seat: int) -> float:
    total = 0
    for other in range(table.players):
        total += table.chips[other]
    return table.chips[seat] - total / table.players


@cache
def kernels_for(game: Game) -> RolloutKernels:
    rules, sight, features = game.rules, game.observation, by_features(game).sorter

    @kernel(game.id)
    def deal_again(tables: Array, streams: Array, script: Array) -> None:
        """Give new cards to tables that are at the start of a deal, or of the next episode."""
        for row in range(len(tables)):
            table = tables[row]
            if not table.legal:
                flow.next_episode(rules, table, script)
            deal_hands(table, streams[row])
            table.legal = rules.legal_moves(table)

    @kernel(game.id)
    def play_to_decisions(
        tables: Array,
        rows: Array,
        script: Array,
        seating: Array,
        moves: Array,
        queues: Array,
        views: Array,
        options: Array,
        leads: Array,
    ) -> None:
        """Make the tables' moves, and go on until a seat has a real choice or the deal ends."""
        for row in rows:
            table, move, deal = tables[row], moves[row], tables[row].deal
            while True:
                if move != NO_CARD:
                    flow.advance(rules, table, script, move, flow.SKIP_WITHIN_DEAL)
                if table.deal != deal or not table.legal:
                    queues[row] = DEAL_OVER
                    break
                view, player = views[row], seating[row, table.turn]
                sight.observe(table, table.turn, view)
                if player == LEARNER and several(table.legal):
                    options[row] = features.candidates(view, table.legal)
                    queues[row] = features.expert_for(view)
                else:
                    options[row] = table.legal
                    queues[row] = OPPONENT_QUEUES + player
                if several(options[row]):
                    leads[row] = _lead(table, table.turn)
                    break
                move = lowest(options[row])

    return RolloutKernels(deal_again, play_to_decisions)


@kernel()
def sample_moves(
    candidates: Array,
    rows: Array,
    logits: Array,
    fractions: Array,
    moves: Array,
    choices: Array,
    log_probabilities: Array,
) -> None:
    """Draw from the softmax of each row's logits. A choice is a move's place among them."""
    start = 0
    for index, row in enumerate(rows):
        own = logits[start : start + count(candidates[row])]
        start += len(own)
        top, total = own[0], 0.0
        for logit in own:
            top = max(top, logit)
        for logit in own:
            total += math.exp(logit - top)
        choice, left = 0, fractions[index] * total - math.exp(own[0] - top)
        while left > 0 and choice + 1 < len(own):
            choice += 1
            left -= math.exp(own[choice] - top)
        moves[row], choices[index] = nth(candidates[row], choice), choice
        log_probabilities[index] = own[choice] - top - math.log(total)
