"""Reviews take long, so each runs in the background while its page asks how far it is."""

import threading
import time
from concurrent.futures import Executor, ThreadPoolExecutor

from kortti.records import GameRecord
from kortti_app.analysis import Review, review
from kortti_app.web import limits
from kortti_app.web.scenes import Json

_KEPT = 16
_ABANDONED_SECONDS = 5


class _Job:
    def __init__(self, pool: Executor, record: GameRecord, seat: int, effort: float) -> None:
        self.asked, self.share, self.is_abandoned = time.monotonic(), 0.0, False
        self.future = pool.submit(
            review,
            record,
            seat,
            effort=effort,
            progress=self._progress,
            should_stop=self._should_stop,
            seconds=limits.REVIEW_SECONDS,
        )

    def _progress(self, done: int, total: int) -> None:
        self.share = done / max(total, 1)

    def _should_stop(self) -> bool:
        self.is_abandoned |= time.monotonic() - self.asked > _ABANDONED_SECONDS
        return self.is_abandoned


class Reviews:
    def __init__(self) -> None:
        self._jobs: dict[object, _Job] = {}
        self._pool, self._lock = ThreadPoolExecutor(limits.REVIEWS), threading.Lock()

    def ask(self, record: GameRecord, seat: int, effort: float) -> Json:
        """Start the review unless it is under way, and give its progress or its result."""
        key = (record.game, repr(record.rules), record.dealer, record.deals, seat, effort)
        with self._lock:
            job = self._jobs.get(key)
            if job is None or (job.is_abandoned and job.future.done()):
                self._make_room()
                job = self._jobs[key] = _Job(self._pool, record, seat, effort)
            job.asked = time.monotonic()
            if not job.future.done() or job.is_abandoned:
                return {"progress": job.share, "review": None}
            if job.future.exception():
                del self._jobs[key]
        return {"progress": 1, "review": _review_json(job.future.result(), record)}

    def _make_room(self) -> None:
        ended = [key for key, job in self._jobs.items() if job.future.done()]
        if len(self._jobs) - len(ended) >= limits.REVIEWS:
            raise limits.Busy(f"{limits.REVIEWS} reviews are running, which is the limit")
        for key in ended[:-_KEPT]:
            del self._jobs[key]


def _review_json(result: Review, record: GameRecord) -> Json:
    """As `kortti review --json` has it, with the moves as ids and in the order of play."""
    data, action = result.to_dict(), record.game.parse_move
    moves = [m | {"played": action(m["played"]), "best": action(m["best"])} for m in data["moves"]]
    return data | {"moves": sorted(moves, key=lambda move: (move["deal"], move["move"]))}
