"""What a search wins from copies of a policy when it knows just how they play."""

from typing import Any

from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.policies.loading import PolicySpec
from kortti.search.base import Search
from kortti.search.think import ThinkPolicy
from kortti_training.evaluation.control import DEFAULT_REPEATS
from kortti_training.evaluation.match import Progress, load_control, load_sides, play_match
from kortti_training.evaluation.score import Score
from kortti_training.seeds import Purpose, derived_seed

DEFAULT_GAMES = 200


def attack_by_search(
    game: Game,
    rules: Rules,
    policy: PolicySpec,
    samples: int | None = None,
    games: int | None = None,
    seed: int = 0,
    network: Any = None,
    progress: Progress | None = None,
) -> Score:
    """`think` on the policy itself. A policy scores zero against itself, so this is the gain."""
    model, others = load_sides(game, rules, policy, policy, seed, network)
    if isinstance(model, Search):  # Playing deals out with a search would take days.
        model, control = model.player, None
    else:
        control = load_control(game, rules, model, DEFAULT_REPEATS, seed)
    stream = derived_seed(seed, Purpose.POLICY, len(others) + 1)
    hero = ThinkPolicy(model, samples, stream, attacker=True)
    games = DEFAULT_GAMES if games is None else games
    return play_match(
        game, rules, hero, others, games=games, seed=seed, progress=progress, control=control
    )
