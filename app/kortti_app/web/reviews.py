"""Reviews take long, so each runs in a thread of its own while its page asks how far it is."""

import logging
import threading
import time

from kortti.core.errors import KorttiError
from kortti.records import GameRecord
from kortti_app.analysis import Review, review
from kortti_app.web import limits
from kortti_app.web.scenes import Json

_KEPT = 16
_ABANDONED_SECONDS = 5


class _Job(threading.Thread):
    def __init__(self, record: GameRecord, seat: int, effort: float) -> None:
        super().__init__(daemon=True)
        self._asked_for = record, seat, effort
        self.asked, self.share, self.is_abandoned = time.monotonic(), 0.0, False
        self.result: Review | None = None
        self.failure = ""

    def run(self) -> None:
        record, seat, effort = self._asked_for
        try:
            self.result = review(
                record,
                seat,
                effort=effort,
                progress=self._progress,
                should_stop=self._should_stop,
                seconds=limits.REVIEW_SECONDS,
            )
        except KorttiError as error:
            self.failure = str(error)
        except Exception:
            logging.exception("A review failed")
            self.failure = "the review failed; the terminal of kortti serve has the cause"

    def _progress(self, done: int, total: int) -> None:
        self.share = done / max(total, 1)

    def _should_stop(self) -> bool:
        self.is_abandoned |= time.monotonic() - self.asked > _ABANDONED_SECONDS
        return self.is_abandoned


class Reviews:
    def __init__(self) -> None:
        self._jobs: dict[object, _Job] = {}
        self._lock = threading.Lock()

    def ask(self, record: GameRecord, seat: int, effort: float) -> Json:
        """Start the review unless it is under way, and give its progress or its result."""
        key = (record.game, repr(record.rules), record.dealer, record.deals, seat, effort)
        with self._lock:
            job = self._jobs.get(key)
            if job is None or (job.is_abandoned and not job.is_alive()):
                job = self._start(key, _Job(record, seat, effort))
            job.asked = time.monotonic()
            if job.is_alive() or job.is_abandoned:
                return {"progress": job.share, "review": None}
            if job.result is None:
                del self._jobs[key]
                raise KorttiError(job.failure)
        return {"progress": 1, "review": _review_json(job.result, record)}

    def _start(self, key: object, job: _Job) -> _Job:
        ended = [each for each, other in self._jobs.items() if not other.is_alive()]
        if len(self._jobs) - len(ended) >= limits.REVIEWS:
            raise limits.Busy(f"{limits.REVIEWS} reviews are running, which is the limit")
        for each in ended[:-_KEPT]:
            del self._jobs[each]
        self._jobs[key] = job
        job.start()
        return job


def _review_json(result: Review, record: GameRecord) -> Json:
    """As `kortti review --json` has it, with the moves as ids and in the order of play."""
    data, action = result.to_dict(), record.game.parse_move
    moves = [m | {"played": action(m["played"]), "best": action(m["best"])} for m in data["moves"]]
    return data | {"moves": sorted(moves, key=lambda move: (move["deal"], move["move"]))}
