"""`kortti beliefs`."""

from pathlib import Path
from typing import Annotated

import typer

from kortti.support.errors import KorttiError
from kortti_app.cli import shared
from kortti_training.extras import require_training
from kortti_training.runs.allocator import keep_freed_memory

_MOST_POSITIONS = 10**10


def beliefs(
    game_name: shared.GameName,
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=shared.SPEC_HELP)],
    out: Annotated[
        Path | None,
        shared.path_option(
            metavar="FILE", show_default="beside the checkpoint, where think finds it"
        ),
    ] = None,
    positions: Annotated[int, typer.Option(help="The budget: about 1,500 a second.")] = 400_000,
    seed: shared.Seed = 0,
    rule: shared.HouseRules = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
    network: shared.Networks = None,
) -> None:
    """Learn where the unseen cards lie, at tables where most seats play like a policy."""
    require_training()
    from kortti.engine.options import whole_number
    from kortti.networks.beliefs import file_name
    from kortti.policies.loading import load_policy
    from kortti.policies.spec import Spec
    from kortti.records.targets import free_path, write_file
    from kortti_training.beliefs import tables_for, train_beliefs

    game, rules = shared.game_and_rules(game_name, None, rule)
    whole_number("--positions", positions, 1, _MOST_POSITIONS)
    player = load_policy(policy, game, seed, network=network)
    if getattr(player, "belief_head", None):
        raise KorttiError(f"{policy} has a belief head of its own, so there is nothing to learn")
    if out is None:
        if Spec.parse(policy).is_built_in or not (file := getattr(player, "file", None)):
            raise KorttiError(f"{policy} is not a checkpoint of yours, so name a file with --out")
        out = file.with_name(file_name(game))
    target = free_path(out, overwrite, how="add --overwrite")
    all_rules = [shared.game_and_rules(game_name, n, rule)[1] for n in tables_for(player, rules)]
    keep_freed_memory()
    with shared.progress_bar("Learning") as progress:
        learned = train_beliefs(player, all_rules, positions, seed, progress)
    write_file(target, learned.to_bytes(), overwrite=True)
    shared.console().print(f"Learned from {positions:,} positions: {target}")
