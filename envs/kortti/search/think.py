"""The `think` player: search on a network, over deals that the moves so far make likely."""

import numpy as np

from kortti.compiling.compiled import Array
from kortti.policies.base import Policy
from kortti.search.base import Rating, Search, standard_error
from kortti.search.inference import Inference
from kortti.search.positions import Position

# The default's work for one move, in decisions of the network: a count, so that games repeat.
_WORK, _WORK_OF_A_ROUND, _USUAL_SAMPLES = 17_000, 400, 1024
_WORK_WITH_HISTORY = 9_000  # Reading it takes time.
_FEWEST_CHAINS, _USUAL_CHAINS, _MOST_CHAINS = 12, 64, 1024
# What another move gains over the network's before it is tried, in units of the spread of its own
# playouts: so much less for the network's dislike of it, give or take so much. Fitted in self-play.
_HANDICAP, _HANDICAP_A_LOGIT, _MOST_LOGITS, _DOUBT = 0.05, 0.012, 30, 0.12
# Playouts find false edges against players unlike the network, and so then count for less.
_LIKENESS, _CREDIT = (0.3, 0.55), (0.15, 1.0)
_ERRORS_BEHIND = 1.5  # A move that is so far behind the best is dropped.


class ThinkPolicy(Search):
    """Plays moves out in rounds, and drops those that fall clearly behind.

    A rating weighs the playouts against the network's opinion, so that noise cannot pull it far
    from that. Without `samples` it draws as many deals as a fixed amount of work allows. An
    `attacker` is sure that the other seats play like the network, and takes its time on a slow one.
    """

    sampler: Inference
    is_slow = True

    def __init__(
        self,
        network: Policy,
        samples: int | None = None,
        seed: int | None = None,
        name: str = "",
        attacker: bool = False,
    ) -> None:
        most = _USUAL_SAMPLES if samples is None else samples
        super().__init__(name or "think", Inference(network), network, most, seed)
        work = _WORK_WITH_HISTORY if network.history and not attacker else _WORK
        self._is_sure = attacker
        self._most_work = work if samples is None else np.inf
        self.decisions_trained = getattr(network, "decisions_trained", 0)

    def _ratings(self, position: Position, moves: Array, prior: Array) -> list[Rating]:
        rounds, chains = self._plan(position, len(moves))
        draw, own, spent = self.sampler(position), int(prior.argmax()), 0
        dislike = np.log(prior[own] / prior.clip(prior[own] * np.exp(-_MOST_LOGITS)))
        if self.player.rating_unit != "probability":  # A bot says nothing of the moves it shuns.
            dislike[:] = 0
        # By move and chain, since the chains are independent and their draws are not.
        chips, gains, squares = np.zeros((3, len(moves), chains))
        played, alive = np.zeros((len(moves), 1)), np.ones(len(moves), np.bool_)
        for _ in range(rounds):
            tables, sampling = draw(chains, self._random)
            won, _, playing = self._played(position, moves[alive], tables)
            gained = won - won[alive[:own].sum()]
            for total, part in ((chips, won), (gains, gained), (squares, gained**2), (played, 1)):
                total[alive] += part
            credit = 1.0 if self._is_sure else float(np.interp(draw.likeness, _LIKENESS, _CREDIT))
            tallies = gains / played, squares / played, played[:, 0]
            gain, doubt = _weighed(*tallies, dislike, own, credit)
            best = gain.argmax()
            alive &= gain + _ERRORS_BEHIND * np.hypot(doubt, doubt[best]) > gain[best]
            alive[best] = True
            spent += sampling + playing + _WORK_OF_A_ROUND
            is_decided = len(moves) > 1 and alive.sum() == 1
            if is_decided or spent + playing + _WORK_OF_A_ROUND > self._most_work:
                break
            alive[own] = True
        means = chips / played
        return [
            Rating(move, float(means[own].mean() + more), standard_error(row), int(n[0]) * chains)
            for move, more, row, n in zip(moves.tolist(), gain, means, played, strict=True)
        ]

    def _plan(self, position: Position, moves: int) -> tuple[int, int]:
        """The most rounds, and the deals in each."""
        chains = min(max(self.samples // 16, _USUAL_CHAINS), _MOST_CHAINS, self.samples)
        work_a_deal = moves * int(position.views["hand_sizes"].sum()) + 3 * len(position.history)
        chains = int(min(chains, max(self._most_work / work_a_deal, _FEWEST_CHAINS)))
        rounds = -(-self.samples // chains)
        return rounds, min(chains, -(-self.samples // rounds))


def _weighed(
    gains: Array, squares: Array, rounds: Array, dislike: Array, own: int, credit: float
) -> tuple[Array, Array]:
    """The posterior mean and spread of each move's gain over the network's `own`."""
    moves, chains = gains.shape
    usual = squares.mean(axis=1).sum() / max(moves - 1, 1)
    if not usual:
        return np.zeros(moves), np.zeros(moves)
    # One deal of the usual spread is added, so that a few lucky ones cannot seem certain.
    noise = (gains.var(axis=1) + usual / (chains * rounds**2)) / chains
    # Each move has its own, or absurd bids would make the noise between close ones seem small.
    spread = np.sqrt(squares.mean(axis=1) + usual / (chains * rounds))
    trust = credit / (1 + noise / (_DOUBT * spread) ** 2)
    expected = -spread * (_HANDICAP + _HANDICAP_A_LOGIT * dislike)
    mean, doubt = trust * gains.mean(axis=1) + (1 - trust) * expected, np.sqrt(trust * noise)
    mean[own] = doubt[own] = 0
    return mean, doubt
