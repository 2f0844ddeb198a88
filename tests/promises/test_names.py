"""The names that a release's user docs show are still there, and take the calls that were shown."""

import importlib
import inspect
import shutil
import tomllib
from operator import attrgetter
from pathlib import Path

import gymnasium
import pytest

import kortti
import kortti_training
from kortti_app.session import Session
from promises.release import SAMPLES

LISTS = sorted(Path(__file__).parent.glob("*/names.toml"))

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")


def documented(part):
    """Each owner, with its names in all releases."""
    found = {}
    for path in LISTS:
        for owners, names in tomllib.loads(path.read_text())[part].items():
            for owner in owners.split():
                found.setdefault(owner, []).extend(names)
    return found


def check_takes(function, shown):
    """`shown` is a list of parameters, as in a `def`."""
    now = inspect.signature(function)
    then = inspect.signature(eval(f"lambda {shown}: None")).parameters.values()
    by_place = [p.name for p in then if p.kind is not p.KEYWORD_ONLY]
    by_name = {p.name: p.name for p in then if p.kind is p.KEYWORD_ONLY}
    placed = now.bind_partial(*by_place, **by_name).arguments
    required = [p for p in then if p.default is p.empty]
    if required:  # An entry that only adds options need not repeat the rest.
        keywords = {p.name: 0 for p in required if p.name in by_name}
        now.bind(*(0 for p in required if p.name in by_place), **keywords)
    for p in then:
        if p.kind is p.POSITIONAL_OR_KEYWORD:
            assert placed.get(p.name) == p.name, f"{p.name} is moved or renamed"
        if p.default not in (p.empty, ...):
            assert now.parameters[p.name].default == p.default, f"{p.name} has another default"


def check_has(owner, entry):
    name, is_called, shown = entry.removesuffix(")").partition("(")
    try:
        found = attrgetter(name)(owner)
        if is_called:
            check_takes(found, shown)
    except Exception as error:
        error.add_note(f"documented as {entry}")
        raise


@pytest.mark.parametrize(
    "now",
    [
        lambda b, a=1, c=2: None,
        lambda a, b=2, c=2: None,
        lambda a, b=1: None,
        lambda a, b, c=2: None,
        lambda a, *, b=1, c=2: None,
        lambda a, b=1, c=2, *, d: None,
    ],
)
def test_the_check_of_calls_can_fail(now):
    check_takes(lambda renamed, b=1, d=3, c=2: None, "a, /, b=1, *, c=...")
    with pytest.raises((AssertionError, TypeError)):
        check_takes(now, "a, /, b=1, *, c=...")


@pytest.mark.parametrize("module", documented("modules"))
def test_names_in_modules(module):
    for entry in documented("modules")[module]:
        check_has(importlib.import_module(module), entry)


def test_the_kinds_of_error():
    for kind in (kortti.IllegalMoveError, kortti.CheckpointError, kortti.OwnCodeError):
        assert issubclass(kind, kortti.KorttiError)
    assert issubclass(kortti.KorttiError, ValueError)
    assert issubclass(kortti.NotResetError, RuntimeError)


HANDED = {}


def loss(batch):
    HANDED["loss_batch"] = batch
    return kortti_training.ppo_loss(batch)


def reward(decisions):
    HANDED["decisions"] = decisions
    return decisions.chips


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """One of each kind of thing that users are handed."""
    run = tmp_path_factory.mktemp("promises") / "run"
    own = {"ppo.loss": loss, "ppo.reward": reward}
    result = kortti_training.train(SAMPLES / "config-v1.toml", run, settings=own)
    report = kortti_training.report(run)
    finished = shutil.copytree(SAMPLES.parent / "experiments/samples/sweep-v1", run / "sweep")
    grid = {"seeds": 2, "vary": {"ppo.epochs": [1, 2]}}
    env, tables = kortti.env("fan_tan", history=True), kortti.batch_env("fan_tan", 2, history=True)
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    record = kortti.records.record_of(env)
    return HANDED | {
        "env": env,
        "batch_env": tables,
        "turn": tables.reset(seed=0),
        "gymnasium_env": gymnasium.make("kortti/FanTan-v0").unwrapped,
        "sampled_tables": kortti.determinize(env.last()[0], env, n=1)[0],
        "tips": kortti.load_policy("tips", env),
        "search": kortti.load_policy("search", env),
        "agent": kortti.load_policy("pretrained", env),
        "record": record,
        "step": next(iter(kortti.records.steps_of(record))),
        "playouts": kortti.random_playouts("fan_tan", 1),
        "result": result,
        "score": result.scores[4],
        "checkpoint": result.latest,
        "report": report,
        "sweep": kortti_training.sweep(finished / "sample.toml", finished, resume=True, **grid),
        "group": report.groups[0],
        "session": Session(env.game, env.rules, ["human", "tips", "tips", "tips"], seed=0),
    }


@pytest.mark.parametrize("kind", documented("objects"))
def test_members_of_objects(kind, objects):
    for entry in documented("objects")[kind]:
        check_has(objects[kind], entry)
