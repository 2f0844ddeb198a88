"""Looking for leaks: what a seat is shown must not change with what it has not seen."""

from collections.abc import Iterator

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.log import DRAW, SEAT_BITS, UNSEEN, VALUE
from kortti.engine.moves import as_mask
from kortti.engine.observation import COMMON_VIEW
from kortti.engine.views import views_at
from kortti.search.replay import ANY_MOVE, HIDDEN
from kortti.search.worlds import Worlds

_STEPS = 6


def swapped(tables: Array, seat: int, random: np.random.Generator) -> Array:
    """The same positions, with the cards that a seat has not seen dealt again."""
    others, seen = tables.copy(), tables["_seen"][:, seat % tables["_seen"].shape[1]]
    unseen = tables["pack"] & ~tables["all_played"] & ~tables["hands"][:, seat] & ~seen
    shuffled = np.argsort(random.random((len(tables), NUM_CARDS)) + ~as_mask(unseen), axis=1)
    dealt, place = np.zeros((len(tables), 1), np.int64), np.arange(NUM_CARDS)

    def dealt_again(cards: Array) -> Array:
        nonlocal dealt
        start, dealt = dealt, dealt + as_mask(cards & unseen).sum(axis=1, keepdims=True)
        return cards & ~unseen | (((start <= place) & (place < dealt)) << shuffled).sum(axis=1)

    for other in {*range(tables["players"][0])} - {seat}:
        others["hands"][:, other] = dealt_again(tables["hands"][:, other])
    others["_stock"], others["_held"] = dealt_again(_loose(tables)), 0
    return others


def leaks(
    game: Game, tables: Array, seat: int, random: np.random.Generator
) -> Iterator[tuple[Array, str]]:
    """Replays other worlds with the same history. Gives the positions with each kind of fault."""
    rows, seats = np.arange(len(tables)), np.full(len(tables), seat)
    true, real = Worlds.at(game, tables, seats), views_at(game, tables, rows, seats, False)
    own_fields = [field for field in game.layout.fields if field not in COMMON_VIEW]

    # A game may tell of the hands, as a lead does, but a card of the stock must not depend on them.
    worlds = true.take(rows)
    worlds.worlds["unseen"] &= ~_cards_in(true.draws)
    for _ in range(_STEPS):
        worlds.step(random, shuffle=3)
    others = worlds.replay().tables
    views = views_at(game, others, rows, seats, False)
    for field in (f for f in own_fields if f.encoding == "cards" or f.names == "a card"):
        a, b = (_as_sets(each[field.name], field.encoding != "cards") for each in (real, views))
        yield (
            (a & ~b & _loose(tables) != 0) & (b & ~a & _loose(others) != 0),
            (
                f"view.{field.name} shows a card that the hidden hands decide, which gives them "
                "away: draw it with kit.turn_up"
            ),
        )

    if game.has_events:
        worlds = _with_other_secrets(true, tables, random)
        replay, is_alike = worlds.replay(), worlds.find(random, tries=1)
        views = views_at(game, replay.tables, rows, seats, False)
        is_alike &= views["hand"] == real["hand"]  # A game may pass a card without the kit.
        is_alike &= replay.tables["turn"] == tables["turn"]  # Everyone sees whose turn it is.
        for field in (field for field in game.layout.fields if field.name != "lacks"):
            differ = (views[field.name] != real[field.name]).reshape(len(rows), -1).any(axis=1)
            yield (
                differ & is_alike & (tables["_in_play"] != 0),
                (
                    f"view.{field.name} leaks a hidden draw or move: it changes when that does. If "
                    "everyone is meant to see it, use kit.show_card or kit.reveal_secrets"
                ),
            )


def _with_other_secrets(true: Worlds, tables: Array, random: np.random.Generator) -> Worlds:
    """Each with another card for the last draw that was hidden, or another last hidden move."""
    worlds, stocks = true.take(np.arange(len(true))), tables["_stock"] & _loose(tables)
    for row, told in enumerate(true.told):
        drawn = np.flatnonzero((told[:, 0] & ~SEAT_BITS == DRAW) & (told[:, 1] == UNSEEN))
        hidden = np.flatnonzero((true.movers[row] >= 0) & (true.movers[row] & HIDDEN != 0))
        if len(drawn) and stocks[row] and (not len(hidden) or random.integers(2)):
            index = np.flatnonzero(true.draws[row] == tables["_log"][row, drawn[-1], VALUE])[-1]
            worlds.draws[row, index] = random.choice(np.flatnonzero(as_mask(stocks[row : row + 1])))
        elif len(hidden):
            worlds.moves[row, hidden[-1]] = ANY_MOVE - 1 - true.moves[row, hidden[-1]]
    return worlds


def _cards_in(cards: Array) -> Array:
    return np.bitwise_or.reduce((cards >= 0) << cards.clip(0), axis=1)


def _as_sets(values: Array, are_ids: bool) -> Array:
    values = values.reshape(len(values), -1)
    return _cards_in(values) if are_ids else np.bitwise_or.reduce(values, axis=1)


def _loose(tables: Array) -> Array:
    return tables["_stock"] & ~tables["all_played"] & ~np.bitwise_or.reduce(tables["hands"], axis=1)
