"""What the belief network reads: a row for each card that a hidden hand may hold, a *cell*, and a
row for each pair of a cell and a card that its seat has played.

They come from the common fields and the history, so they serve any game. A *round* is one move
for each seat, which in a game of tricks is the trick. Files of beliefs depend on every feature.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel, record_type
from kortti.engine.bitsets import (
    above,
    below,
    count,
    highest,
    holds,
    lowest,
    only,
    rank_of,
    suit_of,
    whole_suit,
    without_lowest,
)
from kortti.engine.cards import NO_CARD, NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Game
from kortti.engine.log import SEAT_BITS
from kortti.engine.table import MAX_PLAYERS
from kortti.kit.features import feature_type, put_choice, put_tally

T = TypeVar("T")
_STAGES = 6

_CARD = feature_type(
    rank=NUM_RANKS, suit=NUM_SUITS, live_under=1, live_over=1, is_lowest=1, is_highest=1
)
CELL = feature_type(
    card=_CARD,
    stage=_STAGES,
    players=5,
    hand_size=1,
    share=1,
    possible_in_suit=1,
    mine_under=1,
    mine_over=1,
    played_under=1,
    played_over=1,
    from_played_under=3,
    from_played_over=3,
    laid_nearest_under=1,
    laid_nearest_over=1,
)
_MOVE = feature_type(
    card=_CARD,
    stage=_STAGES,
    players=1,
    opens_round=1,
    ends_round=1,
    yet_to_play=1,
    follows_round=1,
    tops_round=1,
    follows_previous=1,
    hand_size=1,
    age=1,
    laid_later_under=2,
    laid_later_over=2,
    laid_later=1,
)
PAIR = feature_type(
    move=_MOVE,
    card=_CARD,
    is_under=1,
    is_over=1,
    live_between=3,
    rank_gap=1,
    follows_round=1,
    tops_round=1,
    follows_previous=1,
    from_played_under=3,
    from_played_over=3,
    laid_later_in_suit=3,
)
CELL_SIZE, PAIR_SIZE = CELL.itemsize // 4, PAIR.itemsize // 4
_SEEN = record_type(
    {"players": 1, "stage": 1, "hand": 1, "unseen": 1}
    | dict.fromkeys(("played", "lacks", "hand_sizes"), MAX_PLAYERS)
)


class BeliefInputs(NamedTuple, Generic[T]):
    cells: T
    pairs: T
    cell_of_pair: T
    places: T
    """Of each cell, in a flat [positions, seats, cards]."""


@compiled
def _describe_card(card: int, live: int, out: Record) -> None:
    put_choice(out.rank, rank_of(card))
    put_choice(out.suit, suit_of(card))
    out.live_under, out.live_over = count(live & below(card)) * 0.2, count(live & above(card)) * 0.2
    out.is_lowest, out.is_highest = not live & below(card), not live & above(card)


@compiled
def _describe_reach(card: int, played: int, out: Record) -> None:
    """How near the card is to a played one of its suit, on each side."""
    if played & below(card):
        put_tally(out.from_played_under, 4 - card + highest(played & below(card)))
    if played & above(card):
        put_tally(out.from_played_over, 4 + card - lowest(played & above(card)))


@compiled
def _describe_cell(seen: Record, seat: int, card: int, played: int, out: Record) -> None:
    possible, own = seen.unseen & ~seen.lacks[seat], seen.played[seat]
    _describe_card(card, seen.unseen | seen.hand, out.card)
    _describe_reach(card, played, out)
    put_choice(out.stage, seen.stage)
    put_choice(out.players, seen.players - 3)
    out.hand_size = seen.hand_sizes[seat] * 0.125
    out.share = seen.hand_sizes[seat] / count(possible)
    out.possible_in_suit = count(possible & whole_suit(suit_of(card))) * 0.2
    out.mine_under = count(seen.hand & below(card)) * 0.3
    out.mine_over = count(seen.hand & above(card)) * 0.3
    out.played_under, out.played_over = (
        count(own & below(card)) * 0.5,
        count(own & above(card)) * 0.5,
    )
    if played & below(card):
        out.laid_nearest_under = holds(own, highest(played & below(card)))
    if played & above(card):
        out.laid_nearest_over = holds(own, lowest(played & above(card)))


@compiled
def _describe_move(seen: Record, move: int, live: int, later: int, out: Record) -> None:
    _describe_card(move, live, out.card)
    put_choice(out.stage, seen.stage)
    out.players = (seen.players - 4) * 0.5
    put_tally(out.laid_later_under, count(later & below(move)))
    put_tally(out.laid_later_over, count(later & above(move)))
    out.laid_later = count(later) * 0.2


@compiled
def _place_in_round(card: int, best: int, previous: int, out: Record) -> None:
    if best != NO_CARD and suit_of(card) == suit_of(best):
        out.follows_round, out.tops_round = 1, card > best
    out.follows_previous = previous != NO_CARD and card == previous + 1


@compiled
def _describe_pair(move: int, card: int, live: int, later: int, out: Record) -> None:
    _describe_card(card, live, out.card)
    out.is_under, out.is_over = holds(below(move), card), holds(above(move), card)
    if suit_of(card) == suit_of(move):
        put_tally(out.live_between, count(live & above(min(card, move)) & below(max(card, move))))
    out.rank_gap = (rank_of(card) - rank_of(move)) * 0.15
    put_tally(out.laid_later_in_suit, count(later & whole_suit(suit_of(card))))


@compiled
def _possible(seen: Record, seat: int) -> int:
    return seen.unseen & ~seen.lacks[seat] if 0 < seat < seen.players else 0


@compiled
def _is_shown(seen: Record, seat: int, move: int) -> bool:
    return seat >= 0 and 0 <= move < NUM_CARDS and holds(seen.played[seat], move)


@kernel()
def _measure(all_seen: Array, histories: Array) -> tuple[int, int]:
    cells = pairs = 0
    for row in range(len(all_seen)):
        for seat in range(MAX_PLAYERS):
            cells += count(_possible(all_seen[row], seat))
        for step in range(histories.shape[1]):
            seat, move = int(np.int64(histories[row, step, 0])), histories[row, step, 1]
            if _is_shown(all_seen[row], seat, int(np.int64(move))):
                pairs += count(_possible(all_seen[row], seat))
    return cells, pairs


@kernel()
def _fill(
    all_seen: Array, histories: Array, cells: Array, pairs: Array, owners: Array, places: Array
) -> None:
    cell = pair = 0
    for row in range(len(all_seen)):
        seen, played = all_seen[row], 0
        for seat in range(MAX_PLAYERS):
            played |= seen.played[seat]
        first_cell = cell
        for seat in range(MAX_PLAYERS):
            cards = _possible(seen, seat)
            while cards:
                card, cards = lowest(cards), without_lowest(cards)
                cells[cell] = blank(CELL)
                _describe_cell(seen, seat, card, played, cells[cell])
                places[cell], cell = (row * MAX_PLAYERS + seat) * NUM_CARDS + card, cell + 1

        live, best, previous = played | seen.hand | seen.unseen, NO_CARD, NO_CARD
        for step in range(histories.shape[1]):
            seat = int(np.int64(histories[row, step, 0]))
            move, turn = int(np.int64(histories[row, step, 1])), step % seen.players
            best = best if turn else NO_CARD
            if not _is_shown(seen, seat, move):
                continue
            later, cards, own = (
                seen.played[seat] & live & ~only(move),
                _possible(seen, seat),
                first_cell,
            )
            for earlier in range(seat):
                own += count(_possible(seen, earlier))
            shared = blank(PAIR)
            _describe_move(seen, move, live, later, shared.move)
            _place_in_round(move, best, previous, shared.move)
            shared.move.opens_round, shared.move.ends_round = turn == 0, turn == seen.players - 1
            shared.move.yet_to_play = (seen.players - 1 - turn) * 0.25
            shared.move.hand_size = (seen.hand_sizes[seat] + count(later)) * 0.125
            shared.move.age = count(played & live) * 0.05
            while cards:
                card, cards = lowest(cards), without_lowest(cards)
                pairs[pair] = shared
                _describe_pair(move, card, live, later, pairs[pair])
                _describe_reach(card, played & ~live, pairs[pair])
                _place_in_round(card, best, previous, pairs[pair])
                owners[pair], pair, own = own, pair + 1, own + 1
            if best == NO_CARD or holds(above(best), move):
                best = move
            live, previous = live & ~only(move), move


def belief_inputs(game: Game, views: Array) -> BeliefInputs[Array]:
    """For views with a history."""
    seen = np.zeros(len(views), _SEEN)
    for name in _SEEN.names or ():
        if name != "stage" or len(game.stages) > 1:
            seen[name] = views[name]
    histories = views["history"].copy()
    if game.has_events:  # It reads only the moves.
        histories[is_event := histories[:, :, 0] > SEAT_BITS] = -1
        order = np.argsort(is_event, axis=1, kind="stable")
        histories = np.take_along_axis(histories, order[:, :, None], axis=1)
    cells, pairs = _measure(seen, histories)
    inputs: BeliefInputs[Array] = BeliefInputs(
        np.empty((cells, CELL_SIZE), np.float32),
        np.empty((pairs, PAIR_SIZE), np.float32),
        np.empty(pairs, np.int64),
        np.empty(cells, np.int64),
    )
    records = inputs.cells.view(CELL).ravel(), inputs.pairs.view(PAIR).ravel()
    _fill(seen, histories, *records, inputs.cell_of_pair, inputs.places)
    return inputs
