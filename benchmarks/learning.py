"""What the general network learns: equilibria, strength beside `cards`, beliefs and imitation.

Each run has one thread, and as many run at once as there are cores.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

import kortti
import kortti_training
from benchmarks.markdown import table
from kortti_training.config.keys import Config
from kortti_training.evaluation.exact import tree_of
from kortti_training.evaluation.score import Estimate
from kortti_training.runs.allocator import keep_freed_memory

GENERAL = {"network.kind": "general", "network.features": False}
CARDS = {"network.kind": "cards"}
QUIET = {"threads": 1, "evaluation.final_games": 2, "evaluation.sample_game": False}
ABLATIONS = {
    "the defaults": {},
    "no magnet": {"ppo.magnet": 0},
    "no pull toward rare actions": {"ppo.rare_actions": 0},
}


def trained(folder: Path, game: str, minutes: float, seed: int, settings: dict) -> Path:
    keep_freed_memory()
    out = folder / f"{game}-{seed}-{abs(hash(str((minutes, settings))))}"
    config = out.with_suffix(".toml")
    config.write_text(f'game = "{game}"\nminutes = {minutes}\nseed = {seed}\n')
    kortti_training.train(config, out, settings=QUIET | settings)
    return out


def as_general_trains(game: str) -> dict:
    """`cards` with the general network's width and PPO settings, not its weaker defaults."""
    own = Config.of({"game": game, "minutes": 1} | GENERAL).settings()
    shared = {key: value for key, value in own.items() if key.startswith(("ppo.", "network.w"))}
    return shared | CARDS | {"evaluation.times": own["evaluation.times"]}


def equilibrium(folder: Path, game: str, minutes: float, seed: int, settings: dict) -> dict:
    run, env = trained(folder, game, minutes, seed, settings), kortti.env(game)
    specs = {"": run, ", last weights": run / "latest.safetensors"}
    tree = tree_of(env.game, env.rules)
    return {name: tree.exploitability(kortti.load_policy(s, env)) for name, s in specs.items()}


def belief_error(policy: kortti.Policy) -> float:
    """The mean of (1 − p)² at the true holders, as a share of that of even deals, in self-play."""
    tables, errors = kortti.batch_env(policy.game, 24, skip_forced=True), []
    turn = tables.reset(seed=1)
    for step in range(240):
        hands, beliefs = tables.hands()[:, 1:], policy.beliefs(turn)[:, 1:]
        for row in range(step % 4, tables.num_envs, 4):
            seen = {"observation": turn.observation[row], "action_mask": turn.action_mask[row]}
            even = kortti.card_chances(seen, tables, infer=None, n=1024)[1:]
            errors.append([np.square(1 - p[hands[row]]).sum() for p in (beliefs[row], even)])
        turn = tables.step(policy(turn))
    own, even = np.sum(errors, axis=0)
    return own / even


def beside(game: str, general: Path, name: str, other: Path) -> dict:
    games = 1500 if game in ("davoserjazz", "hearts") else 6000
    return {
        f", against {name}": kortti_training.evaluate(game, general, other, games=games, seed=9),
        f", {name} against `tips`": against_tips(game, other),
    }


def against_tips(game: str, run: Path) -> Estimate:
    games = 6000 if game in ("davoserjazz", "hearts") else 24_000
    return kortti_training.evaluate(game, run, "tips", games=games, seed=9)


def strength(folder: Path, game: str, minutes: float, seed: int) -> dict:
    general = trained(folder, game, minutes, seed, GENERAL)
    scores: dict = {", against `tips`": against_tips(game, general)}
    for name, settings in {"`cards`": CARDS, "tuned `cards`": as_general_trains(game)}.items():
        scores |= beside(game, general, name, trained(folder, game, minutes, seed, settings))
    if game == "davoserjazz":
        scores[", error of the beliefs"] = belief_error(kortti.load_policy(general, game))
    return scores


def imitation(folder: Path, game: str, minutes: float, seed: int) -> dict:
    keep_freed_memory()
    settings = {"minutes": minutes, "seed": seed, "threads": 1}
    result = kortti_training.imitate(
        game, ["pretrained-0.2"], folder / f"like-{seed}", settings=settings
    )
    score = kortti_training.evaluate(game, result.checkpoint, "tips", games=40_000, seed=9)
    return {", agreement": result.agreement, ", against `tips`": score}


PARTS = {
    "leduc": {"Leduc, exploitability": (equilibrium, "leduc_poker", 5, {})},
    "davoserjazz": {"Davoserjazz": (strength, "davoserjazz", 2)},
    **{g: {g: (strength, g, 1)} for g in ("hearts", "spades", "oh_hell", "gin_rummy")},
    "imitation": {"Imitating Fan-Tan's agent": (imitation, "fan_tan", 2)},
    "kuhn": {"Kuhn, exploitability": (equilibrium, "kuhn_poker", 1, {})},
    "ablations": {
        f"Leduc with {name}": (equilibrium, "leduc_poker", 1, changes)
        for name, changes in ABLATIONS.items()
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every budget")
    args = parser.parse_args()
    print(table(["Measure", "Minutes", "Median", "By seed"], []), flush=True)
    with TemporaryDirectory() as folder, ProcessPoolExecutor(None, get_context("spawn")) as pool:
        started = {
            (title, minutes * args.scale): [
                pool.submit(job, Path(folder), game, minutes * args.scale, seed, *more)
                for seed in range(args.seeds)
            ]
            for part in args.only
            for title, (job, game, minutes, *more) in PARTS[part].items()
        }
        for (title, minutes), futures in started.items():
            results = [future.result() for future in futures]
            for name in results[0]:
                each = [result[name] for result in results]
                middle = median(one.mean if isinstance(one, Estimate) else one for one in each)
                texts = (str(one) if isinstance(one, Estimate) else f"{one:.3f}" for one in each)
                print(
                    f"| {title}{name} | {minutes:g} | {middle:.3f} | {', '.join(texts)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
