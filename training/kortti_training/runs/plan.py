"""From a config, flags and perhaps an earlier run, to the state that training starts from."""

import json
import math
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kortti.engine.views import view_type
from kortti.networks.architecture import Shape, architecture_for
from kortti.networks.network import NetworkPolicy
from kortti.networks.own_network import OwnNetwork, OwnShape, class_for, network_class
from kortti.policies.checkpoint import FORMAT
from kortti.support.errors import KorttiError
from kortti.support.memory import require_memory
from kortti_training.config.contents import by_content, contents_of
from kortti_training.config.explain import all_keys
from kortti_training.config.files import Request, shipped_configs
from kortti_training.config.keys import Config
from kortti_training.config.settings import BUDGETS, Settings, code_in, flattened, merged
from kortti_training.evaluation.exact import TooLarge, tree_of
from kortti_training.ppo.models import initial_weights, weights_of
from kortti_training.runs.results import RESULT
from kortti_training.runs.state import RunState, Snapshot
from kortti_training.seeds import Purpose, derived_seed, generator

# Generous estimates: what is stored of a decision, and its activations for each unit of width.
_DECISIONS_A_DEAL, _BYTES_A_DECISION, _BYTES_A_UNIT = 50, 400, 200
# A save holds each weight three times. Beside the pool are latest, best and Adam's two moments.
_COPIES_IN_A_SAVE, _OTHER_SNAPSHOTS = 3, 4
_BYTES_OF_LATER_FACTS = 1 << 16
_YARDSTICK = ("game", "evaluation.against", "evaluation.games", "evaluation.seed")
_NOT_LEARNT_BY = ("evaluation.", "device", "opponents.networks", "save_", "rank_timeout_")
# Steps that suit new weights would undo much of what a trained network knows.
_MOST_FOR_A_TRAINED_START = {"ppo.learning_rate": 1e-3, "ppo.entropy": 0.02}


def new_run(request: Request) -> RunState:
    config = request.config()
    shape: Shape | OwnShape
    game, network = config.played_game(), config.network
    if config.start_from is not None:
        start = config.load_policy(config.start_from)
        if not isinstance(start, NetworkPolicy):
            raise KorttiError(f"start_from must be a checkpoint, not {config.start_from!r}")
        shape, weights = start.checkpoint.shape, start.checkpoint.weights
        if isinstance(shape, Shape) and (shape.kind, network.kind) == ("features", "tells"):
            shape = replace(shape, architecture=architecture_for("tells", game))
            weights = shape.grown(game, weights)
        config = _with_network_of(shape, config, request, start.own and type(start.own.module))
        config = _with_small_steps(_with_defaults_of_its_network(config, request), request)
    elif isinstance(shape := _shape_of(config), Shape):
        weights = initial_weights(game, shape, generator(config.seed, Purpose.WEIGHTS))
    else:
        seed = derived_seed(config.seed, Purpose.WEIGHTS)
        own = OwnNetwork(network_class(network.kind), game, network.options, seed=seed)
        weights = weights_of(own.module)
    first = Snapshot(weights)
    state = RunState(config, shape, first, first, file_settings=_storable(request.file_settings))
    _check(state, request)
    state.contents = contents_of(config)
    return state


