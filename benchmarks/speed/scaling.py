"""How the time and the memory of a batch grow with its tables."""

import tracemalloc

from benchmarks.markdown import table
from benchmarks.speed.timing import Effort, rates, with_spread
from benchmarks.speed.workloads import Batch
from kortti.engine.registry import find_game

SIZES = (1024, 10_240, 102_400)


def _peak_bytes(game: str, tables: int) -> int:
    """Compiled code allocates nothing, so Python's and NumPy's allocations are all there is."""
    tracemalloc.start()
    try:
        Batch(game, tables).step()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth(games: list[str], effort: Effort) -> str:
    rows = []
    for game in games:
        measured = rates([Batch(game, tables) for tables in SIZES], effort)
        for tables, speeds in zip(SIZES, measured, strict=True):
            size, times = _peak_bytes(game, tables), [1e9 / speed for speed in speeds]
            rows.append(
                [
                    *(find_game(game).title, f"{tables:,}", with_spread(times, ".1f", " ns")),
                    *(f"{size / 1e6:.1f} MB", f"{size / tables:,.0f}"),
                ]
            )
    return table(["Game", "Tables", "Time a move", "Peak memory", "Bytes a table"], rows)
