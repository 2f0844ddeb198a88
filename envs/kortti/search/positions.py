"""From what a seat has seen to tables that agree with it.

A game with a `restore` gives a table from the view alone, which is quick. Any other game, and any
deal with a card laid face down, is replayed from its opening.
"""

from collections.abc import Callable
from functools import cache, cached_property
from types import ModuleType

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled, kernel, recast, taken, words
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.log import EVERYONE, SEAT_BITS
from kortti.engine.moves import Moves, as_mask, get, legal_of
from kortti.engine.observation import is_possible, restore_common
from kortti.engine.options import Rules
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.engine.views import highest_in_history, opening_type, without_history
from kortti.search.places import CLUES
from kortti.search.sampling import sample_deals
from kortti.search.worlds import USUAL_TRIES, Worlds
from kortti.support.errors import KorttiError

_MOST_SKIPPED = 64
_GAVE_UP = "the rules allow too few, and the search for one gave up"
_NOT_WHOLE = "pass the observation on whole, as the env gave it"


@cache
def _settled_kernel(game: Game) -> Callable[[Array, Array], None]:
    search = game.search

    @kernel(game.id)
    def find_settled(views: Array, settled: Array) -> None:
        for row in range(len(views)):
            settled[row] = search.is_settled(views[row])

    return find_settled


def are_settled(game: Game, views: Array) -> Array:
    """Where the game knows that no more chips can move in the deal."""
    settled = np.zeros(len(views), np.bool_)
    _settled_kernel(game)(without_history(game, views), settled)
    return settled


@compiled
def restore_position(
    rules: ModuleType, search: ModuleType, view: Record, legal: Moves, table: Record
) -> bool:
    """Fill in a blank table but for the hidden hands. False if the view is not that of a turn."""
    if not is_possible(view):
        return False
    restore_common(view, table)
    if not search.restore(view, table):
        return False
    table._stock = table.pack
    flow.offer_moves(rules, table)
    return not legal[0] & ~legal_of(table)[0] and not legal[1] & ~legal_of(table)[1]


@cache
def restoring_kernel(game: Game) -> Callable[..., None]:
    rules, search = game.rules, game.search

    @kernel(game.id)
    def restore(views: Array, legal: Array, tables: Array, restored: Array) -> None:
        for row in range(len(views)):
            restored[row] = restore_position(
                rules, search, views[row], get(legal, row), tables[row]
            )

    return restore


def not_a_turn(game: Game) -> KorttiError:
    return KorttiError(f"this observation and mask are not a turn in {game.id}")


def other_history() -> KorttiError:
    return KorttiError("this history is not that of this observation")


def clues_of(game: Game, views: Array) -> Array:
    clues, lower = np.zeros(len(views), CLUES), getattr(game.search, "known_lower_cards", None)
    for name in ("players", "unseen", "hand_sizes", "lacks"):
        clues[name] = views[name]
    if lower:
        clues["unexplained_leads"] = lower(without_history(game, views))
    return clues


def hidden_hands(game: Game, views: Array, streams: Array, samples: int) -> Array:
    """Sets of cards [row, sample, seat]. In the observer's place are the cards set aside."""
    deals = np.empty((len(views), samples, MAX_PLAYERS), np.int64)
    if not sample_deals(clues_of(game, views), streams, deals):
        raise KorttiError("no deal of the unseen cards agrees with this observation")
    return deals


def needs_replay(game: Game, views: Array) -> Array:
    """By view: whether its history tells of cards that the view does not show."""
    if not game.restores or "history" not in (views.dtype.names or ()):
        return np.full(len(views), not game.restores)
    history, played = views["history"], np.bitwise_or.reduce(views["played"], axis=1)
    cards = (history[:, :, 0] >= 0) & (history[:, :, 1] < NUM_CARDS)
    return cards.sum(axis=1) > as_mask(played).sum(axis=1)


def fresh_opening(game: Game, rules: Rules, deal: int) -> tuple[Array, int]:
    """That of a deal counted from 0, if those before it were dealt and none was played; and the
    deal's stage."""
    tables = Tables(game, rules, 1)
    tables.reset(0)
    for _ in range(min(deal, _MOST_SKIPPED, rules.deals_total - 1)):
        tables.engine.deal(tables.array, np.arange(1), tables.script.cards, flow.SAME_EPISODE)
    opening = tables.array["_opening"].copy()
    opening["deal"], opening["hands"], opening["chips"] = deal, 0, 0
    return opening, int(tables.array["stage"][0])


