"""Writing a GIF a frame at a time. Pillow's `save` would keep all of them, at 1.5 MB each."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

_UNCHANGED = 255  # The transparent colour. The palette stops short of it.
_END = b";"


def animated(pictures: Iterable[Image.Image], milliseconds: Sequence[int]) -> bytes:
    """Pictures that share a palette. A frame holds what has changed, and a repeat lengthens it."""
    parts: list[bytes] = []
    pending: dict[str, Any] = {}
    shown = None
    for picture, duration in zip(pictures, milliseconds, strict=True):
        pixels = np.asarray(picture)
        if shown is None:
            (header := picture.copy()).putpalette(bytes(picture.getpalette() or ()).ljust(3 * 256))
            parts += GifImagePlugin.getheader(header, info={"loop": 0})[0]
            pending = {"im": picture, "duration": 0}
        elif box := Image.fromarray(has_changed := pixels != shown).getbbox():
            parts += GifImagePlugin.getdata(**pending)
            change = Image.fromarray(np.where(has_changed, pixels, np.uint8(_UNCHANGED))).crop(box)
            pending = {"im": change, "offset": box[:2], "transparency": _UNCHANGED, "duration": 0}
        pending["duration"] += duration
        shown = pixels
    return b"".join([*parts, *GifImagePlugin.getdata(**pending), _END])
