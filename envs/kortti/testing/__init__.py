"""Checking that a game keeps kortti's contracts. docs/your_own_game.md lists them."""

from typing import Any

from kortti.engine.options import true_or_false, whole_number
from kortti.engine.registry import game_and_rules_of, game_of
from kortti.engine.tables import checked_seed
from kortti.testing.checks import Plan, run_checks
from kortti.testing.child import in_child, is_child

__all__ = ["check_game"]


def check_game(
    game: Any,
    *,
    moves: int = 10_000,
    seed: int = 0,
    hidden_hands: bool = True,
    isolated: bool = True,
    patience: int = 10,
    **options: Any,
) -> None:
    """Play random episodes of about `moves` moves in all, and raise a KorttiError at a fault.

    `game` is a `Game`, registered or not, or a name. `options` are its house rules; without
    `num_players`, every player count is tried. `hidden_hands=False` lets a seat see others' cards.

    The checks run in a new process, with bounds checks on, which is ended if one step takes
    `patience` seconds. With `isolated=False` they run in this one, without either safeguard.
    """
    if is_child():  # The child has imported a module that checks its own game.
        return
    found = game_of(game)
    counts = [options["num_players"]] if "num_players" in options else found.options.seats
    plan = Plan(
        found,
        [game_and_rules_of(game, {**options, "num_players": n})[1] for n in counts],
        whole_number("moves", moves, 1, 10**9),
        checked_seed(seed),
        true_or_false("hidden_hands", hidden_hands),
    )
    if true_or_false("isolated", isolated):
        in_child(plan, whole_number("patience", patience, 1, 86_400))
    else:
        run_checks(plan, lambda task: None)
