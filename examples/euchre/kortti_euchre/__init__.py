"""Euchre for two pairs. The dealer is stuck if all pass, and only the maker may go alone."""

import kortti
from kortti import kit

from . import rules, screen, tips

GAME = kortti.Game(
    name="euchre",
    rules=rules,
    options=rules.EuchreRules,
    observation=rules,
    tips=tips,
    scene=screen,
    guide=screen,
    actions=(*kit.SUIT_NAMES, "pass", "alone", "together"),
    longest_deal=8 + 2 + 20,  # Bids, the discard and the maker's choice, and cards.
)
