"""The pool of frozen snapshots that the learner also plays against."""

from kortti_training.runs.state import Snapshot


def thinned(pool: list[Snapshot], size: int) -> list[Snapshot]:
    """At most `size` snapshots, with the newest, spread as evenly as can be over the run."""
    kept = list(pool)
    while len(kept) > size:
        moments = [0, *(snapshot.decisions for snapshot in kept)]
        del kept[min(range(len(kept) - 1), key=lambda i: moments[i + 2] - moments[i])]
    return kept
