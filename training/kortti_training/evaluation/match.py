"""Duplicate matches: one policy against the rest of a table, on the same deals from every seat."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine import flow
from kortti.engine.game import Game
from kortti.engine.options import Rules, teams_of, whole_number
from kortti.engine.registry import game_and_rules_of
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.engine.utility import LEAD_A_CHIP, leads_of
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
    partner: PolicySpec | None = None,
    **options: Any,
) -> Score:
    """Score a policy spec, or any `policy(observation)`, as `kortti eval` does.

    `game` is a game's name, or an environment whose rules then apply. `options` are
    `num_players` and house rules. `games` is rounded up to whole sets, of which there are at
    least two; a set is one episode's deals, played once from every seat. `against` is one
    policy, or one for each other seat, clockwise; in a game without tips it is `random` by default.
    In a game with teams, `policy` has all seats of a team, or `partner` has the others of them.
    `network` is the class, or the classes, that checkpoints of your own networks need. A fast
    `control` policy that mostly plays like `policy` takes much of the luck out of the score, by
    playing `repeats` variations of every deal and of every move where the two differ.
    """
    played, rules = game_and_rules_of(game, options)
    against = default_opponent(played) if against is None else against
    hero, others = load_sides(played, rules, policy, against, seed, network)
    controlled = load_control(played, rules, control, repeats, seed, network)
    beside = load_partner(played, rules, partner, seed, network)
    return play_match(
        played,
        rules,
        hero,
        others,
        games=games,
        seed=seed,
        progress=progress,
        control=controlled,
        partner=beside,
    )


def load_partner(
    game: Game, rules: Rules, spec: PolicySpec | None, seed: int, network: Any = None
) -> Policy | None:
    if spec is None:
        return None
    if len(teams_of(rules)) == rules.num_players:
        raise KorttiError(f"a partner needs a game with teams, and {game.id} has none")
    policy = load_policy(spec, game, rules=rules, network=network)
    with blamed(policy.origin):
        policy.reseed(derived_seed(seed, Purpose.POLICY, MAX_PLAYERS + 1))
    return policy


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
    others = load_seats(against, game, rules, "against", network, opposing_seats(rules))
    for stream, each in enumerate([hero, *_distinct(others)]):
        own_seed = derived_seed(seed, Purpose.POLICY, stream)
        with blamed(each.origin):
            each.reseed(own_seed)
    return hero, others


def opposing_seats(rules: Rules) -> int:
    return rules.num_players - min(map(len, teams_of(rules)))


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
    partner: Policy | None = None,
) -> Score:
    """`opponent` plays all the other sides' seats, or is a policy for each, clockwise."""
    players = rules.num_players
    others = opponent if isinstance(opponent, Sequence) else [opponent] * (players - 1)
    distinct = _distinct([*others, *filter(None, [partner])])
    policies, numbers = [hero, *distinct], {id(p): n for n, p in enumerate(distinct, 1)}
    heroes, seating = _seatings(
        rules, numbers.get(id(partner), 0), [numbers[id(p)] for p in others]
    )
    sets = max(2, -(-whole_number("games", games, 1, MAX_GAMES) // len(heroes)))
    deals = generator(seed, purpose)
    stride, parts = _SETS_AT_ONCE, []
    if control and any(isinstance(policy, ThinkPolicy) for policy in (control.policy, *distinct)):
        raise KorttiError(
            "with a control, it and the opponents play hundreds of times as many moves, "
            "so neither can be think"
        )
    if control or any(policy.is_slow for policy in policies):
        stride = _SLOW_SETS_AT_ONCE
    for start in range(0, sets, stride):
        seeds = deals.integers(1 << 63, size=min(stride, sets - start))
        parts.append(_play_sets(game, rules, policies, heroes, seating, seeds, control))
        if progress:
            progress((start + len(seeds)) * len(heroes), sets * len(heroes))
    by_stage, by_seat, gains = map(np.concatenate, zip(*parts, strict=True))
    total = Estimate.of(by_stage.sum(axis=1))
    by_deal = {name: Estimate.of(by_stage[:, stage]) for stage, name in game.stages.items()}
    seats = (Estimate.of(by_seat[:, 0]) if control else total, *map(Estimate.of, by_seat.T[1:]))
    over_control = Estimate.of(gains) if control else None
    return Score(
        total.samples, total.mean, total.ci95, sets * len(heroes), by_deal, seats, over_control
    )


def _seatings(rules: Rules, partner: int, opponents: list[int]) -> tuple[Array, Array]:
    """The hero's seat in each game of a set, and the policies' numbers [game, seat]."""
    teams, players = teams_of(rules), rules.num_players
    heroes = list(range(players))
    # Partners with one policy, against one other, make the same game from either of their seats.
    if not partner and len({*opponents}) == 1 and len({*map(len, teams)}) == 1:
        heroes = [team[0] for team in teams]
    seating = np.zeros((len(heroes), players), np.int64)
    for seats, hero in zip(seating, heroes, strict=True):
        team = next(team for team in teams if hero in team)
        others = [seat for seat in np.roll(range(players), -hero) if seat not in team]
        seats[team], seats[hero], seats[others] = partner, 0, opponents[: len(others)]
    return np.array(heroes), seating


def _play_sets(
    game: Game,
    rules: Rules,
    policies: Sequence[Policy],
    heroes: Array,
    seating: Array,
    seeds: Array,
    control: Control | None,
) -> tuple[Array, Array, Array]:
    """The hero's score [set, stage], everyone's [set, seat counted from the hero], and the hero's
    gain over the control [set]."""
    games, players, sets = len(heroes), rules.num_players, len(seeds)
    heroes, seating, seeds = np.tile(heroes, sets), np.tile(seating, (sets, 1)), seeds.repeat(games)
    if control:
        leads, gains, ends = control.play(policies, seating, heroes, seeds)
    else:
        leads, ends = _play_episodes(game, rules, policies, seating, heroes, seeds)
        gains = np.zeros(len(leads))
    everyones = np.column_stack([leads_of(ends, (heroes + n) % players) for n in range(players)])

    def by_set(leads: Array) -> Array:
        """Whole numbers until here, so that equal policies score exactly zero."""
        return leads.reshape(sets, games, -1).sum(axis=1) / (games * LEAD_A_CHIP)

    return by_set(leads), by_set(everyones), by_set(gains)[:, 0]


def _play_episodes(
    game: Game,
    rules: Rules,
    policies: Sequence[Policy],
    seating: Array,
    heroes: Array,
    seeds: Array,
) -> tuple[Array, Array]:
    """The hero's lead [table, stage], and the last tables."""
    tables, everywhere = Tables(game, rules, len(seeds)), np.arange(len(seeds))
    tables.reset_each(seeds)
    turn, deal, stage = (tables.array[name] for name in ("turn", "deal", "stage"))
    leads, in_play = np.zeros((len(tables), max(game.stages) + 1), np.int64), tables.in_play
    while len(rows := np.flatnonzero(in_play)):
        stages, number = stage.copy(), deal[rows[0]]
        while len(rows):
            # The hero waits until it is on turn everywhere, which keeps its batches large.
            on_turn = seating[rows, turn[rows]]
            policy, movers = policies[owner := on_turn.max()], rows[on_turn == owner]
            tables.move(movers, policy.choose_at(tables, movers), flow.SKIP_WITHIN_DEAL)
            rows = rows[(deal[rows] == number) & (in_play[rows] != 0)]
        leads[everywhere, stages] += leads_of(tables.array, heroes) - leads.sum(axis=1)
    return leads, tables.array
