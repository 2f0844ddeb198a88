"""A ladder as a picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kortti.core.compiled import Array
from kortti.core.errors import printable
from kortti_training.evaluation.ladder import Ladder

_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 84, 52, 16
_TOP = 84
_LONGEST_NAME = 36
_PAPER, _INK, _FAINT = (255, 255, 255), (25, 25, 25), (238, 238, 238)
# Blue and orange stay apart for colour-blind readers, and are light enough for dark text.
_WINS, _LOSES = (95, 165, 225), (240, 140, 70)


def _shade(share: float) -> tuple[int, ...]:
    full = _WINS if share > 0 else _LOSES
    return tuple(round(255 + abs(share) * (channel - 255)) for channel in full)


def heat_map(ladder: Ladder, title: str) -> Array:
    """uint8 pixels [height, width, 3]: blue where the row beats a table of the column."""
    font, small = ImageFont.load_default(16), ImageFont.load_default(12)
    spelt = map(printable, ladder.names)
    names = [n if len(n) <= _LONGEST_NAME else f"...{n[3 - _LONGEST_NAME :]}" for n in spelt]
    labels = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    legend = "Row against a table of the column: chips an episode, 95 % interval"
    left = 2 * _MARGIN + round(max(map(font.getlength, labels)))
    headings = _MARGIN + round(max(font.getlength(title), small.getlength(legend)))
    width = max(left + len(labels) * _CELL_WIDTH, headings) + _MARGIN
    image = Image.new("RGB", (width, _TOP + len(labels) * _CELL_HEIGHT + _MARGIN), _PAPER)
    draw = ImageDraw.Draw(image)
    draw.text((_MARGIN, 12), title, _INK, font)
    draw.text((_MARGIN, 36), legend, _INK, small)

    largest = max(abs(score.mean) for score in ladder.scores.values()) or 1.0
    for row, label in enumerate(labels):
        y = _TOP + row * _CELL_HEIGHT
        draw.text((_MARGIN, y + _CELL_HEIGHT / 2), label, _INK, font, "lm")
        draw.text((left + (row + 0.5) * _CELL_WIDTH, _TOP - 6), str(row + 1), _INK, font, "ms")
        for column in range(len(labels)):
            x, score = left + column * _CELL_WIDTH, ladder.scores.get((row, column))
            colour = _FAINT if score is None else _shade(score.mean / largest)
            draw.rectangle((x, y, x + _CELL_WIDTH - 2, y + _CELL_HEIGHT - 2), colour)
            if score is not None:
                middle = x + _CELL_WIDTH / 2
                draw.text((middle, y + 18), f"{score.mean:+z.2f}", _INK, font, "mm")
                draw.text((middle, y + 37), f"± {score.margin:.2f}", _INK, small, "mm")
    return np.asarray(image)
