"""A hunt for Newmarket positions in which a false lead is worth its price.

The best of many noisy ratings flatters itself, so the samples that find a position never judge it.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from benchmarks.claims.episodes import play_episodes
from benchmarks.claims.habits import as_cards
from benchmarks.claims.setting import Setting, table_of
from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS
from kortti.policies.bots import TipsPolicy
from kortti.search.policy import SearchPolicy
from kortti_training.evaluation import Estimate

EVENINGS = 1000
SCREEN_SAMPLES, CHOICE_SAMPLES = 64, 1024
BATCHES, BATCH_SAMPLES = 128, 64
# Positions that the screen rates a little below zero may only have been unlucky.
SCREEN_SLACK = 0.5


@dataclass(frozen=True)
class Find:
    gain: Estimate
    """Over the true lead that did best on the fresh samples."""
    confirmed: bool


@dataclass(frozen=True)
class Hunt:
    evenings: int
    positions: int
    typical: Estimate
    """The gain of a false lead picked at random, over the lead of `tips`."""
    screened: Array
    """For each position, the screen's gain of the best false lead over the best true one."""
    shortlisted: int
    finds: list[Find]
    """The most promising first, as rated before the fresh samples."""
    worth: Estimate
    """The gains of all finds, confirmed or not, in chips a player an evening."""

    @property
    def confirmed(self) -> list[Find]:
        return [find for find in self.finds if find.confirmed]


def split_leads(legal: Array) -> tuple[Array, Array]:
    """The true and the false leads [rows, card], where `legal` has the permitted suits whole."""
    cards = as_cards(legal)
    true = cards & (cards.cumsum(axis=2) == 1)
    return true.reshape(-1, NUM_CARDS), (cards & ~true).reshape(-1, NUM_CARDS)


def _positions(evenings: int, seed: int) -> tuple[Array, Array, Array]:
    """The evening, view and legal moves of each lead at a table of `tips` that could be false."""
    game, rules = table_of("newmarket", fouls=True)
    tips, seen = TipsPolicy(game), []
    play_episodes(rules, tips, tips, evenings, seed, lambda *position: seen.append(position))
    numbers, views, legal = zip(*seen, strict=True)
    # The dtype keeps the padding of the views, which the kernels are compiled for.
    views = np.concatenate(views, dtype=game.layout.view_type)
    numbers, legal = np.concatenate(numbers), np.concatenate(legal)
    rows = np.flatnonzero(split_leads(legal)[1].any(axis=1))
    return numbers[rows], views.take(rows), legal[rows]


def _best(ratings: Array, among: Array) -> Array:
    return np.where(among, ratings, -np.inf).argmax(axis=1)


def _gains(ratings: Array, legal: Array) -> tuple[Array, Array]:
    """What the best false lead gains over the best true one, and that false lead."""
    rows = np.arange(len(legal))
    true, false = (_best(ratings, leads) for leads in split_leads(legal))
    return ratings[rows, false] - ratings[rows, true], false


def _judge(search: SearchPolicy, view: Array, legal: Array, false_lead: int, finds: int) -> Find:
    true_leads = np.flatnonzero(split_leads(legal)[0])
    tried = np.full(BATCHES, sum(1 << int(card) for card in (false_lead, *true_leads)))
    ratings = search.judge(view.repeat(BATCHES), tried).ratings
    gains = {int(c): Estimate.of(ratings[:, false_lead] - ratings[:, c]) for c in true_leads}
    # Bonferroni's correction: a 5 % chance that any find is wrongly confirmed.
    widening = NormalDist().inv_cdf(1 - 0.05 / max(finds, 2)) / NormalDist().inv_cdf(0.975)
    confirmed = all(gain.mean > widening * gain.margin for gain in gains.values())
    return Find(min(gains.values(), key=lambda gain: gain.mean), confirmed)


def hunt_false_leads(setting: Setting) -> Hunt:
    game, rules = table_of("newmarket", fouls=True)
    screen, chooser, judge = (
        SearchPolicy(game, samples, setting.stream(stream))
        for stream, samples in enumerate((SCREEN_SAMPLES, CHOICE_SAMPLES, BATCH_SAMPLES))
    )
    evenings = setting.scaled(EVENINGS)
    numbers, views, legal = _positions(evenings, setting.seed)

    ratings = screen.judge(views, legal).ratings[:, :NUM_CARDS]
    advised = ratings[np.arange(len(legal)), TipsPolicy(game).choose(views, legal)]
    careless = ratings.mean(axis=1, where=split_leads(legal)[1]) - advised
    screened = _gains(ratings, legal)[0]

    shortlist = np.flatnonzero(screened > -SCREEN_SLACK)
    ratings = chooser.judge(views.take(shortlist), legal[shortlist]).ratings[:, :NUM_CARDS]
    gains, false_leads = _gains(ratings, legal[shortlist])
    promising = np.argsort(-gains, kind="stable")[: (gains > 0).sum()]
    found = shortlist[promising]
    finds = [
        _judge(judge, views.take([row]), legal[[row]], int(card), len(found))
        for row, card in zip(found, false_leads[promising], strict=True)
    ]

    # Intervals are over evenings, because the positions of one evening are not independent.
    counts = np.bincount(numbers, minlength=evenings)
    excess = np.bincount(numbers, careless - careless.mean(), evenings)
    won = np.bincount(numbers[found], [find.gain.mean for find in finds], evenings)
    return Hunt(
        evenings,
        positions=len(legal),
        typical=Estimate.of(careless.mean() + excess / counts.mean()),
        screened=screened,
        shortlisted=len(shortlist),
        finds=finds,
        worth=Estimate.of(won / rules.num_players),
    )