def resumed_run(request: Request, state: RunState, folder: Path) -> RunState:
    """The run's own settings hold, but for flags and for what was edited in the config file."""
    old, stored, now = state.config, state.config.settings(), _storable(request.file_settings)
    is_its_own = request.run_folder is not None and request.run_folder.samefile(folder)
    then = stored if is_its_own else state.file_settings
    defaults = {key: field.default for key, field in all_keys(Config)}
    gone = [k for k in then.keys() & stored.keys() - now.keys() if stored[k] != defaults.get(k)]
    if request.path and (gone := sorted(set(gone) - {*BUDGETS, *request.changes})):
        names = ", ".join(gone[:4]) + " and more" * (len(gone) > 4)
        warnings.warn(f"{request.path} no longer sets {names}: the run keeps its own", stacklevel=2)
    config = request.config(merged(stored, {k: v for k, v in now.items() if then.get(k) != v}))

    named = code_in(request.file_settings) | code_in(request.changes) | {*request.more_opponents}
    for spec in sorted(code_in(config.settings()) - named):
        raise KorttiError(
            f"the run in {folder} uses the code {spec}, and its stored state never imports code: "
            "name that code in a flag or a config, such as the run's own config.toml; "
            "an empty value, as in --set ppo.loss=, takes a loss or a reward off"
        )
    if old.start_from:  # As at the start, so that the same command resumes the run.
        config = _with_network_of(state.shape, config, request)
    if old.start_from and config.start_from and config.start_from != old.start_from:
        digest = contents_of(config).get(config.start_from, "")
        if digest == state.contents.get(old.start_from):  # The same network by another name.
            config = config.model_copy(update={"start_from": old.start_from})
    fixed = ("game", "players", "rules", "variants", "seed", "start_from")
    values = {name: (getattr(old, name), getattr(config, name)) for name in fixed}
    if values["game"][0] == values["game"][1] and not old.start_from:
        values["network"] = (state.shape, _shape_of(config))
    for name, (was, wanted) in values.items():
        if was != wanted:
            raise KorttiError(
                f"the run in {folder} has {name} = {was}, which --resume cannot change to "
                f"{wanted}; to build on it, begin a new run with --start-from {folder}"
            )
    if config.trained_rules() != old.trained_rules():
        state.tables, state.table_split = {}, []
    state.config, state.file_settings = config, state.file_settings if is_its_own else now
    state.set_pool(state.pool)
    _check(state, request)
    _note_changes(state, old, folder)
    return state


def _note_changes(state: RunState, old: Config, folder: Path) -> None:
    """Compare by content: a new yardstick scores `best` again, and the result shows the rest."""
    config, stored = state.config, old.settings()
    # The start's file was read once, and may since have changed or gone.
    contents = {spec: digest for spec, digest in state.contents.items() if spec == old.start_from}
    contents |= contents_of(config.model_copy(update={"start_from": None}))
    is_done = state.budget_spent() == 1 and (folder / RESULT).exists()
    if is_done:
        scored_by = (config.game, config.evaluation.against)  # Only these run again.
        contents |= {s: digest for s, digest in state.contents.items() if s not in scored_by}
    before, after = by_content(stored, state.contents), by_content(config.settings(), contents)
    if any(before.get(key) != after.get(key) for key in _YARDSTICK):
        state.best_score, state.evaluation_due = None, True

    before = by_content(stored, contents | state.contents)  # An older state has no digests.
    state.contents = contents
    if not state.latest.decisions:
        return
    for key in before | after:
        if before.get(key) == after.get(key) or key.startswith(_NOT_LEARNT_BY):
            continue
        # The last iteration may have passed a higher budget too.
        is_raised = key in BUDGETS and after.get(key, math.inf) > before.get(key, 0)
        if is_done and not is_raised:
            raise KorttiError(
                f"the run in {folder} has spent its budget, so a change to {key}, or to "
                "what it names, would train nothing: give it more minutes or decisions, "
                "or name what it had, such as pretrained-0.2 for an agent that has been replaced"
            )
        state.earlier_settings.setdefault(key, []).append(stored.get(key))


def _with_defaults_of_its_network(config: Config, request: Request) -> Config:
    """They depend on the kind, which is known only once the start is open."""
    network = flattened({"network": config.sections()["network"]})
    given, changes = (
        {key: value for key, value in settings.items() if not key.startswith("network.")}
        for settings in (request.file_settings, request.changes)
    )
    return replace(request, changes=changes).config(given | network)


def _with_small_steps(config: Config, request: Request) -> Config:
    """Unless a flag, the user's own config, or one that names the start itself says otherwise."""
    chosen = set(request.changes)
    is_users_own = not request.run_folder and request.path not in shipped_configs().values()
    if is_users_own or "start_from" in request.file_settings:
        chosen |= set(request.file_settings)
    now, most = config.settings(), _MOST_FOR_A_TRAINED_START
    return config.changed({key: min(now[key], most[key]) for key in most.keys() - chosen})


