"""The one way from a view back to a table: what the view shows, and hands that agree with it."""

from collections.abc import Callable
from functools import cache, cached_property
from types import ModuleType

import numpy as np

from kortti.compiling.compiled import Array, Record, compiled, kernel
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game, completed
from kortti.engine.history import FACE_DOWN, rules_for, widened, without_history
from kortti.engine.observation import is_possible, restore_common
from kortti.engine.table import MAX_PLAYERS
from kortti.search.places import ASIDE, CLUES
from kortti.search.sampling import sample_deals
from kortti.support.errors import KorttiError


@compiled
def _never(view: Record) -> bool:
    return False


@cache
def search_part(game: Game) -> ModuleType:
    part = game.require("search", "search")
    return completed(part, is_settled=_never, known_lower_cards=lambda views: 0, rewind=None)


def is_settled_in(game: Game) -> Callable[[Record], bool]:
    return getattr(game.search, "is_settled", _never)


@cache
def _settled_kernel(game: Game) -> Callable[[Array, Array], None]:
    search = search_part(game)

    @kernel(game.id)
    def find_settled(views: Array, settled: Array) -> None:
        for row in range(len(views)):
            settled[row] = search.is_settled(views[row])

    return find_settled


def are_settled(game: Game, views: Array) -> Array:
    """Where the game knows that no more chips can move in the deal."""
    settled = np.zeros(len(views), np.bool_)
    if hasattr(game.search, "is_settled"):
        _settled_kernel(game)(without_history(game, views), settled)
    return settled


@compiled
def restore_position(
    rules: ModuleType, search: ModuleType, view: Record, legal: int, table: Record
) -> bool:
    """Fill in a blank table but for the hidden hands. False if the view is not that of a turn."""
    if not is_possible(view):
        return False
    restore_common(view, table)
    if not search.restore(view, table):
        return False
    table.legal = rules.legal_moves(table)
    return not legal & ~table.legal


def not_a_turn(game: Game) -> KorttiError:
    return KorttiError(f"this observation and mask are not a turn in {game.id}")


def clues_of(game: Game, views: Array) -> Array:
    clues = np.empty(len(views), CLUES)
    for name in ("players", "unseen", "hand_sizes", "lacks"):
        clues[name] = views[name]
    plain = without_history(game, views)
    clues["unexplained_leads"] = search_part(game).known_lower_cards(plain) if game.search else 0
    return clues


def hidden_hands(game: Game, views: Array, streams: Array, samples: int) -> Array:
    """Sets of cards [row, sample, seat]. In the observer's place are the cards set aside."""
    deals = np.empty((len(views), samples, MAX_PLAYERS), np.int64)
    if not sample_deals(clues_of(game, views), streams, deals):
        raise KorttiError("no deal of the unseen cards agrees with this observation")
    return deals


@cache
def _restoring_kernel(game: Game) -> Callable[..., bool]:
    rules, search = game.rules, search_part(game)

    @kernel(game.id)
    def restore(views: Array, legal: int, tables: Array) -> bool:
        return restore_position(rules, search, views[0], legal, tables[0])

    return restore


def other_history() -> KorttiError:
    return KorttiError("this history is not that of this observation")


class Position:
    """One turn as its player sees it. `views` has one view, with or without a history."""

    def __init__(self, game: Game, views: Array, legal: int) -> None:
        self.game, self.views, self.legal = game, views, int(legal)
        self.table = np.zeros(1, game.rules.TABLE)
        """It has no hidden hands."""
        if views["players"][0] not in game.options.seats or not _restoring_kernel(game)(
            without_history(game, views), self.legal, self.table
        ):
            raise not_a_turn(game)

    @cached_property
    def moves(self) -> Array:
        """Rows of (seat, action), for a view with a history."""
        history, view = self.views["history"][0], self.views[0]
        moves = history[history[:, 0] >= 0].astype(np.int64)
        shown = np.zeros(MAX_PLAYERS, np.int64)
        seats, cards = moves[(moves[:, 1] >= 0) & (moves[:, 1] < NUM_CARDS)].T
        np.bitwise_or.at(shown, seats, 1 << cards)
        if (moves[:, 0] >= view["players"]).any() or (view["played"] & ~shown).any():
            raise other_history()
        return moves

    @property
    def can_be_replayed(self) -> bool:
        """Whether the history's cards are just those played face up, once each."""
        cards = self.moves[self.moves[:, 1] < NUM_CARDS, 1]
        return sorted(cards.tolist()) == members(self.table["all_played"][0])

    def even_deals(self, samples: int, random: np.random.Generator) -> Array:
        return hidden_hands(self.game, self.views, random.integers(1 << 63, size=1), samples)[0]

    def tables(self, deals: Array, history: bool, random: np.random.Generator) -> Array:
        """A table for each of some deals [sample, seat]."""
        tables = widened(self.table, rules_for(self.game, history).TABLE).repeat(len(deals))
        tables["hands"][:, 1:] = deals[:, 1:]
        if history:
            self._continue_history(tables, deals[:, ASIDE], random)
        return tables

    def _continue_history(self, tables: Array, aside: Array, random: np.random.Generator) -> None:
        """Note the moves so far. What others laid face down is drawn from the cards set aside."""
        seats, moves = self.moves.T
        is_card = (moves >= 0) & (moves < NUM_CARDS)
        is_face_down = is_card & (tables["all_played"][0] >> moves * is_card & 1 == 0)
        tables["moves_made"] = len(moves)
        tables["log"][:, : len(moves)] = np.stack([seats, moves + FACE_DOWN * is_face_down], axis=1)
        if len(unknown := np.flatnonzero(moves < 0)):
            known = set(moves.tolist())
            for log, cards in zip(tables["log"], aside, strict=True):
                drawn = random.permutation([card for card in members(cards) if card not in known])
                log[unknown, 1] = FACE_DOWN + np.resize(drawn, len(unknown))
