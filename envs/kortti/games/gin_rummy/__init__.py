"""Gin Rummy for two. Melds and lay-offs are made for the players."""

from kortti import Game
from kortti.games.gin_rummy import guide, rules, tips

GAME = Game(
    name="gin_rummy",
    aliases=("gin",),
    options=rules.GinRules,
    actions=("stock", "upcard", "pass", "knock"),
    synonyms={"draw": "stock", "take": "upcard", "gin": "knock"},
    longest_deal=215,  # With the pack, the moves and events of 29 draws and 50 upcards.
    rules=rules,
    observation=rules,
    tips=tips,
    scene=guide,
    guide=guide,
)
