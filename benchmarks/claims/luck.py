"""How much of an episode's result is skill, and how many episodes it takes to show."""

from dataclasses import dataclass

import numpy as np

from benchmarks.claims.episodes import play_episodes
from benchmarks.claims.setting import Setting, table_of
from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti_training.evaluation import Estimate

EPISODES = {"davoserjazz": 6_000, "fan_tan": 24_000, "newmarket": 24_000}
PAIRINGS = (("agent", "random"), ("tips", "random"), ("agent", "tips"))
CONFIDENCE = 0.95
MOST_EPISODES = 1000
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Meeting:
    """One player against a table of another."""

    game: Game
    pairing: tuple[str, str]
    deals: int
    """In an episode."""
    edge: Estimate
    skill: Estimate
    ahead: Array
    """The chance of being ahead [episodes - 1]: estimated, and with the highest and lowest edge."""

    @property
    def spread(self) -> float:
        return float(self.edge.samples.std(ddof=1))

    @property
    def shows_after(self) -> list[int | None]:
        """Episodes from which the chance is at least `CONFIDENCE`: estimated, least, most."""
        # A pot that goes to one player makes the chance dip as well as rise.
        stays = np.logical_and.accumulate(self.ahead[::-1] >= CONFIDENCE)[::-1].T
        return [int(column.argmax()) + 1 if column.any() else None for column in stays]


def skill_share(scores: Array) -> Estimate:
    """The share of the variance of scores [episode, seat] that lies between seat 0 and the rest."""
    others, edge = scores.shape[1] - 1, scores[:, 0].mean()
    squares = (scores**2).mean(axis=1)
    share = edge**2 / others / squares.mean()
    # The delta method: each episode's first-order influence on the ratio.
    influence = 2 * edge * (scores[:, 0] - edge) / others - share * (squares - squares.mean())
    return Estimate.of(share + influence / squares.mean())


def chance_ahead(leads: Array) -> Array:
    """The chance that a sum of 1, 2, ... draws from some whole numbers is above zero.

    The second and third columns have every draw raised and lowered by the margin of their mean.
    """
    step, margin = np.bincount(leads - leads.min()) / len(leads), Estimate.of(leads).margin
    chances, least, rows = np.ones(1), 0, []
    for episodes in range(1, MOST_EPISODES + 1):
        chances = np.convolve(chances, step)
        first, last = np.flatnonzero(chances > _NEGLIGIBLE)[[0, -1]]
        chances, least = chances[first : last + 1], least + leads.min() + first
        sums = least + np.arange(len(chances))
        rows.append([chances[sums + episodes * shift > 0].sum() for shift in (0, margin, -margin)])
        if rows[-1][0] > 0.99 and rows[-1][2] >= CONFIDENCE:
            break
    return np.array(rows)


def _meeting(name: str, pairing: tuple[str, str], setting: Setting) -> Meeting:
    game, rules = table_of(name)
    first, others = (setting.player(name, spec, side) for side, spec in enumerate(pairing))
    chips = play_episodes(rules, first, others, setting.scaled(EPISODES[name]), setting.seed)
    leads = rules.num_players * chips - chips.sum(axis=1, keepdims=True)
    scores = leads / rules.num_players
    edge = Estimate.of(scores[:, 0])
    return Meeting(
        game, pairing, rules.deals_total, edge, skill_share(scores), chance_ahead(leads[:, 0])
    )


def measure_luck(setting: Setting) -> list[Meeting]:
    return [_meeting(name, pairing, setting) for pairing in PAIRINGS for name in EPISODES]
