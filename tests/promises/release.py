"""Describes what a release offers. Run it once at each release, and never remake its output:

python tests/promises/release.py > tests/samples/release-VERSION.json
"""

import hashlib
import importlib
import inspect
import json
import pkgutil
import re
import tomllib
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import tomli_w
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
WITH_ALL = ["kortti", "kortti.records", "kortti.render", "kortti_training"]
WITH_ALL += ["kortti_training.evaluation"]
IN_THE_DOCS = [
    *(f"kortti.{game}_v0:{name}" for game in GAMES for name in ("env", "raw_env", "batch_env")),
    "kortti.adapters.masked:MaskInObservation",
    "kortti.adapters.sb3:SB3VecEnv",
    "kortti.adapters.single:SingleSeatEnv",
    "kortti.adapters.vector:SingleSeatVectorEnv",
    "kortti.playouts:random_playouts",
    "kortti.policies.checkpoint:Checkpoint",
    "kortti_training.evaluation.ladder:load_entrants",
    "kortti_training.evaluation.ladder:play_ladder",
]


def named(name):
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def public_names():
    listed = [f"{m}:{name}" for m in WITH_ALL for name in importlib.import_module(m).__all__]
    return sorted({*listed, *IN_THE_DOCS})


def parameters(function):
    """Each one's name, kind and default. None for what has no signature."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [[p.name, p.kind.name, default_of(p)] for p in found]


def default_of(parameter):
    if parameter.default is parameter.empty:
        return None
    return "function" if inspect.isfunction(parameter.default) else repr(parameter.default)


def objects(scratch):
    """One of each kind of thing that the public functions return."""
    env, tables = kortti.fan_tan_v0.env(), kortti.fan_tan_v0.batch_env(2)
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    record = kortti.records.record_of(env)
    statuses = []
    result = kortti_training.train(SAMPLES / "config-v1.toml", scratch, on_status=statuses.append)
    ladders = importlib.import_module("kortti_training.evaluation.ladder")
    entrants = ladders.load_entrants(env.game, env.rules, ["tips", "random"])
    return {
        "env": env,
        "batch_env": tables,
        "turn": tables.reset(seed=0),
        "gymnasium env": gymnasium.make("kortti/FanTan-v0").unwrapped,
        "vector env": gymnasium.make_vec("kortti/FanTan-v0", 2),
        "rules": env.rules,
        "layout": env.game.layout,
        "record": record,
        "step": next(kortti.records.steps_of(record)),
        "tips": kortti.load_policy("tips", env),
        "search": kortti.load_policy("search", env),
        "playouts": random_playouts("fan_tan", 1),
        "result": result,
        "config": result.config,
        "checkpoint": result.latest,
        "status": statuses[-1],
        "score": result.scores[4],
        "ladder": ladders.play_ladder(env.game, env.rules, entrants, games=8),
    }


def members(thing):
    """The attributes that kortti itself gives it, with the parameters of its methods."""
    own = [vars(kind) for kind in type(thing).__mro__ if kind.__module__.startswith("kortti")]
    names = {name for found in (*own, getattr(thing, "__dict__", {})) for name in found}
    names = {name for name in names if not re.match("_|model_", name)}
    return {name: parameters(getattr(thing, name)) for name in sorted(names)}


def flags():
    """By command: the names of its arguments in order, and all spellings of its options."""
    group = typer.main.get_command(app)
    return {
        name: {
            "arguments": [p.metavar for p in command.params if p.param_type_name == "argument"],
            "options": [o for p in command.params if p.param_type_name == "option" for o in p.opts],
        }
        for name, command in {"": group, **group.commands}.items()
    }


def config_defaults(scratch):
    (scratch / "bare.toml").write_text('game = "fan_tan"\nminutes = 1')
    config = kortti_training.load_config(scratch / "bare.toml")
    return tomllib.loads(tomli_w.dumps(config.model_dump(exclude_none=True)))


def modules():
    found = [pkgutil.walk_packages(p.__path__, f"{p.__name__}.") for p in (kortti, kortti_training)]
    return sorted(m.name for package in found for m in package if not m.name.endswith("__main__"))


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
    yield np.frombuffer(kortti.records.record_to_json(kortti.records.record_of(env)).encode(), "u1")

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
        yield policy(turn.observation, turn.action_mask)
        turn = tables.step(nth_legal(turn.action_mask, step))
    yield kortti_training.evaluate(tables, policy, "random", games=24, seed=2).samples


def digest(arrays):
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(np.asarray(array, "<f8").tobytes())
    return hashed.hexdigest()[:16]


def seeded(case):
    """The digest of a case such as `fan_tan 5 house tips`."""
    game, players, rules, spec = case.split()
    options = {"num_players": int(players)} | (HOUSE_RULES[game] if rules == "house" else {})
    if spec == "episodes":
        return digest(episodes(game, options))
    return digest(moves(game, SAMPLES / spec if spec.endswith("safetensors") else spec, options))


def cases():
    tables = [f"{players} usual" for players in range(3, 8)] + ["3 house", "6 house"]
    for game in GAMES:
        yield from (f"{game} {table} episodes" for table in tables)
        for spec in ("random", "tips", "search:3", "pretrained"):
            yield from (f"{game} {table} {spec}" for table in ("4 usual", "7 usual", "5 house"))
    yield "davoserjazz 4 usual checkpoint-v1.safetensors"
    yield "fan_tan 3 house run-v1/best.safetensors"


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        offer = {
            "names": {name: parameters(named(name)) for name in public_names()},
            "objects": {kind: members(x) for kind, x in objects(Path(folder, "run")).items()},
            "flags": flags(),
            "config": config_defaults(Path(folder)),
            "modules": modules(),
            "digests": {case: seeded(case) for case in cases()},
        }
    parts = (
        f" {json.dumps(key)}: " + json.dumps(part, indent=2)
        if isinstance(part, list)
        else f" {json.dumps(key)}: {{\n"
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items())
        + "\n }"
        for key, part in offer.items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")
