"""Fan-Tan has one kind of play."""

from kortti.compiled import Record, compiled
from kortti.features import sevens

EXPERTS = (sevens,)


@compiled
def expert_for(view: Record) -> int:
    return 0


@compiled
def candidates(view: Record, legal: int) -> int:
    return legal
