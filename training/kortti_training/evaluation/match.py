"""Duplicate matches: one seat against copies of one opponent, on the same deals from every seat."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kortti.core import flow
from kortti.core.compiled import Array
from kortti.core.game import Game
from kortti.core.options import Rules, whole_number
from kortti.core.registry import game_and_rules_of
from kortti.core.tables import Tables
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti_training.evaluation.score import Estimate, Score
from kortti_training.seeds import Purpose, derived_seed, generator

DEFAULT_GAMES = 20_000
MAX_GAMES = 100_000_000
_SETS_AT_ONCE = 512

Progress = Callable[[int, int], None]
"""Called with the games played so far, and the games in all."""


def evaluate(
    game: Any,
    policy: PolicySpec,
    against: PolicySpec = "tips",
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Score:
    """Score a policy spec, or any `policy(observation)`, as `kortti eval` does.

    `game` is a game's name, or an environment whose rules then apply. `options` are
    `num_players` and house rules. `games` is rounded up to whole sets, of which there are at
    least two; a set is one episode's deals, played once from every seat.
    """
    played, rules = game_and_rules_of(game, options)
    hero, opponent = load_sides(played, rules, policy, against, seed)
    return play_match(played, rules, hero, opponent, games=games, seed=seed, progress=progress)


def load_sides(
    game: Game, rules: Rules, policy: PolicySpec, against: PolicySpec, seed: int
) -> tuple[Policy, Policy]:
    """The two policies of a match, each with its random stream started from `seed`."""
    hero, opponent = (load_policy(spec, game, rules=rules) for spec in (policy, against))
    hero.reseed(derived_seed(seed, Purpose.POLICY, 0))
    opponent.reseed(derived_seed(seed, Purpose.POLICY, 1))
    return hero, opponent


def play_match(
    game: Game,
    rules: Rules,
    hero: Policy,
    opponent: Policy,
    *,
    games: int,
    seed: int,
    purpose: Purpose = Purpose.REPORTING,
    progress: Progress | None = None,
) -> Score:
    players = rules.num_players
    sets = max(2, -(-whole_number("games", games, 1, MAX_GAMES) // players))
    deals = generator(seed, purpose)
    parts = []
    for start in range(0, sets, _SETS_AT_ONCE):
        seeds = deals.integers(1 << 63, size=min(_SETS_AT_ONCE, sets - start))
        parts.append(_play_sets(game, rules, hero, opponent, seeds))
        if progress:
            progress((start + len(seeds)) * players, sets * players)
    by_stage = np.concatenate(parts)
    total = Estimate.of(by_stage.sum(axis=1))
    by_deal = {name: Estimate.of(by_stage[:, stage]) for stage, name in game.stages.items()}
    return Score(total.samples, total.mean, total.ci95, sets * players, by_deal)


def _play_sets(game: Game, rules: Rules, hero: Policy, opponent: Policy, seeds: Array) -> Array:
    """The hero's score [set, stage]."""
    players = rules.num_players
    tables = Tables(game, rules, len(seeds) * players)
    tables.reset_each(np.repeat(seeds, players))
    hero_seat = np.arange(len(tables)) % players
    turn, legal, deal, stage, chips = (
        tables.array[name] for name in ("turn", "legal", "deal", "stage", "chips")
    )
    # Whole numbers until the end, so that equal policies score exactly zero.
    leads = np.zeros((len(tables), max(game.stages) + 1), np.int64)
    for number in range(rules.deals_total):
        stages, rows = stage.copy(), np.arange(len(tables))
        while len(rows):
            # The hero waits until it is on turn everywhere, which keeps its batches large.
            waiting = rows[turn[rows] != hero_seat[rows]]
            policy, movers = (opponent, waiting) if len(waiting) else (hero, rows)
            tables.move(movers, policy.choose(*tables.look(movers)), flow.SKIP_WITHIN_DEAL)
            rows = rows[(deal[rows] == number) & (legal[rows] != 0)]
        everywhere = np.arange(len(tables))
        lead = players * chips[everywhere, hero_seat] - chips.sum(axis=1)
        leads[everywhere, stages] += lead - leads.sum(axis=1)
    return leads.reshape(len(seeds), players, -1).sum(axis=1) / players**2
