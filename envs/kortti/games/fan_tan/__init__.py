"""Fan-Tan: the sevens of Davoserjazz as a game of its own."""

from types import SimpleNamespace

from kortti.engine.game import Game
from kortti.games.sevens import (
    features,
    guide,
    observation,
    options,
    rules,
    scene,
    search,
    tells,
    tips,
)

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
    features=SimpleNamespace(EXPERTS=(features,), TELLS=(tells,)),
    search=search,
    scene=scene,
    guide=guide,
)
