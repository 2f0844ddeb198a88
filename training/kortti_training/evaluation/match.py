"""Duplicate matches: one policy against the rest of a table, on the same deals from every seat."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.engine.registry import game_and_rules_of
from kortti.engine.tables import Tables
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, default_opponent, load_policy, load_seats
from kortti.search.think import ThinkPolicy
from kortti.support.errors import KorttiError
from kortti.support.own_code import blamed
from kortti_training.evaluation.control import DEFAULT_REPEATS, MAX_REPEATS, Control
from kortti_training.evaluation.score import Estimate, Score
from kortti_training.seeds import Purpose, derived_seed, generator

DEFAULT_GAMES = 20_000
MAX_GAMES = 100_000_000
_SETS_AT_ONCE = 512
_SLOW_SETS_AT_ONCE = 16  # So that there is progress to show.

Progress = Callable[[int, int], None]
"""Called with the games played so far, and the games in all."""


def evaluate(
    game: Any,
    policy: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec] | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    progress: Progress | None = None,
    network: Any = None,
    control: PolicySpec | None = None,
    repeats: int = DEFAULT_REPEATS,
    **options: Any,
) -> Score:
    """Score a policy spec, or any `policy(observation)`, as `kortti eval` does.

    `game` is a game's name, or an environment whose rules then apply. `options` are
    `num_players` and house rules. `games` is rounded up to whole sets, of which there are at
    least two; a set is one episode's deals, played once from every seat. `against` is one
    policy, or one for each other seat, clockwise; in a game without tips it is `random` by default.
    `network` is the class, or the classes, that checkpoints of your own networks need. A fast
    `control` policy that mostly plays like `policy` takes much of the luck out of the score, by
    playing `repeats` variations of every deal and of every move where the two differ.
    """
    played, rules = game_and_rules_of(game, options)
    against = default_opponent(played) if against is None else against
    hero, others = load_sides(played, rules, policy, against, seed, network)
    controlled = load_control(played, rules, control, repeats, seed, network)
    return play_match(
        played, rules, hero, others, games=games, seed=seed, progress=progress, control=controlled
    )


def load_control(
    game: Game, rules: Rules, spec: PolicySpec | None, repeats: int, seed: int, network: Any = None
) -> Control | None:
    repeats, random = (
        whole_number("repeats", repeats, 1, MAX_REPEATS),
        generator(seed, Purpose.CONTROL),
    )
    if spec is None:
        return None
    policy = load_policy(spec, game, rules=rules, network=network)
    with blamed(policy.origin):
        policy.reseed(int(random.integers(1 << 63)))
    return Control(game, rules, policy, repeats, random)


def load_sides(
    game: Game,
    rules: Rules,
    policy: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec],
    seed: int,
    network: Any = None,
) -> tuple[Policy, list[Policy]]:
    """The hero and the other seats, each policy with its random stream started from `seed`."""
    hero = load_policy(policy, game, rules=rules, network=network)
    others = load_seats(against, game, rules, "against", network)
    for stream, each in enumerate([hero, *_distinct(others)]):
        own_seed = derived_seed(seed, Purpose.POLICY, stream)
        with blamed(each.origin):
            each.reseed(own_seed)
    return hero, others


def _distinct(policies: Sequence[Policy]) -> list[Policy]:
    return list({id(policy): policy for policy in policies}.values())


def play_match(
    game: Game,
    rules: Rules,
    hero: Policy,
    opponent: Policy | Sequence[Policy],
    *,
    games: int,
    seed: int,
    purpose: Purpose = Purpose.REPORTING,
    progress: Progress | None = None,
    control: Control | None = None,
) -> Score:
    """`opponent` plays every other seat, or is a policy for each, clockwise from the hero."""
    players = rules.num_players
    others = opponent if isinstance(opponent, Sequence) else [opponent] * (players - 1)
    sets = max(2, -(-whole_number("games", games, 1, MAX_GAMES) // players))
    deals = generator(seed, purpose)
    stride, parts = _SETS_AT_ONCE, []
    if control and any(isinstance(policy, ThinkPolicy) for policy in (control.policy, *others)):
        raise KorttiError(
            "with a control, it and the opponents play hundreds of times as many moves, "
            "so neither can be think"
        )
    if control or any(isinstance(policy, ThinkPolicy) for policy in (hero, *others)):
        stride = _SLOW_SETS_AT_ONCE
    for start in range(0, sets, stride):
        seeds = deals.integers(1 << 63, size=min(stride, sets - start))
        parts.append(_play_sets(game, rules, hero, others, seeds, control))
        if progress:
            progress((start + len(seeds)) * players, sets * players)
    by_stage, by_seat, gains = map(np.concatenate, zip(*parts, strict=True))
    total = Estimate.of(by_stage.sum(axis=1))
    by_deal = {name: Estimate.of(by_stage[:, stage]) for stage, name in game.stages.items()}
    seats = (Estimate.of(by_seat[:, 0]) if control else total, *map(Estimate.of, by_seat.T[1:]))
    over_control = Estimate.of(gains) if control else None
    return Score(
        total.samples, total.mean, total.ci95, sets * players, by_deal, seats, over_control
    )


def _play_sets(
    game: Game,
    rules: Rules,
    hero: Policy,
    others: Sequence[Policy],
    seeds: Array,
    control: Control | None,
) -> tuple[Array, Array, Array]:
    """The hero's score [set, stage], everyone's [set, seat counted from the hero], and the hero's
    gain over the control [set]."""
    players, policies = rules.num_players, [hero, *_distinct(others)]
    index = {id(policy): number for number, policy in enumerate(policies)}
    owners = np.array([0, *(index[id(policy)] for policy in others)])
    hero_seat = np.arange(len(seeds) * players)[:, None] % players
    seating, each_seed = owners[np.arange(players) - hero_seat], np.repeat(seeds, players)
    if control:
        estimates, gains, chips = control.play(policies, seating, each_seed)
        leads = players * estimates
    else:
        leads, chips = _play_episodes(game, rules, policies, seating, each_seed)
        gains = np.zeros(len(leads))
    final = np.take_along_axis(chips, (hero_seat + np.arange(players)) % players, axis=1)

    def by_set(leads: Array) -> Array:
        return leads.reshape(len(seeds), players, -1).sum(axis=1) / players**2

    everyones = players * final - final.sum(axis=1, keepdims=True)
    return by_set(leads), by_set(everyones), by_set(players * gains)[:, 0]


def _play_episodes(
    game: Game, rules: Rules, policies: Sequence[Policy], seating: Array, seeds: Array
) -> tuple[Array, Array]:
    """The first policy's lead times the players [table, stage], and the chips [table, seat]."""
    players, hero_seat = rules.num_players, (seating == 0).argmax(axis=1)
    tables = Tables(game, rules, len(seeds), any(each.history for each in policies))
    tables.reset_each(seeds)
    turn, legal, deal, stage, chips = (
        tables.array[name] for name in ("turn", "legal", "deal", "stage", "chips")
    )
    # Whole numbers until the end, so that equal policies score exactly zero.
    leads = np.zeros((len(tables), max(game.stages) + 1), np.int64)
    for number in range(rules.deals_total):
        stages, rows = stage.copy(), np.arange(len(tables))
        while len(rows):
            # The hero waits until it is on turn everywhere, which keeps its batches large.
            on_turn = seating[rows, turn[rows]]
            policy, movers = policies[owner := on_turn.max()], rows[on_turn == owner]
            tables.move(movers, policy.choose_at(tables, movers), flow.SKIP_WITHIN_DEAL)
            rows = rows[(deal[rows] == number) & (legal[rows] != 0)]
        everywhere = np.arange(len(tables))
        lead = players * chips[everywhere, hero_seat] - chips.sum(axis=1)
        leads[everywhere, stages] += lead - leads.sum(axis=1)
    return leads, chips
