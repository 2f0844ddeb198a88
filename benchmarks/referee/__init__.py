"""OpenSpiel's games as referees of kortti's, move by move."""

from benchmarks.referee.gin import GinRummy
from benchmarks.referee.match import Disagreement, Referee, refereed
from benchmarks.referee.poker import Kuhn, Leduc
from benchmarks.referee.tricks import Hearts, OhHell, Spades

__all__ = ["REFEREES", "Disagreement", "Referee", "refereed"]

REFEREES: dict[str, type[Referee]] = {
    "kuhn_poker": Kuhn,
    "leduc_poker": Leduc,
    "hearts": Hearts,
    "oh_hell": OhHell,
    "spades": Spades,
    "gin_rummy": GinRummy,
}
