"""What the `history` network reads of the order of the moves: a *token* for each.

No token names its suit. Instead each belongs to one of its decision's five *slots*, which are
the four suits and one for the moves that show no card.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel
from kortti.engine.bitsets import above, below, count, rank_of, suit_of
from kortti.engine.cards import NO_CARD, NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.log import SEAT_BITS
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.views import without_history
from kortti.kit.features import feature_type, put_choice
from kortti.networks.encoding import Encoder, Inputs, Padding, Reading

SLOTS = NUM_SUITS + 1
_OTHERS = 12
TOKEN = feature_type(
    seat=MAX_PLAYERS,
    rank=NUM_RANKS,
    other_action=_OTHERS,
    is_first=1,
    age=1,
    freshness=1,
    follows_suit=1,
    beats_previous=1,
    held_over=1,
    held_under=1,
    unseen_over=1,
    unseen_under=1,
)
TOKEN_SIZE = TOKEN.itemsize // 4


@compiled
def _describe(view: Record, card: int, previous: int, out: Record) -> None:
    put_choice(out.rank, rank_of(card))
    if 0 <= previous < NUM_CARDS and suit_of(previous) == suit_of(card):
        out.follows_suit, out.beats_previous = 1, card > previous
    out.held_over = count(view.hand & above(card)) * 0.3
    out.held_under = count(view.hand & below(card)) * 0.3
    out.unseen_over = count(view.unseen & above(card)) * 0.3
    out.unseen_under = count(view.unseen & below(card)) * 0.3


@kernel()
def _measure(views: Array, lengths: Array) -> None:
    for index in range(len(views)):
        history = views[index].history
        while lengths[index] < len(history) and history[lengths[index], 0] >= 0:
            lengths[index] += 1


@kernel()
def _tokenise(views: Array, lengths: Array, tokens: Array, earlier: Array, slots: Array) -> None:
    position = 0
    for index in range(len(views)):
        view, previous = views[index], NO_CARD
        for step in range(lengths[index]):
            tokens[position] = blank(TOKEN)
            out, move, age = (
                tokens[position],
                int(np.int64(view.history[step, 1])),
                lengths[index] - step,
            )
            actor = view.history[step, 0]
            put_choice(out.seat, actor & SEAT_BITS)
            # Further actions, and the kinds of event, are pairs of entries that no move has.
            if move >= NUM_CARDS:
                put_choice(out.other_action, (move - NUM_CARDS) % _OTHERS)
                put_choice(out.rank, (move - NUM_CARDS) // _OTHERS - 1)
            elif actor > SEAT_BITS:
                put_choice(out.other_action, actor // (SEAT_BITS + 1))
            out.is_first, out.age, out.freshness = step == 0, min(age, 100) * 0.03, 1 / age
            slots[position] = SLOTS * index + NUM_SUITS
            if 0 <= move < NUM_CARDS:
                _describe(view, move, previous, out)
                slots[position] = SLOTS * index + suit_of(move)
            earlier[position] = position - (step > 0)
            position, previous = position + 1, move


class HistoryEncoder:
    """Adds `past`: the tokens, each one's predecessor and slot, and each candidate's slot."""

    def __init__(self, base: Encoder) -> None:
        self._base, self.game, self.name = base, base.game, base.name
        self.context_size, self.suit_size = base.context_size, base.suit_size
        self.move_size = base.move_size

    def __call__(
        self, views: Array, candidates: Array, rows: Array, padded: Padding = int
    ) -> Inputs[Array]:
        game, views = self.game, views.take(rows)
        inputs = self._base(
            without_history(game, views), candidates[rows], np.arange(len(rows)), padded
        )
        lengths = np.zeros(len(rows), np.int64)
        _measure(views, lengths)
        total = int(lengths.sum())
        tokens = np.empty((padded(total), TOKEN_SIZE), np.float32)
        tokens[total:] = 0
        earlier = np.zeros(len(tokens), np.int64)
        slots = np.full(len(tokens), SLOTS * len(inputs.context))  # Padding goes to a spare one.
        _tokenise(views, lengths, tokens.view(TOKEN).ravel(), earlier, slots)
        move_slots = SLOTS * inputs.owner
        move_slots[: len(inputs.cells)] += (inputs.cells % game.num_actions // NUM_RANKS).clip(
            max=NUM_SUITS
        )
        return inputs._replace(past=(tokens, earlier, slots, move_slots))


def with_history(base: Callable[[Game], Reading]) -> Callable[[Game], Reading]:
    @cache
    def reading(game: Game) -> Reading:
        encoders = tuple(map(HistoryEncoder, base(game).encoders))
        return Reading(game, encoders, base(game).sorter, history=True)

    return reading
