"""What the general network reads: a layout, the latest events, and its belief head's chances.

Other seats have three *roles*, so that one network serves every player count: the seat on the
left, the one on the right, and all between.
"""

import copy
from collections.abc import Mapping
from functools import cache

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel, taken, words
from kortti.engine.bitsets import count, holds, rank_of, ranks_in, suit_of
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS, TWOS
from kortti.engine.game import Game
from kortti.engine.log import SEAT_BITS, TURN_UP
from kortti.engine.moves import as_mask, first, get, has_any, rest
from kortti.engine.observation import COMMON_VIEW
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.views import without_history
from kortti.networks import hunches, layout_features
from kortti.networks.encoding import Encoder, Reading, by_features
from kortti.networks.hunches import CLOSED, HAND, HUNCH, PLAYERS, UNSEEN, BeliefHead
from kortti.networks.layout_features import describe, describe_card, describe_suit

_ROLES, _LATEST = 3, 6
_OF_A_SUIT, _OF_A_CARD = 2 * _ROLES, 5 * _ROLES + 9
_BALANCING_ROUNDS = 8
# By suit and rank, from 1, and role: the expected cards up to there, and the chance of none above.
_TALLY = np.dtype([(n, "f4", (NUM_SUITS, NUM_RANKS + 3, _ROLES)) for n in ("at", "up_to", "none")])


@compiled
def _tally(view: Array, hunch: Record, tally: Record) -> None:
    players, one = view[PLAYERS], np.float32(1)
    for seat in range(1, players):
        role = 0 if seat == 1 else 2 if seat == players - 1 else 1
        for suit in range(NUM_SUITS):
            for rank in range(NUM_RANKS):
                tally.at[suit, rank + 1, role] += hunch.chances[seat, NUM_RANKS * suit + rank]
    for suit in range(NUM_SUITS):
        for role in range(_ROLES):
            held, none = np.float32(0), one
            for rank in range(1, NUM_RANKS + 1):
                held += tally.at[suit, rank, role]
                tally.up_to[suit, rank, role] = held
                tally.none[suit, NUM_RANKS + 1 - rank, role] = none
                none *= one - min(tally.at[suit, NUM_RANKS + 1 - rank, role], one)
            tally.none[suit, 0, role] = none


@compiled
def _describe_latest(history: Array, players: int, out: Array) -> None:
    """The last few moves: whose each was, and which action, or else that it was a card."""
    for column in range(len(out)):
        out[column] = 0
    end, at, size = 0, 0, len(out) // _LATEST
    while end < len(history) and history[end] >= 0:
        end += 2
    for row in range(end - 2, -1, -2):
        if at < len(out) and history[row] < TURN_UP:
            seat = history[row] & SEAT_BITS
            out[at], out[at + 1] = seat == 0, seat == players - 1
            out[at + 2 + min(max(history[row + 1] - NUM_CARDS + 1, 0), size - 3)] = 1
            at += size


@compiled
def _describe_beliefs(view: Array, tally: Record, card: int, out: Array) -> None:
    suit, rank = suit_of(card), rank_of(card) + 1
    for role in range(_ROLES):
        lower = tally.up_to[suit, rank - 1, role]
        out[5 * role], out[5 * role + 1] = lower * 0.5, tally.none[suit, rank, role]
        out[5 * role + 2] = (tally.up_to[suit, NUM_RANKS, role] - lower) * 0.5
        out[5 * role + 3] = tally.at[suit, rank - 1, role]
        out[5 * role + 4] = tally.at[suit, rank + 1, role]
    at, same_rank = 5 * _ROLES, TWOS << rank - 1
    for number, cards in enumerate((view[HAND], view[UNSEEN])):
        near = ranks_in(cards, suit) << 2 >> rank - 1
        out[at + 3 * number] = count(cards & same_rank) * 0.5
        out[at + 3 * number + 1], out[at + 3 * number + 2] = holds(near, 0), holds(near, 4)
    for role in range(_ROLES):
        out[at + 6 + role] = 0
        for other in range(NUM_SUITS):
            out[at + 6 + role] += tally.at[other, rank, role]


@kernel()
def _encode(
    plans: tuple[Array, ...],
    sizes: tuple[int, int, int],
    head: tuple[Array, ...],
    views: Array,
    raw: Array,
    span: tuple[int, int],
    candidates: Array,
    rows: Array,
    context: Array,
    suits: Array,
    moves: Array,
) -> None:
    """`sizes` are those of the layout's features of the context and a card, and of the latest."""
    position = 0
    for index, row in enumerate(rows):
        view, options, history = views[row], get(candidates, row), raw[row][span[0] : span[1]]
        hunch, tally, legal = blank(HUNCH), blank(_TALLY), get(candidates, row)[0]
        hunches.recall(view, history, hunch)
        hunches.weigh(plans[3], view, head, hunch)
        hunches.to_chances(view, hunch)
        _tally(view, hunch, tally)
        describe(plans[0], view, context[index])
        _describe_latest(history, view[PLAYERS], context[index][sizes[0] : sizes[0] + sizes[2]])
        for suit in range(NUM_SUITS):
            out = suits[NUM_SUITS * index + suit]
            for role in range(_ROLES):
                out[2 * role] = tally.up_to[suit, NUM_RANKS, role] * 0.3
                out[2 * role + 1] = tally.none[suit, 0, role]
            describe_suit(plans[1], view, legal, suit, out[_OF_A_SUIT:])
        while has_any(options):
            move, options, out = first(options), rest(options), moves[position]
            for column in range(len(out)):
                out[column] = 0
            if move < NUM_CARDS:
                describe_card(plans[2], view, legal, move, out)
                _describe_beliefs(view, tally, move, out[sizes[1] :])
            else:
                out[sizes[1] + _OF_A_CARD] = (move - NUM_CARDS) * 0.2
                out[sizes[1] + _OF_A_CARD + 1 + move - NUM_CARDS] = 1
            position += 1


