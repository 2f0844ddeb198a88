"""From a table to the scene that one seat, or an onlooker of all hands, can see."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from kortti.compiling.compiled import Record
from kortti.engine.cards import NUM_RANKS, members
from kortti.engine.game import Game
from kortti.engine.moves import legal_ids
from kortti.engine.options import Rules, deal_in_words, whole_number
from kortti.engine.scene import Hand, Middle, Rows, Scene, Seat
from kortti.engine.table import NOBODY
from kortti.render.plain import plain_middle
from kortti.support.errors import KorttiError


def checked_seat(seat: object, rules: Rules, name: str = "seat") -> int | None:
    return None if seat is None else whole_number(name, seat, 0, rules.num_players - 1)


def scene_of(
    game: Game,
    rules: Rules,
    table: Record,
    viewer: int | None = None,
    previous: Record | None = None,
    names: Sequence[str] | None = None,
) -> Scene:
    viewer = checked_seat(viewer, rules)
    names = names or [f"player_{seat}" for seat in range(rules.num_players)]
    latest = _latest_card(table, previous)
    if game.scene:
        middle = game.scene.middle(rules, table, latest, previous)
    else:
        middle = plain_middle(game, table, latest, previous, viewer or 0, names)
    undealt = int(table["pack"] & ~table["all_played"]) & ~sum(table["hands"].tolist())
    undealt *= not game.has_events  # They are a stock then, or lie where the scene has them.
    if not table["_in_play"]:
        status = "The game is over"
    elif table["deal_over"]:
        status = "The deal is over"
    else:
        status = f"{names[table['turn']]} {middle.task}"
    title = game.title
    if rules.deals_total > 1:
        title += f", {deal_in_words(rules, table['deal'])}"
    return Scene(
        title=title,
        seats=[_seat(game, table, seat, name, viewer, middle) for seat, name in enumerate(names)],
        viewer=viewer,
        middle=middle,
        set_aside=members(undealt) if viewer is None else [],
        status=status,
    )


def public_scene(
    game: Game, rules: Rules, table: Record, previous: Record | None, names: Sequence[str]
) -> Scene:
    """What someone without a seat sees."""
    scene = scene_of(game, rules, table, 0, previous, names)
    # A plain middle puts one seat's observation into words, and that may be private.
    middle = scene.middle if game.scene else replace(scene.middle, notes={}, facts=[])
    seats = [_seat(game, table, seat, name, NOBODY, middle) for seat, name in enumerate(names)]
    return replace(scene, seats=seats, viewer=NOBODY, middle=middle)


def _latest_card(table: Record, previous: Record | None) -> int | None:
    if previous is None or previous["deal"] != table["deal"]:
        return None
    new_cards = members(table["all_played"] ^ previous["all_played"])
    return new_cards[0] if len(new_cards) == 1 else None


def _as_on_the_table(hand: list[int], middle: Middle) -> list[int]:
    """Where the rows begin with the ace, so do the suits of a hand."""
    ranks = middle.cards.ranks if isinstance(middle.cards, Rows) else ()
    place = {rank: index for index, rank in enumerate(ranks)}
    return sorted(hand, key=lambda card: (card // NUM_RANKS, place.get(card % NUM_RANKS, card)))


def _seat(
    game: Game, table: Record, seat: int, name: str, viewer: int | None, middle: Middle
) -> Seat:
    hand = members(table["hands"][seat])
    shown = viewer in (None, seat)
    on_turn = bool(seat == table["turn"] and not table["deal_over"])
    if table["deal_over"] and game.has_events and viewer not in (None, NOBODY):
        shown |= bool(hand) and hand == members(table["_known"][viewer, seat])  # A showdown.
    own = game.scene.hand(table, seat) if shown and hasattr(game.scene, "hand") else Hand()
    is_partner = viewer not in (None, NOBODY, seat) and table["_team"][seat] >> viewer & 1
    roles = ["dealer" * bool(seat == table["dealer"]), "partner" * bool(is_partner)]
    notes = [*roles, middle.notes.get(seat), own.note]
    if own.groups and sorted(chain(*own.groups)) != hand:
        raise KorttiError(f"the groups of a hand of {game.id} must have each of its cards once")
    return Seat(
        name=name,
        chips=int(table["chips"][seat]),
        cards_held=len(hand),
        cards=([*chain(*own.groups)] or _as_on_the_table(hand, middle)) if shown else None,
        legal=legal_ids(table) if shown and on_turn else [],
        on_turn=on_turn,
        notes=[note for note in notes if note],
        groups=[len(group) for group in own.groups if group],
    )
