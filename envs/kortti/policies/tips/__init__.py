"""The `tips` player: fixed rules of thumb, and the yardstick for strength.

Each game's module has a compiled `choose(view, legal)`. Ties go to the lowest card id.
"""
