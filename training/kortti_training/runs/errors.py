"""Ways in which a run can stop that are no mistake of the user's."""

import signal


class TrainingError(RuntimeError):
    """The run cannot go on. Its folder holds the last good save."""


class NotFinite(TrainingError):
    """Training has diverged, so resuming with the same settings would fail again."""


class Interrupted(Exception):
    """A signal stopped the run, which was saved first."""

    def __init__(self, signal_number: int, message: str) -> None:
        super().__init__(message)
        self.signal_number = signal_number

    @classmethod
    def by(cls, number: int, folder: object) -> "Interrupted":
        return cls(number, f"stopped by {signal.Signals(number).name}, and saved in {folder}")
