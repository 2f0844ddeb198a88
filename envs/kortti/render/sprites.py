"""The pieces of a picture: cards, chips, plates and lettering, each drawn once and kept.

Suits are drawn as shapes and letters come from the font inside Pillow, so no system font is used.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from kortti.engine.cards import NUM_RANKS
from kortti.render.text import AS_LETTERS
from kortti.text.words import rank_label

Colour = tuple[int, ...]

PAPER: Colour = (253, 251, 245)
DIM_PAPER: Colour = (186, 196, 188)
GOLD: Colour = (255, 205, 84)
BLACK: Colour = (28, 30, 38)
RED: Colour = (200, 30, 45)
_EDGE: Colour = (96, 104, 100)
BACK: Colour = (40, 72, 140)
BACK_PATTERN: Colour = (104, 136, 200)
_SUIT_COLOURS = (BLACK, RED, RED, BLACK)

# Pillow does not smooth shapes, so they are drawn this many times too large and reduced.
_ZOOM = 4


class CardSize(NamedTuple):
    width: int
    height: int
    letters: int


LARGE = CardSize(64, 90, 21)
SMALL = CardSize(38, 54, 14)
TILE = CardSize(32, 46, 19)
LOW_TILE = CardSize(32, 33, 15)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (width * _ZOOM, height * _ZOOM))
    return image, ImageDraw.Draw(image)


@lru_cache(maxsize=2048)
def lettering(text: str, size: int, colour: Colour) -> Image.Image:
    """A line of text. Its height depends on the size alone, so that baselines agree."""
    font, text = _font(size * _ZOOM), text.translate(AS_LETTERS)  # The font has no suits.
    image, draw = _canvas(math.ceil(font.getlength(text) / _ZOOM) + 2, round(size * 1.3))
    draw.text((_ZOOM, size * _ZOOM), text, colour, font, "ls", stroke_width=1)
    return image.reduce(_ZOOM)


@lru_cache(maxsize=256)
def plate(
    width: int, height: int, radius: int, fill: Colour | None, outline: Colour | None = None
) -> Image.Image:
    image, draw = _canvas(width, height)
    box = (0, 0, image.width - 1, image.height - 1)
    draw.rounded_rectangle(box, radius * _ZOOM, fill, outline, width=2 * _ZOOM)
    return image.reduce(_ZOOM)


@cache
def chip(size: int) -> Image.Image:
    image, draw = _canvas(size, size)
    side = image.width
    box = (0, 0, side - 1, side - 1)
    draw.ellipse(box, RED)
    for angle in range(0, 360, 60):
        draw.arc(box, angle, angle + 24, PAPER, side // 6)
    draw.ellipse(box, None, (90, 16, 24), _ZOOM // 2)
    draw.ellipse((side * 0.27, side * 0.27, side * 0.73, side * 0.73), None, PAPER, side // 20)
    return image.reduce(_ZOOM)


def _blank_card(size: CardSize, paper: Colour) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image, draw = _canvas(size.width, size.height)
    box = (0, 0, image.width - 1, image.height - 1)
    draw.rounded_rectangle(box, image.width // 10, paper, _EDGE, _ZOOM)
    return image, draw


@cache
def card_back(size: CardSize) -> Image.Image:
    image, draw = _blank_card(size, PAPER)
    margin, step = 3 * _ZOOM, 7 * _ZOOM
    panel = Image.new("RGB", (image.width - 2 * margin, image.height - 2 * margin), BACK)
    draw = ImageDraw.Draw(panel)
    for x in range(-panel.height, panel.width, step):
        draw.line((x, 0, x + panel.height, panel.height), BACK_PATTERN, _ZOOM - 1)
        draw.line((x + panel.height, 0, x, panel.height), BACK_PATTERN, _ZOOM - 1)
    image.paste(panel, (margin, margin))
    return image.reduce(_ZOOM)


@cache
def card_face(card: int, size: CardSize, paper: Colour = PAPER) -> Image.Image:
    image, draw = _blank_card(size, paper)
    suit, letters = card // NUM_RANKS, size.letters * _ZOOM
    width, height = image.size
    if size in (TILE, LOW_TILE):
        _draw_rank(image, card, width / 2, height * 0.46, letters, width)
        _draw_suit(draw, suit, width / 2, height * 0.73, height * 0.18)
    else:  # The corner must be readable when the next card of a fan covers the rest.
        corner = letters * 0.64
        _draw_rank(image, card, corner, letters * 1.05, letters, letters * 1.05)
        _draw_suit(draw, suit, corner, letters * 1.62, letters * 0.4)
        _draw_suit(draw, suit, width * 0.7, height * 0.77, width * 0.215)
    return image.reduce(_ZOOM)


def _draw_rank(
    image: Image.Image, card: int, x: float, baseline: float, size: int, widest: float
) -> None:
    mask = Image.new("L", (2 * size, 2 * size))
    ImageDraw.Draw(mask).text(
        (size, size), rank_label(card), 255, _font(size), "ms", stroke_width=size // 28
    )
    left, _, right, _ = mask.getbbox() or (0, 0, 1, 1)
    mask = mask.crop((left, 0, right, mask.height))
    mask = mask.resize((min(mask.width, int(widest * 0.92)), mask.height))
    corner = (round(x - mask.width / 2), round(baseline - size))
    image.paste(_SUIT_COLOURS[card // NUM_RANKS], corner, mask)


def _draw_suit(draw: ImageDraw.ImageDraw, suit: int, x: float, y: float, radius: float) -> None:
    for outline in _suit_outlines(suit):
        draw.polygon([(x + u * radius, y + v * radius) for u, v in outline], _SUIT_COLOURS[suit])


@cache
def _suit_outlines(suit: int) -> list[list[tuple[float, float]]]:
    """Polygons within the square from -1 to 1, with y downward."""
    turn = [math.tau * step / 64 for step in range(64)]
    heart = [(0.95 * math.sin(t) ** 3, -_heart_height(t)) for t in turn]
    stem = [(0.06, 0.0), (0.12, 0.65), (0.38, 1.0), (-0.38, 1.0), (-0.12, 0.65), (-0.06, 0.0)]

    def disc(x: float, y: float, radius: float) -> list[tuple[float, float]]:
        return [(x + radius * math.cos(t), y + radius * math.sin(t)) for t in turn]

    leaves = [disc(0, -0.55, 0.44), disc(-0.53, 0.2, 0.44), disc(0.53, 0.2, 0.44)]
    clubs = [*leaves, disc(0, 0, 0.24), stem]
    diamonds = [[(0.0, -1.05), (0.8, 0.0), (0.0, 1.05), (-0.8, 0.0)]]
    spades = [[(0.92 * u, -0.86 * v - 0.2) for u, v in heart], stem]
    return (clubs, diamonds, [heart], spades)[suit]


def _heart_height(angle: float) -> float:
    waves = zip((13, -5, -2, -1), (1, 2, 3, 4), strict=True)
    return (sum(size * math.cos(times * angle) for size, times in waves) + 2.5) / 14.5
