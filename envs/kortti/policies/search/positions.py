"""The one way from a view back to a table: what the view shows, and hands that agree with it."""

from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np

from kortti.core.compiled import Array, Record, compiled, kernel
from kortti.core.errors import KorttiError
from kortti.core.game import Game, completed
from kortti.core.history import without_history
from kortti.core.observation import is_possible, restore_common
from kortti.core.table import MAX_PLAYERS
from kortti.policies.search.places import CLUES
from kortti.policies.search.sampling import sample_deals


@compiled
def _never(view: Record) -> bool:
    return False


@cache
def search_part(game: Game) -> ModuleType:
    part = game.require("search", "search")
    return completed(part, is_settled=_never, known_lower_cards=lambda views: 0)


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


def hidden_hands(game: Game, views: Array, streams: Array, samples: int) -> Array:
    """Sets of cards [row, sample, seat]. In the observer's place are the cards set aside."""
    clues = np.empty(len(views), CLUES)
    for name in ("players", "unseen", "hand_sizes", "lacks"):
        clues[name] = views[name]
    clues["unexplained_leads"] = search_part(game).known_lower_cards(views) if game.search else 0
    deals = np.empty((len(views), samples, MAX_PLAYERS), np.int64)
    if not sample_deals(clues, streams, deals):
        raise KorttiError("no deal of the unseen cards agrees with this observation")
    return deals
