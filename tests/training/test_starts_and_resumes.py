"""What a run takes over from a start or from its own past, and what its result says of that."""

import json
import shlex
import shutil
import threading
from collections import UserDict, UserList
from pathlib import Path

import numpy as np
import pytest

from games import old_hearts
from kortti import KorttiError
from kortti_training import load_config, report, sweep, train
from kortti_training.runs.state import FORMAT, RunState
from training.helpers import CHECKPOINT, SMALL, contents, weights, write_config

MINE = Path(__file__).with_name("mine.py")
BRIEF = {key: SMALL[key] for key in ("evaluation", "threads")} | {"ppo.tables": 16, "decisions": 1}


def steps_of(result):
    return result.config.ppo.learning_rate, result.config.ppo.entropy


@pytest.mark.parametrize(
    ("flags", "steps"),
    [
        ({}, (0.012, 0.025)),
        ({"start_from": CHECKPOINT}, (0.001, 0.02)),
        ({"start_from": CHECKPOINT, "ppo.learning_rate": 0.005}, (0.005, 0.02)),
    ],
)
def test_a_trained_start_gets_small_steps_from_a_shipped_config(run, flags, steps):
    assert steps_of(train("quickstart", run, settings=BRIEF | flags)) == steps
    assert steps_of(train("quickstart", run, settings={"decisions": 3000}, resume=True)) == steps


def test_the_steps_in_a_users_config_hold_and_those_of_an_earlier_run_do_not(tmp_path, run):
    config = write_config(tmp_path / "own.toml", ppo=SMALL["ppo"] | {"learning_rate": 0.007})
    start = {"start_from": CHECKPOINT, "decisions": 1}
    assert steps_of(train(config, tmp_path / "own", settings=start)) == (0.007, 0.02)
    train(config, run, settings={"decisions": 1})
    assert steps_of(train(run, tmp_path / "next", settings={"start_from": run})) == (0.001, 0.02)


@pytest.mark.filterwarnings("ignore:network.kind is ignored")
@pytest.mark.parametrize("asked", [{}, {"network.kind": "general"}])
@pytest.mark.parametrize(
    ("start", "expected"), [("pretrained", ("muon", 0.5)), ("pretrained-0.2", ("adam", 1))]
)
def test_a_start_brings_the_defaults_of_its_network(tmp_path, run, asked, start, expected):
    (config := tmp_path / "bare.toml").write_text('game = "newmarket"')
    ppo = train(config, run, settings=BRIEF | asked | {"start_from": start}).config.ppo
    assert (ppo.optimiser, ppo.keep) == expected


def test_numbers_only_rise_and_the_newest_run_resumes(kortti, config):
    for name in ("small", "small-3", "small-x", "small-007"):
        Path("runs", name).mkdir(parents=True)
    assert train(config, settings={"decisions": 1}).folder == Path("runs/small-4")
    assert train(config, settings={"decisions": 400}, resume=True).folder == Path("runs/small-4")


def test_the_printed_command_plays_that_run_at_its_table(kortti, config, monkeypatch):
    Path("runs/small").mkdir(parents=True)
    flags = ("--set=decisions=1", "--set=players=5", "--set=rules.deals=3,6")
    line = kortti("train", config, *flags).out.splitlines()[-1]
    program, *arguments = shlex.split(line.partition(": ")[2])
    assert Path(program).name == "kortti" and "runs/small-2" in arguments
    monkeypatch.setattr("builtins.input", lambda *_: "quit")
    assert kortti(*arguments, "--record", "game.json").status == 0
    record = json.loads(Path("game.json").read_text())
    assert (record["rules"]["num_players"], record["rules"]["deals"]) == (5, [3, 6])


def test_resuming_can_begin_a_run(config, run, unbroken):
    with pytest.warns(UserWarning, match="so one begins there"):
        assert weights(train(config, run, resume=True).latest) == weights(unbroken.latest)


def test_a_result_carries_the_settings_that_made_it(config, run, unbroken):
    shutil.copytree(unbroken.folder, run)
    before = contents(run)
    for key, value in {"ppo.entropy": 0.5, "decisions": 100, "threads": 2}.items():
        with pytest.raises(KorttiError, match=f"{key}, .* would train nothing"):
            train(run, settings={key: value}, resume=True)
    assert contents(run) == before

    later = {"ppo.entropy": 0.5, "decisions": 3500}
    train(run, settings=later, resume=True)
    train(config, run.with_name("all along"), settings=later | {"seed": 4})
    found = [group.settings["earlier.ppo.entropy"] for group in report(run.parent).groups]
    assert sorted(found, key=bool) == [None, [unbroken.config.ppo.entropy]]


def test_seeds_with_other_code_are_not_pooled(config, tmp_path):
    reward, helper = tmp_path / "reward.py", tmp_path / "shaping" / "signs.py"
    helper.parent.mkdir()
    reward.write_text("from shaping.signs import SIGN\ndef own(d):\n    return SIGN * d.chips\n")
    for seed, sign in enumerate("++-"):
        helper.write_text(f"SIGN = {sign}1\n")
        settings = {"ppo.reward": f"{reward}:own", "seed": seed, "decisions": 1}
        train(config, tmp_path / str(seed), settings=settings)
    groups = report(tmp_path).groups
    assert sorted([run.seed for run in group.runs] for group in groups) == [[0, 1], [2]]
    assert len({group.label for group in groups}) == 2