def _shape_of(config: Config) -> Shape | OwnShape:
    network, game = config.network, config.played_game()
    if network.is_own:
        return OwnNetwork(network_class(network.kind), game, network.options).shape
    return Shape(
        network.width, network.depth, architecture_for(network.kind, game, network.features)
    )


def _with_network_of(
    shape: Shape | OwnShape, config: Config, request: Request, own_class: Any = None
) -> Config:
    """A run that starts from a checkpoint has this network, whatever the config says."""
    keys: dict[str, Any]
    network = config.network
    if isinstance(shape, OwnShape):
        specs = config.network_classes
        kind = own_class or class_for(shape, specs, config.start_from, Path(network.kind).name)
        keys = {
            "kind": next(s for s in specs if network_class(s) is kind),
            "options": shape.options,
        }
    else:
        keys = {"kind": shape.kind, "width": shape.width, "depth": shape.depth}
        if shape.kind == "general" and config.played_game().features:
            keys["features"] = shape.architecture.endswith("+features")
    others = {k: v for k, v in config.settings().items() if not k.startswith("network.")}
    actual = (config := Config.of(others | flattened({"network": keys}))).settings()
    wanted = {"network.kind": network.kind} if network.is_own else {}
    for key, value in (wanted | request.changes).items():
        if key.startswith("network.") and actual.get(key) != value:
            warnings.warn(f"{key} is ignored: the network is that of start_from", stacklevel=2)
    return config


def _storable(settings: Settings) -> Settings:
    return json.loads(json.dumps(settings, default=str))


def _rows_learnt(config: Config, decisions: int) -> int:
    """In a small game, each thread merges the decisions that repeat a position and a move."""
    # A run that draws has one large minibatch, and walks its trees anyway. Lessons are not merged.
    if config.merges_repeats and config.draws and not config.teacher.spec:
        with suppress(TooLarge):
            trees = [tree_of(config.played_game(), rules) for rules in config.trained_rules()]
            return min(decisions, config.threads * sum(tree.choices for tree in trees))
    return decisions


def _check(state: RunState, request: Request) -> None:
    config, game = state.config, state.config.played_game()
    ppo, network, pool_size = config.ppo, config.network, config.opponents.pool_size
    if config.teacher.spec and network.kind != "general":  # A start may have decided the kind.
        raise KorttiError('only network.kind = "general" takes a teacher')
    opened = [
        config.load_policy(spec, rules)
        for spec in (*config.opponents.specs, config.evaluation.against, config.teacher.spec)
        for rules in config.table_rules()
        if spec
    ]
    shapes = (getattr(p, "source", p) for p in opened)
    needed = [state.shape, *(p.checkpoint.shape for p in shapes if isinstance(p, NetworkPolicy))]
    for spec in config.opponents.networks:
        if network_class(spec).__name__ not in [getattr(shape, "name", "") for shape in needed]:
            raise KorttiError(
                f"no checkpoint of this run needs the class {spec}; to train it, "
                f"give --set network.kind={spec}"
            )
    if network.is_own and request.changes.keys() & {"network.width", "network.depth"}:
        warnings.warn("your own network takes network.options, not a width or depth", stacklevel=2)
    history = state.shape.reading(game).history
    stored = _BYTES_A_DECISION + 2 * view_type(game, history).itemsize
    layers = network.depth + 1 + (history and network.kind not in ("tells", "general"))
    activations = _BYTES_A_UNIT * network.width * layers // ppo.minibatches
    decisions = ppo.tables * _DECISIONS_A_DEAL
    require_memory(
        decisions * stored + _rows_learnt(config, decisions) * activations,
        f"ppo.tables = {ppo.tables} in {ppo.minibatches} minibatches of this network",
    )
    snapshot = len(state.checkpoint(state.latest).to_bytes())
    if snapshot + _BYTES_OF_LATER_FACTS > FORMAT.most_bytes:
        raise KorttiError(
            f"the network is over a checkpoint's limit of {FORMAT.most_bytes >> 20} MiB"
        )
    require_memory(
        snapshot * _COPIES_IN_A_SAVE * (pool_size + _OTHER_SNAPSHOTS),
        f"opponents.pool_size = {pool_size} snapshots of this network",
    )
