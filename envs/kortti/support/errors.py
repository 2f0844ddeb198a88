"""The errors that a user's mistake can cause."""

import difflib
from collections.abc import Iterable


class KorttiError(ValueError):
    """Bad input. The message names the cause, and is fit to show without a traceback."""


class IllegalMoveError(KorttiError):
    """A move that the rules do not allow. The game is unchanged."""


class CheckpointError(KorttiError):
    """A checkpoint that is missing, damaged, too new or for another game."""


class OwnCodeError(KorttiError):
    """A failure in a user's own policy, network, loss or reward. Its cause is the original."""


class NotResetError(RuntimeError):
    """A call that needs an episode, made when there is none."""

    @classmethod
    def before(cls, call: str) -> "NotResetError":
        return cls(f"call reset() before {call}()")


def printable(text: object) -> str:
    """Users' text, such as a file's name, with control characters and stray bytes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is probably a misspelling of."""
    spelt = {each.lower(): each for each in known}
    matches = difflib.get_close_matches(word[:100].lower(), list(spelt), n=1, cutoff=0.7)
    return spelt[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    match = nearest(word, known)
    return f" (did you mean {match!r}?)" if match else ""
