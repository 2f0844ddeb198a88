"""Newmarket, also called Boodle or Michigan: an evening of runs and stops."""

from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.games.newmarket import features, guide, observation, options, rules, scene, search, tips

GAME = Game(
    name="newmarket",
    aliases=("boodle", "michigan"),
    rules=rules,
    options=options.NewmarketRules,
    observation=observation,
    actions=("pass",),  # Never legal. It gives the built-in games one action space.
    stages={0: "runs"},
    longest_deal=NUM_CARDS,
    tips=tips,
    features=features,
    search=search,
    scene=scene,
    guide=guide,
)
