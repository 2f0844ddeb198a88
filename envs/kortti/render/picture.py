"""A scene as a picture of a card table, with the viewer (or seat 0) at the bottom."""

from functools import cache
from textwrap import wrap
from typing import NamedTuple

from PIL import Image, ImageDraw

from kortti.engine.cards import NUM_RANKS, NUM_SUITS, PASS
from kortti.engine.scene import Piles, Rows, Scene, Seat, Stakes, Trick
from kortti.render import sprites
from kortti.render.sprites import GOLD, LARGE, PAPER, SMALL, CardSize, Colour, lettering, plate
from kortti.text.words import rank_label, signed

WIDTH, HEIGHT = 1024, 672  # Video encoders want multiples of 16.
_MIDDLE_X, _MIDDLE_Y = WIDTH // 2, 334

_ROOM: Colour = (24, 28, 33)
_WOOD: Colour = (104, 66, 40)
_FELT: Colour = (26, 108, 72)
_DARK_FELT: Colour = (20, 92, 61)
_PLATE: Colour = (13, 54, 38)
_PALE: Colour = (160, 204, 180)
_GAIN: Colour = (150, 235, 160)
_LOSS: Colour = (255, 165, 150)


class _Place(NamedTuple):
    """Where a seat's hand lies, and its card in a trick (measured from the middle)."""

    x: int
    y: int
    room: int
    trick_x: int
    trick_y: int

    def opposite(self) -> "_Place":
        return self._replace(x=WIDTH - self.x, trick_x=-self.trick_x)


_BOTTOM = _Place(_MIDDLE_X, 548, 620, 0, 84)
_TOP = _Place(_MIDDLE_X, 138, 320, 0, -84)
_TOP_LEFT = _Place(364, 138, 250, -50, -84)
_FAR_TOP_LEFT = _Place(280, 138, 400, -84, -50)
_LEFT = _Place(154, 350, 244, -140, 8)
_HIGH_LEFT = _Place(154, 272, 244, -146, -52)
_LOW_LEFT = _Place(154, 428, 244, -124, 62)

# Clockwise from the bottom, by player count.
_PLACES = {
    len(places) + 1: (_BOTTOM, *places)
    for left, top in (
        ([], [_TOP]),
        ([_FAR_TOP_LEFT], []),
        ([_LEFT], [_TOP]),
        ([_LEFT, _TOP_LEFT], []),
        ([_LOW_LEFT, _HIGH_LEFT], [_TOP]),
        ([_LOW_LEFT, _HIGH_LEFT, _TOP_LEFT], []),
    )
    for places in [[*left, *top, *(place.opposite() for place in reversed(left))]]
}


def draw_scene(scene: Scene) -> Image.Image:
    image = _empty_table().copy()
    players = len(scene.seats)
    places = [_PLACES[players][(seat - (scene.viewer or 0)) % players] for seat in range(players)]
    _draw_captions(image, scene)
    for seat, place in zip(scene.seats, places, strict=True):
        _draw_seat(image, seat, place)
    match scene.middle.cards:
        case Trick() as trick:
            _draw_trick(image, trick, places)
        case Rows() as rows:
            _draw_rows(image, rows, sprites.TILE, _MIDDLE_Y)
        case Stakes() as stakes:
            _draw_stakes(image, stakes)
        case Piles() as piles:
            _draw_piles(image, piles)
    pot, facts = scene.middle.pot, scene.middle.facts
    if facts:  # They take the pot's corner.
        _draw_facts(image, facts if pot is None else [*facts, f"Pot: {pot}"])
    elif pot is not None:
        _draw_pot(image, pot)
    if scene.set_aside:
        _put(image, lettering("Set aside", 14, _PALE), 902, 600)
        _draw_fan(image, [sprites.card_face(c, SMALL) for c in scene.set_aside], 902, 558, 146)
    return image


def in_gif_colours(image: Image.Image) -> Image.Image:
    """One palette for all frames, so that a GIF stores only what changes between them."""
    return image.quantize(palette=_palette(), dither=Image.Dither.NONE)