def _belief_plan(game: Game) -> Array:
    plan = [(hunches.IS_LATEST, 0, action) for action in range(NUM_CARDS, game.num_actions)]
    word = 0
    for field in game.layout.fields:
        if field.name == "stage":
            plan += [(hunches.IS_CHOICE, word, stage) for stage in game.stages]
        elif field in COMMON_VIEW or field.name == "padding":
            pass
        elif field.is_by_seat and field.encoding != "cards":
            plan.append((hunches.OF_SEAT, word, field.repeats - 1))
        elif field.names == "a suit" or (field.encoding == "cards" and field.repeats == 1):
            plan.append((hunches.IS_SUIT if field.names else hunches.OF_SUIT, word, 0))
        word += field.repeats
    return np.array(plan, np.int64).reshape(-1, 3)


def _raw(views: Array) -> tuple[Array, tuple[int, int]]:
    """Views as rows of bytes, and where the history lies in those."""
    history, start = views.dtype.fields["history"][:2]  # type: ignore[index]
    return words(views).view(np.int8), (start, start + history.itemsize)


def _histories(views: Array) -> Array:
    return np.ascontiguousarray(views["history"]).reshape(len(views), -1)


class GeneralEncoder(Encoder):
    """It encodes once it is `reading_with` the weights of a belief head.

    A game's own features, those of `extra`, come after all the others in each row.
    """

    _head: BeliefHead

    def __init__(self, game: Game, extra: Encoder | None) -> None:
        plans, (context, suit, card) = layout_features.plans_of(game, is_general=True)
        latest, self.belief_plan = _LATEST * (3 + len(game.actions)), _belief_plan(game)
        self._plans, self._own_sizes = (*plans, self.belief_plan), (context, card, latest)
        sizes = np.array([context + latest, suit + _OF_A_SUIT, card + _OF_A_CARD + 1])
        sizes[2] += len(game.actions)
        self.game, self.name, self._extra = game, extra.name if extra else "general", extra
        self.sizes, self._types = tuple((sizes + (extra.sizes if extra else 0)).tolist()), ()
        self.context_size, self.suit_size, self.move_size = self.sizes
        self.kernel = _encode

    def reading_with(self, weights: Mapping[str, Array]) -> "GeneralEncoder":
        own = copy.copy(self)
        own._head = BeliefHead(weights)
        return own

    def fill(self, views: Array, candidates: Array, rows: Array, *arrays: Array) -> None:
        given = self._plans, self._own_sizes, self._head.with_buffers(), words(views), *_raw(views)
        _encode(*given, candidates, rows, *arrays)
        if self._extra:
            plain = without_history(self.game, taken(views, rows))
            more = self._extra(plain, candidates[rows], np.arange(len(rows)))
            for array, columns in zip(arrays, more[:3], strict=True):
                array[: len(columns), -columns.shape[1] :] = columns

    def card_weights(self, views: Array) -> Array:
        """[view, holder, card]: the log of how likely each is. Holder 0 is no other hand."""
        weights, _ = self._weights_and_known(views)
        return np.where(weights > CLOSED, weights, 0).astype(float)

    def beliefs(self, views: Array) -> Array:
        """[view, seat, card], scaled so that each hand has its size."""
        weights, known = self._weights_and_known(views)
        chances, sure = np.exp(weights), as_mask(known.ravel()).reshape(weights.shape)
        sure[:, 0] = as_mask(views["hand"].copy())
        room = (views["hand_sizes"] - sure.sum(axis=2)).clip(0)
        room[:, 0] = (chances.any(axis=1).sum(axis=1) - room.sum(axis=1)).clip(0)
        for _ in range(_BALANCING_ROUNDS):
            chances /= chances.sum(axis=1, keepdims=True) + 1e-20
            chances *= room[:, :, None] / (chances.sum(axis=2, keepdims=True) + 1e-20)
        chances /= chances.sum(axis=1, keepdims=True) + 1e-20
        chances[:, 0] = 0
        return chances + sure

    def lessons(self, views: Array, hands: Array) -> tuple[Array, Array, Array]:
        """As `write_lessons` has them, from the true hands [view, seat]."""
        size, players = len(views), int(views["players"].max())
        features = hunches.belief_layers(self.belief_plan)["row"][1]
        rows = np.zeros((size, players - 1, NUM_SUITS, features), np.float32)
        priors = np.full((size, players, NUM_CARDS), CLOSED, np.float32)
        truth, given = np.full((size, NUM_CARDS), -1), (words(views), _histories(views), hands)
        hunches.write_lessons(self.belief_plan, *given, rows, priors, truth)
        return rows, priors, truth

    def _weights_and_known(self, views: Array) -> tuple[Array, Array]:
        weights = np.full((len(views), MAX_PLAYERS, NUM_CARDS), CLOSED, np.float32)
        known, head = np.zeros(weights.shape[:2], np.int64), self._head.with_buffers()
        hunches.write_weights(
            self.belief_plan, head, words(views), _histories(views), weights, known
        )
        return weights, known


@cache
def in_general(game: Game) -> Reading:
    return Reading(game, (GeneralEncoder(game, None),), history=True)


@cache
def in_general_with_features(game: Game) -> Reading:
    own = by_features(game)
    encoders = tuple(GeneralEncoder(game, encoder) for encoder in own.encoders)
    return Reading(game, encoders, own.sorter, history=True)
