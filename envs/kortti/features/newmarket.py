"""Newmarket's only choices are leads."""

from kortti.compiled import Record, compiled
from kortti.features import runs

EXPERTS = (runs,)


@compiled
def expert_for(view: Record) -> int:
    return 0


@compiled
def candidates(view: Record, legal: int) -> int:
    return legal