def test_a_finished_run_is_scored_again_though_its_code_was_edited_since(config, run, tmp_path):
    (reward := tmp_path / "reward.py").write_text("def own(d):\n    return d.chips\n")
    settings = {"ppo.reward": f"{reward}:own", "decisions": 1}
    first = train(config, run, settings=settings)
    reward.write_text("def own(d):\n    return -d.chips\n")
    again = train(config, run, settings=settings | {"evaluation.final_games": 16}, resume=True)
    assert (again.contents, again.scores[4].games) == (first.contents, 16)


def test_an_own_game_is_known_by_its_code(tmp_path, unbroken):
    config = write_config(tmp_path / "hearts.toml", game=old_hearts.GAME.name, decisions=1)
    assert unbroken.contents == {} and [*train(config, tmp_path / "a").contents] == [
        "old_hearts_v0"
    ]
    result = shutil.copytree(tmp_path / "a", tmp_path / "b") / "result.json"
    edited = {"seed": 4, "contents": {"old_hearts_v0": "f" * 64}}
    result.write_text(json.dumps(json.loads(result.read_text()) | edited))
    assert [group.seeds for group in report(tmp_path).groups] == [1, 1]


def stored_state(folder):
    return RunState.from_bytes((folder / "state.safetensors").read_bytes(), folder)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("hand_size", 60), ("players", 5), ("players", 99), ("pack", 1), ("dealer", -9)],
        *[("deal", 1 << 40), ("stage", 77), ("scripted_deals", 9), ("deal_over", 0)],
    ],
)
def test_stored_tables_that_the_rules_cannot_make_are_dealt_anew(run, unbroken, field, value):
    results = []
    for folder, spoilt in ((run, {field: np.full(16, value)}), (run.with_name("bare"), None)):
        state = stored_state(shutil.copytree(unbroken.folder, folder))
        state.tables = state.tables | spoilt if spoilt else {}
        (folder / "state.safetensors").write_bytes(state.to_bytes())
        results.append(weights(train(folder, settings={"decisions": 3500}, resume=True).latest))
    assert results[0] == results[1] != weights(unbroken.latest)


def test_a_state_with_a_long_header_opens(run, unbroken):
    state = stored_state(shutil.copytree(unbroken.folder, run))
    state.tables |= {f"{'long name ' * 10}{n}": np.zeros(1) for n in range(10_000)}
    (run / "state.safetensors").write_bytes(data := state.to_bytes())
    assert int.from_bytes(data[:8], "little") > 1 << 20
    (run / "result.json").unlink()
    assert [each.status for each in report(run).left_out] == ["unscored"]
    assert weights(train(run, resume=True).latest) == weights(unbroken.latest)
    assert FORMAT.facts_in(run / "state.safetensors")["iteration"] == state.iteration


def test_settings_may_be_any_mapping_with_any_sequence(config):
    given = UserDict(ppo=UserDict(epochs=3), players=UserList([3, 5]))
    assert load_config(config, given) == load_config(config, {"ppo.epochs": 3, "players": [3, 5]})


def test_runs_in_threads_say_why_they_may_not_repeat(config, run):
    settings = {"network.kind": f"{MINE}:Net", "decisions": 1}

    def another(_status):
        thread = threading.Thread(target=lambda: train(config, run / "b", settings=settings))
        thread.start()
        thread.join()

    with pytest.warns(UserWarning, match="share PyTorch's one random stream"):
        train(config, run / "a", settings=settings, on_status=another)


@pytest.mark.parametrize(
    "line",
    [
        *("train CONFIG --opponent ''", "train CONFIG --start-from ''", "train CONFIG --out="),
        *("train CONFIG --set evaluation.against=", "train ''", "sweep CONFIG --seeds 1 --out ''"),
        *("report ''", "report . --plot ''", "replay ''", "review ' '", "play --resume ''"),
        *("eval fan_tan ''", "eval fan_tan tips --against ''", "eval fan_tan tips --logdir ''"),
        *("ladder davoserjazz tips ''", "exploit davoserjazz ''", "play fan_tan --record ''"),
        *("play davoserjazz --hint ''", "beliefs fan_tan tips --out ''"),
    ],
)
def test_an_empty_spec_or_path_is_not_this_folder(kortti, config, tmp_path, line):
    for name in ("best", "latest"):
        shutil.copy(CHECKPOINT, f"{name}.safetensors")
    before = contents(tmp_path)
    ran = kortti(*(config if word == "CONFIG" else word for word in shlex.split(line)))
    assert (ran.status, contents(tmp_path)) == (2, before)
    assert "empty" in ran.err


def test_nor_is_it_in_python(kortti, config):
    for call in (lambda: train(config, ""), lambda: sweep(config, "", seeds=1), lambda: report("")):
        with pytest.raises(KorttiError, match="empty"):
            call()
