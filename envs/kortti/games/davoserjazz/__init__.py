"""Davoserjazz: avoid penalties in five deals of tricks, then win the pot at sevens."""

from kortti.engine.game import Game
from kortti.games.davoserjazz import guide, observation, options, players, rules

GAME = Game(
    name="davoserjazz",
    aliases=("davosin jazz",),
    rules=rules,
    options=options.DavoserjazzRules,
    observation=observation,
    actions=("pass",),
    stages={0: "tricks", 1: "clubs", 2: "queens", 3: "king of clubs", 4: "last trick", 5: "sevens"},
    tips=players,
    features=players,
    search=players,
    scene=guide,
    guide=guide,
)
