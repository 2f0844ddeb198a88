"""Pins a release in a folder of its own. Run it once, with that release's code and docs:

    python tests/promises/release.py CHECKOUT

Then write the folder's `names.toml` by hand, with the names that are new in its docs.
"""

import hashlib
import json
import re
import sys
import tempfile
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import typer

import kortti
import kortti_training
from kortti.playouts import random_playouts
from kortti_app.cli import app

SAMPLES = Path(__file__).parents[1] / "samples"
GAMES = {"davoserjazz": "Davoserjazz", "fan_tan": "FanTan", "newmarket": "Newmarket"}
HOUSE_RULES = {
    "davoserjazz": {"games": 2, "deals": (2, 5, 6), "ace_low": True, "payout": (3, 1)},
    "fan_tan": {"games": 3, "ace_low": True, "payout": (2, 1)},
    "newmarket": {"rounds": 2, "fouls": True, "lead_passes": "around"},
}


def flags():
    """By command: all spellings of its options."""
    group = typer.main.get_command(app)
    return {
        name: [o for p in command.params if p.param_type_name == "option" for o in p.opts]
        for name, command in {"": group, **group.commands}.items()
    }


def config_defaults():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.toml").write_text('game = "fan_tan"\nminutes = 1')
        config = kortti_training.load_config(Path(folder, "bare.toml"))
    return config.model_dump(mode="json", exclude_none=True)


def episodes(game, options):
    """Everything that the AEC, batch and Gymnasium envs show of some seeded episodes."""
    module = getattr(kortti, f"{game}_v0")
    env = module.env(**options)
    for seed in (7, None):
        env.reset(seed=seed)
        for step, _ in enumerate(env.agent_iter()):
            seen, reward, terminated, *_ = env.last()
            yield from (seen["observation"], seen["action_mask"], reward, env.state())
            env.step(None if terminated else nth_legal(seen["action_mask"][None], step)[0])
    yield content_of(kortti.records.record_of(env))

    tables = module.batch_env(8, skip_forced=True, **options)
    turn = tables.reset(seed=7)
    for step in range(300):
        turn = tables.step(nth_legal(turn.action_mask, step))
        observation, mask, player, rewards, done = turn
        yield from (observation, mask, player, rewards, done)

    envs = gymnasium.make_vec(f"kortti/{GAMES[game]}-v0", 4, opponents="tips", **options)
    infos = envs.reset(seed=7)[1]
    for step in range(80):
        *arrays, infos = envs.step(nth_legal(infos["action_mask"], step))
        yield from arrays
    yield random_playouts(game, 50, seed=7, **options).chips


def histories(game, options):
    """What `history=True` adds: the order of the moves, and the records of a batch."""
    tables = kortti.batch_env(game, 8, history=True, **options)
    turn = tables.reset(seed=7)
    for step in range(300):
        turn = tables.step(nth_legal(turn.action_mask, step))
        yield from (turn.observation, turn.history)
    yield content_of(kortti.records.record_of(tables, table=3))


def sessions(game, options):
    """The deals and the policies' choices that follow from the seed in a saved game."""
    from kortti_app.session import Session  # Not in 0.1.0.

    env = kortti.env(game, **options)
    seats = ["human", "tips"] + ["random"] * (options["num_players"] - 2)
    session = Session(env.game, env.rules, seats, seed=7)
    while not session.finished:
        move = session.automatic_move()
        session.play(session.legal[0] if move is None else move)
    yield content_of(session.record())


def content_of(record):
    """Its text, whichever version of the format it is written in."""
    text = re.sub(r'"version": \d+', '"version": 1', kortti.records.record_to_json(record))
    return np.frombuffer(text.encode(), "u1")


def nth_legal(masks, step):
    wanted = (step * 7 + np.arange(len(masks))) % masks.sum(axis=1)
    return (masks.cumsum(axis=1) > wanted[:, None]).argmax(axis=1)


def moves(game, spec, options):
    """What a policy plays along some episodes, and its score in a short match."""
    tables = getattr(kortti, f"{game}_v0").batch_env(8, skip_forced=True, **options)
    with warnings.catch_warnings(action="ignore"):
        policy = kortti.load_policy(spec, tables, seed=5)
    turn = tables.reset(seed=11)
    for step in range(300):
        yield policy(turn) if "history" in options else policy(turn.observation, turn.action_mask)
        turn = tables.step(nth_legal(turn.action_mask, step))
    yield kortti_training.evaluate(tables, policy, "random", games=24, seed=2).samples


def digest(arrays):
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(np.asarray(array, "<f8").tobytes())
    return hashed.hexdigest()[:16]


def seeded(case):
    """The digest of a case such as `fan_tan 5 house tips`, or `fan_tan 4 usual+history tips`."""
    game, players, rules, spec = case.split()
    options = {"num_players": int(players)} | (HOUSE_RULES[game] if "house" in rules else {})
    options |= {"history": True} if "history" in rules else {}
    if play := {"episodes": episodes, "histories": histories, "sessions": sessions}.get(spec):
        return digest(play(game, options))
    return digest(moves(game, SAMPLES / spec if spec.endswith("safetensors") else spec, options))


def cases():
    tables = [f"{players} usual" for players in range(3, 8)] + ["3 house", "6 house"]
    for game in GAMES:
        yield from (f"{game} {table} episodes" for table in tables)
        for table in ("4 usual", "7 usual", "5 house"):
            for spec in ("random", "tips", "search:3", "histories", "sessions"):
                yield f"{game} {table} {spec}"
            yield f"{game} {table}+history pretrained"


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def save_examples(checkout, folder):
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        if blocks := [f"```python\n{block}```\n" for block in examples(page)]:
            (folder / page.name).write_text("\n".join(blocks), "utf-8")


if __name__ == "__main__":
    folder = Path(__file__).parent / kortti.__version__
    (folder / "examples").mkdir(parents=True)
    save_examples(Path(sys.argv[1]), folder / "examples")
    digests = {case: seeded(case) for case in cases()}
    pins = {"flags": flags(), "config": config_defaults(), "digests": digests}
    (folder / "pins.json").write_text(json.dumps(pins, indent=1) + "\n")