class Position:
    """One turn as its player sees it, or any moment if it has no moves. `views` has one view.

    `rules` serve a game that must be replayed, if the view does not carry the deal's opening.
    """

    def __init__(self, game: Game, views: Array, legal: Array, rules: Rules | None = None) -> None:
        self.game, self.views, self.legal, self._rules = game, views, legal, rules
        self.players, self.has_history = int(views["players"][0]), "history" in views.dtype.names  # type: ignore[operator]
        if self.players not in game.options.seats or not 0 <= views["dealer"][0] < self.players:
            raise not_a_turn(game)
        if game.restores:
            self.table, restored = np.zeros(1, game.rules.TABLE), np.zeros(1, np.bool_)
            """It has no hidden hands."""
            restoring_kernel(game)(without_history(game, views), legal, self.table, restored)
            if not restored[0]:
                raise not_a_turn(game)

    @cached_property
    def history(self) -> Array:
        """Its rows up to the last event."""
        view, history = self.views[0], self.views["history"][0]
        events = history[history[:, 0] >= 0].astype(np.int64)
        cards = events[(events[:, 1] >= 0) & (events[:, 1] < NUM_CARDS)]
        shown = np.zeros(8, np.int64)
        np.bitwise_or.at(shown, cards[:, 0] & SEAT_BITS, 1 << cards[:, 1])
        is_lacking = self.game.restores and (view["played"] & ~shown[:MAX_PLAYERS]).any()
        is_odd = (events < -1) | (events > highest_in_history(self.game))
        is_odd[:, 0] |= (events[:, 0] & SEAT_BITS >= self.players) | (events[:, 0] > SEAT_BITS) & (
            events[:, 1] >= NUM_CARDS
        )
        if is_odd.any() or is_lacking:
            raise other_history()
        return events

    @cached_property
    def found(self) -> Worlds | None:
        """One world that fits, or None where the view alone is to be used."""
        if not needs_replay(self.game, self.views)[0]:
            return None
        told, hand = np.vstack([self.history, (-1, -1)])[None], self.views["hand"]
        seen = Worlds.told_by(self.game, self.opening, self.opening["turn"], told)
        seen.views = words(without_history(self.game, self.views))
        seen.legal = self.legal if self.legal.any() else None
        seen.worlds["hand"] = hand
        seen.worlds["unseen"] &= ~hand
        # A game that is restored may not rewind exactly, and then its view must do.
        tries = USUAL_TRIES // 10 if self.game.restores else USUAL_TRIES
        if (world := seen.some_that_fits(np.random.default_rng(0), tries)) or self.game.restores:
            return world
        raise KorttiError(
            f"no deal of {self.game.id} was found that agrees with this observation and its "
            "history: " + (_GAVE_UP if self.views["_opening"][0, 0] else _NOT_WHOLE)
        )

    @cached_property
    def opening(self) -> Array:
        """With the observer on turn, and with its hand as it was dealt where that is known."""
        game, view = self.game, self.views[0]
        if game.restores:
            opening = recast(self.table, opening_type(game))
            if rewind := getattr(game.search, "rewind", None):
                rewind(opening[0], self.history)
            own = self.history[(self.history[:, 0] == 0) & (self.history[:, 1] < NUM_CARDS), 1]
            size = int(view["hand"]).bit_count() + len(own)
            opening["hands"], opening["hand_size"] = 0, opening["hand_size"][0] or size
        elif (opening := self.views["_opening"].copy().view(opening_type(game))[0])["players"][0]:
            if opening["players"][0] != self.players or not 0 <= opening["turn"][0] < self.players:
                raise other_history()
        else:
            rules = self._rules
            if rules is None or rules.num_players != self.players:
                rules = game.options.from_options({"num_players": self.players})
            deal = max(rules.deals_total - int(view["deals_left"]) - 1, 0)
            opening, _ = fresh_opening(game, rules, deal)
            opening["dealer"], opening["turn"] = view["dealer"], 0
        return opening

    @property
    def seat(self) -> int:
        """The observer's, at the tables that it gives."""
        return 0 if self.game.restores else int(self.opening["turn"][0])

    def evenly(self, samples: int, random: np.random.Generator) -> Array:
        """So many tables, among which all that agree with the position are equally likely."""
        if self.found:
            return self.found.evenly(samples, random).replay(int(random.integers(1 << 63))).tables
        return self.tables(self.even_deals(samples, random), random)

    def even_deals(self, samples: int, random: np.random.Generator) -> Array:
        return hidden_hands(self.game, self.views, random.integers(1 << 63, size=1), samples)[0]

    def tables(self, deals: Array, random: np.random.Generator) -> Array:
        """The restored table with each of some deals [sample, seat], and the moves so far."""
        table = self.table.copy()
        if self.has_history:
            seats, moves = self.history.T
            is_shown = (moves >= NUM_CARDS) | (moves >= 0) & (
                table["all_played"] >> moves % 64 & 1 == 1
            )
            seen_by, table["_events"] = np.where(is_shown, EVERYONE, 1 << seats), len(moves)
            table["_log"][0, : len(moves)] = np.column_stack([seats, moves, seen_by])
        tables = taken(table, np.zeros(len(deals), np.int64))
        tables["hands"][:, 1:] = deals[:, 1:]
        if self.game.has_draws:
            tables["seed"] = random.integers(1 << 63, size=len(deals))
        return tables
