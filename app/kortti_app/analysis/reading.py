"""Finding hidden hands under which the rules play some moves, without knowing the rules.

Hands dealt at random seldom fit a long story, so the rules are first asked what each seat can
still hold. They are given short hands: the cards that a seat has played, and one spare card that
keeps it in the deal. Once some spares fit, each unseen card is added to each hand in turn. Full
hands are then drawn from the cards that did no harm, and count only if the rules play them too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, members
from kortti.engine.table import MAX_PLAYERS
from kortti.search.places import CLUES
from kortti.search.replay import COSTLY, FREE_OF_COST
from kortti.search.sampling import sample_deals
from kortti_app.analysis.opening import Opening

_DEALS = 32
_EITHER = 0  # A move may have cost its player chips or not.
_FIRST_TRIES, _TRIES = 8, 512


def _spare_orders() -> Array:
    """Orders [try, seat, card] in which to pick spares. Half are the same for all seats, which
    finds a row of hands that hold just one suit."""
    orders = np.random.default_rng(0).random((_TRIES, MAX_PLAYERS, NUM_CARDS)).argsort(axis=2)
    orders[::2] = orders[::2, :1]
    return np.int64(1) << orders


_ORDERS = _spare_orders()


def _first_of(open_to: Array, orders: Array) -> Array:
    cards = orders & open_to[:, None]
    return np.take_along_axis(cards, (cards != 0).argmax(axis=2)[..., None], axis=2)[..., 0]


@dataclass(frozen=True, eq=False)
class Reading:
    """One account of who made each move, with deals that bear it out."""

    opening: Opening
    steps: Array
    """Rows of (seat, move, cost)."""
    shown: Array
    """By seat: the cards that it is known to have been dealt."""
    open_to: Array
    """[moves made, seat]: the other cards that a hidden seat could hold at that point."""
    deals: Array
    """[n, seat]: hands as dealt."""

    @classmethod
    def at_start(cls, opening: Opening, hand: int) -> Self:
        shown, open_to = np.zeros(MAX_PLAYERS, np.int64), np.zeros((1, MAX_PLAYERS), np.int64)
        shown[0], open_to[0, 1 : opening.rules.num_players] = hand, opening.rules.pack & ~hand
        blank = cls(opening, np.zeros((0, 3), np.int64), shown, open_to, open_to[:0])
        return replace(blank, deals=blank._full_deals())

    awaited: ClassVar[str] = ""

    @property
    def hand(self) -> int:
        return int(self.shown[0])

    @property
    def seats(self) -> tuple[int, ...]:
        return tuple(self.steps[:, 0].tolist())

    @cached_property
    def unseen(self) -> int:
        return self.opening.rules.pack & ~int(np.bitwise_or.reduce(self.shown))

    def cards_left(self, seat: int) -> int:
        """The cards that a seat might hold now."""
        if seat:
            return int(self.open_to[-1, seat]) if self._room[seat] else 0
        return int(self.shown[0]) & ~sum(1 << move for move in set(self.steps[:, 1].tolist()))

    def then(
        self, seat: int, move: int, is_false_lead: bool = False, hard: bool = False
    ) -> Self | None:
        """With one more move, or None if no hands allow it."""
        if hard:  # It has looked as hard as it can.
            return None
        card = 1 << move if move < NUM_CARDS else 0
        if card & ~self.cards_left(seat):
            return None
        shown = self.shown.copy()
        shown[seat] |= card
        steps = np.vstack([self.steps, (seat, move, COSTLY if is_false_lead else _EITHER)])
        open_to = np.vstack([self.open_to, self.open_to[-1] & ~card])
        return replace(self, steps=steps, shown=shown, open_to=open_to)._borne_out(self)

    def moves_of(self, seat: int) -> list[int]:
        """All that a seat might play next."""
        moves = [*members(self.cards_left(seat)), *range(NUM_CARDS, self.opening.game.num_actions)]
        return [move for move in moves if self.then(seat, move)]

    def tables(self, my_move: int | None) -> tuple[Array, Array]:
        """Tables that bear the story out, and one a move earlier. `my_move` is one that is next."""
        deals = ((my_move is not None and self.then(0, my_move)) or self)._plainest().deals
        replay = self.opening.replay
        return replay(deals, self.steps).tables, replay(deals[:1], self.steps[:-1]).tables

    def _plainest(self) -> Self:
        """No lead counts as false unless it was marked so, or the other moves prove it."""
        reading = self
        if not has_false_leads(self.opening):
            return reading
        for index in np.flatnonzero(self.steps[:, 2] == _EITHER):
            steps = reading.steps.copy()
            steps[index, 2] = FREE_OF_COST
            trial = replace(reading, steps=steps)
            if self.opening.replay(reading.deals, steps).fit.all():
                reading = trial
            else:
                reading = trial._borne_out(reading) or reading
        return reading

    @cached_property
    def _room(self) -> Array:
        """By seat: the number of its cards that are hidden."""
        rules, room = self.opening.rules, np.zeros(MAX_PLAYERS, np.int64)
        for seat in range(1, rules.num_players):
            room[seat] = self.opening.hand_size - int(self.shown[seat]).bit_count()
        return room

    def _spares(self) -> Iterator[Array]:
        """[try, seat]: a card that the seat could hold. A few tries mostly do."""
        yield _first_of(self.open_to[-1], _ORDERS[:_FIRST_TRIES])
        yield self._more_spares

    @cached_property
    def _more_spares(self) -> Array:
        return _first_of(self.open_to[-1], _ORDERS[_FIRST_TRIES:])

    def _borne_out(self, earlier: "Reading") -> Self | None:
        steps, open_to = self.steps.copy(), self.open_to.copy()
        steps[steps[:, 2] == COSTLY, 2] = _EITHER  # Short hands need not have the lower card.
        for spares in earlier._spares():
            spares = spares * (self._room > 0)
            tries = self.shown | spares[~(spares & ~self.unseen).any(axis=1)]
            if len(fitting := tries[self.opening.replay(tries, steps).fit]):
                open_to[-1] = self._harmless(fitting[0], steps)
                break
        narrowed = replace(self, open_to=open_to)
        return replace(narrowed, deals=deals) if len(deals := narrowed._full_deals()) else None

    def _harmless(self, short: Array, steps: Array) -> Array:
        """By seat: the cards that can be added to its short hand."""
        seats, cards = np.nonzero(self.open_to[-1, :, None] >> np.arange(NUM_CARDS) & 1)
        added = np.zeros((len(seats), MAX_PLAYERS), np.int64)
        added[np.arange(len(seats)), seats] = np.int64(1) << cards
        return added[self.opening.replay(short | added, steps).fit].sum(axis=0)

    def _full_deals(self) -> Array:
        clues, deals = np.zeros(1, CLUES), np.empty((1, _DEALS, MAX_PLAYERS), np.int64)
        clues["players"], clues["unseen"] = self.opening.rules.num_players, self.unseen
        clues["hand_sizes"], clues["lacks"] = self._room, self.unseen & ~self.open_to[-1]
        for index in np.flatnonzero((self.steps[:, 2] == COSTLY) & (self.steps[:, 0] != 0)):
            (seat, lead, _), *later = self.steps[index:].tolist()
            lower = range(lead - lead % NUM_RANKS, lead)
            if not any(who == seat and move in lower for who, move, _ in later):
                clues["unexplained_leads"][0, seat] |= 1 << lead
        if not sample_deals(clues, np.zeros(1, np.int64), deals):
            return deals[0, :0]
        deals[0, :, 0] = 0  # The sampler puts the cards set aside there.
        hands = deals[0] | self.shown
        return hands[self.opening.replay(hands, self.steps).fit]


def has_false_leads(opening: Opening) -> bool:
    return hasattr(opening.game.search, "known_lower_cards")
