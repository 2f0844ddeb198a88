import json
import shutil
import socket
import sys
from pathlib import Path

import pytest

from forks import Fork
from kortti.policies.checkpoint import Checkpoint
from kortti_training import train
from training.helpers import all_weights, curves

ONE_RANK = Path(__file__).with_name("one_rank.py")
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
BUDGET = ("--set", "decisions=5000", "--set", "save_seconds=0")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def torchrun(folder, *arguments, program=(ONE_RANK, "train")):
    launch = ["--nproc-per-node=2", "--start-method=fork", "--run-path"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", *program]
    code = "from torch.distributed.run import main; main()"
    return Fork(code, *launch, *arguments, cwd=folder, **LOOPBACK).wait()


def two_ranks(folder, *arguments, **variables):
    """Each rank's status and errors. There is no launcher, which would end the survivor itself."""
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    code, variables = "from training.one_rank import run; run()", LOOPBACK | place | variables
    ranks = [Fork(code, "train", *arguments, cwd=folder, RANK=rank, **variables) for rank in "01"]
    statuses, _, errors = zip(*[rank.wait() for rank in ranks], strict=True)
    return list(statuses), errors


@pytest.fixture(scope="module")
def pair(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    done = torchrun(folder, config, *BUDGET)
    assert done.status == 0, done.err
    assert done.out.count("Score against tips") == 1
    return folder


def test_two_ranks_have_equal_weights_and_different_deals(pair):
    first, second = (json.loads((pair / f"rank-{rank}.json").read_text()) for rank in "01")
    assert first["weights"] == second["weights"]
    assert len(set(first["weights"])) == len(first["weights"]) > 3
    assert len(first["deals"]) > 48
    # Compiling plays the first tables of each rank once with one fixed stream.
    assert not set(first["deals"][16:]) & set(second["deals"][16:])
    assert [folder.name for folder in (pair / "runs").iterdir()] == ["small"]
    assert len(list(pair.glob("runs/small/events.*"))) == 1


def test_a_run_of_two_ranks_goes_on_with_one(config, pair, run):
    shutil.copytree(pair / "runs" / "small", run)
    before = curves(run)["ppo/entropy/tricks"]
    assert train(config, run, settings={"decisions": 7000}, resume=True).decisions >= 7000
    assert curves(run)["ppo/entropy/tricks"][: len(before)] == before


def test_when_a_rank_dies_the_other_fails_and_both_resume_exactly(config, pair, run, tmp_path):
    statuses, errors = two_ranks(tmp_path, config, "--out", run, *BUDGET, SEND="SIGKILL")
    assert statuses == [1, -9]
    assert "lost contact with another rank" in errors[0] and "Traceback" not in errors[0]
    assert ".cc:" not in errors[0].splitlines()[-1]
    assert Checkpoint.load(run / "latest.safetensors").training["decisions"] > 0
    assert two_ranks(tmp_path, config, "--out", run, "--resume")[0] == [0, 0]
    assert all_weights(run) == all_weights(pair / "runs" / "small")


def test_one_rank_goes_on_as_two_and_a_signal_to_either_stops_both(config, run, tmp_path):
    begun = train(config, run, settings={"decisions": 1})
    statuses, errors = two_ranks(tmp_path, run, "--resume", *BUDGET, SEND="SIGTERM")
    assert statuses == [143, 143], errors
    saved = Checkpoint.load(run / "latest.safetensors").training["decisions"]
    assert begun.decisions < saved < 5000


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MASTER_ADDR": ""}, "MASTER_ADDR is not"),
        ({"RANK": "first"}, "RANK must be a whole number"),
        ({"RANK": "2"}, "less than WORLD_SIZE"),
    ],
)
def test_a_wrong_launch_is_named(kortti, config, monkeypatch, variables, message):
    launch = {
        "RANK": "0",
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": free_port(),
    }
    for name, value in (launch | variables).items():
        monkeypatch.setenv(name, value)
    refused = kortti("train", config)
    assert refused.status == 2 and message in refused.err


SCRIPT = """
import os, sys, time
from datetime import timedelta
import torch, torch.distributed as dist
from kortti_training import train
from kortti_training.runs import ranks

config, case = sys.argv[1:]
settings = {"decisions": 1}
if case == "own group":
    dist.init_process_group("gloo")
if case == "slow start":
    from kortti_training.runs.reporter import Reporter
    regroup, examine = ranks.Ranks._regroup, Reporter.examine
    usual = ranks._MEETING  # It shrinks to two seconds, once all have met.
    ranks.Ranks._regroup = lambda self, backend, timeout: regroup(
        self, backend, timedelta(seconds=2) if timeout == usual else timeout
    )
    Reporter.examine = lambda *given, **how: time.sleep(3) or examine(*given, **how)
    settings["rank_timeout_seconds"] = 301
if case == "restart" and os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
    train(config, "a", settings={"decisions": 5000}, resume=True, on_status=lambda _: os._exit(1))
for out in "a" if case == "slow start" else "ab":
    train(config, out, settings=settings, resume=case == "restart")
if case == "own group":
    dist.all_reduce(total := torch.ones(1))
    assert total == 2
"""


@pytest.mark.parametrize("case", ["twice", "own group", "restart", "slow start"])
def test_a_script_under_torchrun(config, pair, tmp_path, case):
    (tmp_path / "script.py").write_text(SCRIPT)
    more = [f"--max-restarts={int(case == 'restart')}"]
    done = torchrun(tmp_path, config, case, program=[*more, "script.py"])
    assert done.status == 0, done.err
    assert len(list(tmp_path.glob("?/result.json"))) == (1 if case == "slow start" else 2)


def test_two_ranks_train_the_general_network_toward_an_equilibrium(tmp_path):
    keys = ["decisions=8e5", "threads=1", "ppo.tables=512", "evaluation.sample_game=false"]
    done = torchrun(tmp_path, "kuhn_poker", "--out", "run", *(f"--set={key}" for key in keys))
    assert done.status == 0, done.err
    first, second = (json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in "01")
    assert first["weights"] == second["weights"]
    assert min(value for _, value in curves(tmp_path / "run")["score/exploitability"]) < 0.1