@cache
def _palette() -> Image.Image:
    on_paper = (sprites.BLACK, sprites.RED, sprites.BACK, _FELT)
    blends = [
        *((ink, paper) for ink in on_paper for paper in (PAPER, sprites.DIM_PAPER)),
        *((ink, _PLATE) for ink in (PAPER, GOLD, _PALE, _GAIN, _LOSS, sprites.RED)),
        *((ink, _FELT) for ink in (GOLD, _PALE, _DARK_FELT, _PLATE)),
        *((ink, _ROOM) for ink in (PAPER, GOLD, _WOOD)),
        (sprites.BACK, sprites.BACK_PATTERN),
    ]
    colours = dict.fromkeys(
        tuple(a + (b - a) * step // 5 for a, b in zip(ink, ground, strict=True))
        for ink, ground in blends
        for step in range(6)
    )
    image = Image.new("P", (1, 1))
    image.putpalette([channel for colour in colours for channel in colour])
    return image


def _put(image: Image.Image, sprite: Image.Image, x: float, y: float, align: float = 0.5) -> None:
    """Centre a sprite on a point. An `align` of 0 or 1 puts its left or right edge there."""
    image.paste(sprite, (int(x - align * sprite.width), int(y - sprite.height / 2)), sprite)


@cache
def _empty_table() -> Image.Image:
    # Flat colours: a gradient would band in a GIF, and make it several times larger.
    image = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), _ROOM)
    draw = ImageDraw.Draw(image)
    for inset, colour in ((0, _WOOD), (20, _PLATE), (26, _FELT)):
        box = (16 + inset, 92 + inset, image.width - 16 - inset, image.height - 16 - inset)
        draw.rounded_rectangle(box, 130 - inset, colour)
    return image.reduce(2)


def _draw_captions(image: Image.Image, scene: Scene) -> None:
    _put(image, lettering(scene.title, 20, PAPER), 24, 24, align=0)
    _put(image, lettering(scene.middle.goal, 20, GOLD), WIDTH - 24, 24, align=1)
    _put(image, lettering(scene.status, 15, _PALE), _MIDDLE_X, 481)


def _draw_facts(image: Image.Image, facts: list[str]) -> None:
    lines = [line for fact in facts for line in wrap(fact, 22, subsequent_indent="  ")]
    for row, line in enumerate(reversed(lines)):
        _put(image, lettering(line, 15, PAPER), 46, 618 - 19 * row, align=0)


def _draw_pot(image: Image.Image, chips: int) -> None:
    _draw_chips(image, chips, 112, 558)
    _put(image, lettering(f"Pot {chips}", 20, PAPER), 112, 598)


def _draw_chips(image: Image.Image, chips: int, x: int, y: int) -> None:
    """A pile that grows with the logarithm of its worth."""
    pile = min(chips.bit_length(), 7)
    for level in range(pile):
        _put(image, sprites.chip(30), x, y + 10 - 4 * level)


def _draw_seat(image: Image.Image, seat: Seat, place: _Place) -> None:
    size = LARGE if place is _BOTTOM else SMALL
    if seat.cards is None:
        faces = [sprites.card_back(size)] * seat.cards_held
    else:
        has_cards_to_play = not {*seat.legal}.isdisjoint(seat.cards) or seat.legal == [PASS]
        barred = [has_cards_to_play and card not in seat.legal for card in seat.cards]
        papers = [sprites.DIM_PAPER if is_barred else PAPER for is_barred in barred]
        faces = [sprites.card_face(c, size, p) for c, p in zip(seat.cards, papers, strict=True)]
    _draw_fan(image, faces, place.x, place.y, place.room)
    _draw_name(image, seat, place.x, place.y + (71 if place is _BOTTOM else -49))


