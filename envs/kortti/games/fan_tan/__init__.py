"""Fan-Tan: the sevens of Davoserjazz as a game of its own."""

from kortti.core.game import Game
from kortti.games.sevens import features, guide, observation, options, rules, scene, search, tips

GAME = Game(
    name="fan_tan",
    title="Fan-Tan",
    aliases=("seiska", "sevens"),
    rules=rules,
    options=options.FanTanRules,
    observation=observation,
    actions=("pass",),
    stages={rules.SEVENS_DEAL: "sevens"},
    tips=tips,
    features=features,
    search=search,
    scene=scene,
    guide=guide,
)
