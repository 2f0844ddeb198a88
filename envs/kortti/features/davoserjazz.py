"""Davoserjazz has two kinds of play."""

from kortti.compiled import Record, compiled
from kortti.features import sevens, tricks
from kortti.games.davoserjazz import SEVENS_DEAL

EXPERTS = (tricks, sevens)


@compiled
def expert_for(view: Record) -> int:
    return 1 if view.stage == SEVENS_DEAL else 0


@compiled
def candidates(view: Record, legal: int) -> int:
    return legal if view.stage == SEVENS_DEAL else tricks.candidates(view, legal)