def _draw_fan(image: Image.Image, faces: list[Image.Image], x: int, y: int, room: int) -> None:
    if not faces:
        return
    gaps, width = len(faces) - 1, faces[0].width
    step = min(int(width * 0.47), (room - width) // max(gaps, 1))
    for index, face in enumerate(faces):
        _put(image, face, x - gaps * step // 2 + index * step, y)


def _draw_name(image: Image.Image, seat: Seat, x: int, y: int) -> None:
    chips_colour = _GAIN if seat.chips > 0 else _LOSS if seat.chips < 0 else PAPER
    parts = [
        lettering(seat.name, 16, GOLD if seat.on_turn else PAPER),
        sprites.chip(16),
        lettering(signed(seat.chips), 16, chips_colour),
    ]
    if seat.notes:
        parts.append(lettering(", ".join(seat.notes), 12, _PALE))
    gap, padding = 5, 11
    width = sum(part.width + gap for part in parts) - gap + 2 * padding
    x = min(max(x, width // 2), WIDTH - width // 2)
    _put(image, plate(width, 30, 15, _PLATE, GOLD if seat.on_turn else None), x, y)
    left = x - width // 2 + padding
    for part in parts:
        _put(image, part, left, y, align=0)
        left += part.width + gap


def _draw_card(
    image: Image.Image, card: int, size: CardSize, x: int, y: int, marked: bool = False
) -> None:
    if marked:
        _put(image, plate(size.width + 6, size.height + 6, size.width // 7, GOLD), x, y)
    _put(image, sprites.card_face(card, size), x, y)


def _draw_trick(image: Image.Image, trick: Trick, places: list[_Place]) -> None:
    cards = dict(trick.plays)
    for seat, place in enumerate(places):
        x, y = _MIDDLE_X + place.trick_x, _MIDDLE_Y + place.trick_y - 6
        if seat not in cards:
            _put(image, plate(LARGE.width, LARGE.height, 6, _DARK_FELT), x, y)
            continue
        _draw_card(image, cards[seat], LARGE, x, y, marked=seat == trick.taker)
        if seat == trick.plays[0][0]:
            _put(image, lettering("led", 13, _PALE), x, y - LARGE.height // 2 - 12)


def _draw_rows(image: Image.Image, rows: Rows, size: CardSize, middle_y: int) -> None:
    for suit in range(NUM_SUITS):
        y = middle_y + (2 * suit - 3) * (size.height + 4) // 2
        for column, rank in enumerate(rows.ranks):
            card = NUM_RANKS * suit + rank
            x = _MIDDLE_X + (2 * column + 1 - len(rows.ranks)) * (size.width + 3) // 2
            if rows.played >> card & 1:
                _draw_card(image, card, size, x, y, marked=card == rows.latest)
            elif rows.pack >> card & 1:
                _put(image, plate(size.width, size.height, 4, _DARK_FELT), x, y)
                if rows.openings >> card & 1:
                    _put(image, lettering(rank_label(card), 17, _PALE), x, y)


def _draw_piles(image: Image.Image, piles: Piles) -> None:
    """In rows of up to four, with less room each."""
    rows = [piles.piles[at : at + 4] for at in range(0, len(piles.piles), 4)]
    for number, row in enumerate(rows):
        y = _MIDDLE_Y + (2 * number + 1 - len(rows)) * 44
        for place, pile in enumerate(row):
            size = SMALL if pile.is_small else LARGE
            x = _MIDDLE_X + (2 * place + 1 - len(row)) * 92
            faces = [sprites.card_back(size)] * min(pile.face_down, 1)
            faces += [sprites.card_face(card, size) for card in pile.cards]
            _draw_fan(image, faces, x, y, 340 if len(pile.cards) > 9 and len(row) < 4 else 172)
            label = pile.label + f" {pile.face_down}" * (pile.face_down > 1)
            _put(image, lettering(label, 13, _PALE), x, y + size.height // 2 + 11)


def _draw_stakes(image: Image.Image, stakes: Stakes) -> None:
    for index, (card, chips) in enumerate(stakes.chips.items()):
        x = _MIDDLE_X + (2 * index + 1 - len(stakes.chips)) * 59 - 20
        _draw_card(image, card, LARGE, x, 250)
        _draw_chips(image, chips, x + 52, 242)
        _put(image, lettering(str(chips), 18, GOLD if chips else _PALE), x + 52, 283)
    _draw_rows(image, stakes.rows, sprites.LOW_TILE, 388)
