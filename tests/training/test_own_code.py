"""Users' own networks, losses, rewards and opponents, and the built-in kinds of network."""

import csv
import functools
import json
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import kortti
from games import bidding
from kortti import KorttiError, OwnCodeError, load_policy
from kortti.policies.checkpoint import Checkpoint
from kortti_training import Interrupted, evaluate, load_config, ppo_loss, train
from kortti_training.ppo.models import Hardware, Model
from training.helpers import CHECKPOINT, all_weights, curves, seeded_curves, weights, write_config

MINE = Path(__file__).with_name("mine.py")
NET = {"network.kind": f"{MINE}:Net", "network.options": {"hiddenSize": 12}}
BRIEF = {"rules.deals": [3, 6], "decisions": 1500, "evaluation.times": 1}
BRIEF |= {"opponents.snapshot_every": 300}


def stop_half_way(status):
    if status.progress > 0.3:
        signal.raise_signal(signal.SIGTERM)


@pytest.fixture(scope="module")
def trained(config, tmp_path_factory):
    return train(config, tmp_path_factory.mktemp("own") / "run", settings=NET)


@pytest.mark.parametrize(
    "changes",
    [
        NET | {"threads": 2},
        {"network.kind": f"{MINE}:Lazy", "precision": "bfloat16"},
        {"ppo.loss": f"{MINE}:noisy_loss", "ppo.reward": f"{MINE}:shaped", "threads": 2},
        {"network.kind": "cards", "opponents.specs": f"{MINE}:remembering"},
        {"network.kind": "history", "rules.deals": [3]},
    ],
    ids=["dropout and batch norm", "lazy", "loss and reward", "cards", "history"],
)
def test_a_run_resumes_exactly_and_leaves_torchs_generator_alone(config, run, tmp_path, changes):
    before, changes = torch.get_rng_state(), BRIEF | changes
    train(config, tmp_path / "unbroken", settings=changes)
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(1)
    with pytest.raises(Interrupted):
        train(config, run, settings=changes, on_status=stop_half_way)
    assert all_weights(run) != all_weights(tmp_path / "unbroken")
    train(run, resume=True)
    assert all_weights(run) == all_weights(tmp_path / "unbroken")
    assert seeded_curves(run) == seeded_curves(tmp_path / "unbroken")


def test_a_module_learns_in_train_mode_and_keeps_its_buffers(trained):
    stored = trained.latest.weights
    steps = len(curves(trained.folder)["ppo/entropy/own"]) * trained.config.ppo.minibatches
    assert stored["norm.num_batches_tracked"] == steps
    assert stored["frozen"].tolist() == [1, 1] and stored["unused.bias"].tolist() == [0.5]
    assert stored["first.weight"].shape == (12, 1152)


def test_its_checkpoint_plays_in_eval_mode_and_only_with_its_class(trained):
    env = kortti.davoserjazz_v0.env(history=True)
    env.reset(seed=0)
    policy, seen = load_policy(trained.best, env, network=f"{MINE}:Net"), env.last()[0]
    assert policy.probabilities(seen).tolist() == policy.probabilities(seen).tolist()
    assert policy.probabilities(seen).sum() == pytest.approx(1)
    assert evaluate(env, policy, games=8, seed=3) == trained.scores[4]
    for network in (None, f"{MINE}:Lazy"):
        with pytest.raises(KorttiError, match=r"needs the network class Net.*--network"):
            load_policy(trained.best, env, network=network)


def test_a_class_that_has_changed_is_named(trained, tmp_path):
    (tmp_path / "new.py").write_text(MINE.read_text().replace("self.unused", "self.other"))
    with pytest.raises(KorttiError, match=r"Net has changed since it was trained: for other\.bias"):
        load_policy(trained.best, "davoserjazz", network=f"{tmp_path}/new.py:Net")


def test_it_is_an_opponent_a_start_and_a_target(kortti, config, trained):
    named = ("--network", f"{MINE}:Net", "--set=decisions=1", "--json")
    against = kortti("train", config, "--opponent", trained.best, *named)
    assert json.loads(against.out)["settings"]["network.kind"] == "features"
    onward = kortti("train", config, "--start-from", trained.best, *named)
    assert json.loads(onward.out)["settings"]["network.options.hiddenSize"] == 12
    small = ("--games=8", "--set=evaluation.games=8", "--set=ppo.tables=16", "--threads=1")
    small += ("--set=evaluation.sample_game=false", "--set=ppo.minibatches=2")
    assert (
        json.loads(kortti("exploit", "davoserjazz", trained.best, *small, *named).out)["games"] == 8
    )
    unused = kortti("train", config, *named)
    assert unused.status == 2 and "to train it, give --set network.kind=" in unused.err


def test_a_stored_file_never_imports_code(kortti, config, run, tmp_path):
    code = tmp_path / "marked.py"
    code.write_text(MINE.read_text())
    train(config, run, settings={"network.kind": f"{code}:Lazy", "decisions": 1})
    code.write_text(f"{MINE.read_text()}\nopen('imported', 'w').close()\n")
    assert kortti("eval", "davoserjazz", run).status == 2
    assert "never imports code" in kortti("train", config, "--out", run, "--resume").err
    (run / "config.toml").unlink()
    assert "never imports code" in kortti("train", run, "--resume").err
    assert not Path("imported").exists()
    assert kortti("train", run, "--resume", f"--set=network.kind={code}:Lazy").status == 0
    assert Path("imported").exists()


@pytest.mark.parametrize(
    ("key", "name", "message"),
    [
        ("network.kind", "Column", r"value of the network Column must be floats of shape \[\d+\]"),
        ("network.kind", "Narrow", r"logits of the network Narrow must be .* 53\], not .* 52\]"),
        ("network.kind", "Single", "Single must return two tensors"),
        ("network.kind", "Failing", r"Failing raised ZeroDivisionError at mine\.py, line \d+"),
        ("network.kind", "shaped", "must be a subclass of torch.nn.Module"),
        ("network.kind", "Nett", "has no 'Nett' .did you mean 'Net'"),
        ("network.kind", "Detached", "the backward pass of Detached raised RuntimeError"),
        ("network.kind", "NotANumber", "not finite at the very first step"),
        ("ppo.loss", "loss_by_row", "loss_by_row must return one number"),
        ("ppo.reward", "one_reward", "one_reward must return a number for each of the"),
        ("opponents.specs", "cheat", "cheat chose 52; the legal moves are"),
    ],
)
def test_a_mistake_is_named_before_the_run_begins(config, run, key, name, message):
    with pytest.raises(KorttiError, match=message):
        train(config, run, settings={key: f"{MINE}:{name}"})
    assert not run.exists()


@pytest.mark.parametrize(
    ("key", "name"),
    [("opponents.specs", "remembering"), ("ppo.loss", "noisy_loss"), ("ppo.reward", "shaped")],
)
def test_a_later_error_names_the_code_and_the_run_is_saved(
    config, run, tmp_path, monkeypatch, key, name
):
    settings = BRIEF | {key: f"{MINE}:{name}", "threads": 2}
    unbroken = train(config, tmp_path / "unbroken", settings=settings)

    def spoil(status):
        if status.progress > 0.4:
            monkeypatch.setenv("SPOILT", "1")

    with pytest.raises(
        OwnCodeError, match=rf"mine\.py:{name} raised KeyError at mine\.py.*is saved"
    ):
        train(config, run, settings=settings, on_status=spoil)
    assert Checkpoint.load(run / "latest.safetensors").training["decisions"] > 600
    monkeypatch.delenv("SPOILT")
    assert weights(train(run, resume=True).latest) == weights(unbroken.latest)


def test_a_loss_that_fails_in_the_backward_pass_is_named_after_a_save(config, run, monkeypatch):
    with pytest.raises(OwnCodeError, match=r"backward pass of .*failing_backward raised .* saved"):
        train(
            config,
            run,
            settings=BRIEF | {"ppo.loss": f"{MINE}:failing_backward"},
            on_status=lambda status: monkeypatch.setenv("SPOILT", "1"),
        )
    assert Checkpoint.load(run / "latest.safetensors").training["decisions"] > 0


def test_a_module_may_override_train_and_replace_its_storage(config, tmp_path):
    plain, silent, moving = (
        train(config, tmp_path / name, settings=BRIEF | {"network.kind": f"{MINE}:{name}"}).latest
        for name in ("Lazy", "Silent", "Moving")
    )
    assert weights(silent) == weights(plain)
    for name, learnt in plain.weights.items():
        np.testing.assert_allclose(moving.weights[name], learnt, atol=1e-5)


def unchanged_loss(batch):
    batch.log("held", batch.observation[:, :52].sum(dim=1).mean())
    assert batch.action_mask.gather(1, batch.actions[:, None]).all()
    return ppo_loss(batch)


def test_a_loss_may_be_given_as_a_function_and_log_its_own_measures(config, run):
    train(config, run, settings=BRIEF | {"ppo.loss": unchanged_loss})
    assert all(1 < held < 13 for _, held in curves(run)["ppo/held/tricks"])
    assert load_config(run).ppo.loss == f"{__name__}:unchanged_loss"


NOTED = []


def noting(decisions):
    NOTED.append(decisions)
    return decisions.chips


def test_rewards_add_up_to_the_chips_of_each_deal(config, run):
    changes = {"ppo.reward": noting, "rules.deals": [5], "opponents.pool_share": 0}
    train(config, run, settings=changes | {"decisions": 1})
    last = NOTED[-1]
    assert sorted(last.chips[last.done]) == [-15] * 16 + [5] * 48  # The last trick costs 20.
    assert not last.chips[~last.done].any()
    hands = last.observation[:, :52]
    assert (hands[last.next[~last.done]] <= hands[~last.done]).all()


def reversed_chips(decisions):
    return -decisions.chips


def test_a_shaped_reward_is_what_is_learnt_but_scores_stay_in_chips(config, run):
    changes = {"decisions": 30_000, "ppo.tables": 128, "rules.deals": [1], "ppo.minibatches": 8}
    changes |= {"ppo.reward": reversed_chips, "evaluation.against": "random"}
    train(config, run, settings=changes | {"evaluation.games": 400})
    assert -4 < curves(run)["score/vs_random"][-1][1] < -0.5


@pytest.mark.parametrize("kind", ["cards", "history"])
def test_numpy_plays_a_trained_network_as_pytorch_does(config, run, kind):
    stored = train(config, run, settings={"network.kind": kind, "rules.deals": [2, 6]}).latest
    in_numpy = load_policy(run / "latest.safetensors", "davoserjazz")
    in_torch = Model(stored.game, stored.shape, stored.weights, Hardware()).player()
    tables = kortti.davoserjazz_v0.batch_env(8, history=True, deals=(2, 6))
    turn = tables.reset(seed=0)
    for _ in range(90):
        chances = in_numpy.probabilities(turn)
        np.testing.assert_allclose(chances, in_torch.probabilities(turn), atol=2e-3)
        turn = tables.step(chances.argmax(axis=1))


def test_a_game_from_outside_trains_by_its_name_alone(kortti, tmp_path):
    small = ("--set=decisions=500", "--set=ppo.tables=32", "--set=evaluation.games=8")
    small += ("--set=evaluation.final_games=8", "--set=network.width=8", "--json")
    result = json.loads(kortti("train", bidding.GAME.name, *small).out)
    assert (result["against"], result["settings"]["network.kind"]) == ("random", "general")
    assert list(result["scores"]) == ["2"]
    assert kortti("ladder", bidding.GAME.name, result["folder"], "random", "--games=8").status == 0
    refused = kortti("train", bidding.GAME.name, "--set=network.kind=features")
    assert refused.status == 2 and "needs the game's features part" in refused.err


def test_a_run_writes_its_metrics_and_its_result(kortti, config, run, unbroken):
    printed = json.loads(kortti("train", config, "--out", run, "--json").out)
    assert printed["checkpoint"] == str(run / "best.safetensors")
    beside_it = {"folder": ".", "checkpoint": "best.safetensors"}
    assert printed | beside_it == json.loads((run / "result.json").read_text())
    assert (printed["mean"], printed["decisions"]) == (unbroken.scores[4].mean, unbroken.decisions)
    with (run / "metrics.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "score/vs_tips"]
    found = [(int(row["decisions"]), pytest.approx(float(row["value"]))) for row in rows]
    assert curves(run)["score/vs_tips"] == found


def test_runs_with_one_evaluation_seed_are_scored_on_the_same_deals(config, run):
    result = train(config, run, settings={"evaluation.seed": 77, "decisions": 1})
    assert result.scores[4] == evaluate("davoserjazz", result.best, games=8, seed=77)


def test_a_moved_class_is_named_again(kortti, trained, run, tmp_path):
    shutil.copytree(trained.folder, run)
    moved = shutil.copy(MINE, tmp_path / "möved.py")
    assert kortti("train", run, "--resume", f"--set=network.kind={moved}:Net").status == 0
    other = kortti("train", run, "--resume", "--set=network.options.hiddenSize=13")
    assert other.status == 2 and "which --resume cannot change" in other.err


def test_classes_of_one_name_are_told_apart_by_their_files(trained, tmp_path):
    (tmp_path / "again").mkdir()
    other, twin = (shutil.copy(MINE, tmp_path / name) for name in ("other.py", "again/mine.py"))
    policy = load_policy(trained.best, "davoserjazz", network=[f"{other}:Net", f"{MINE}:Net"])
    assert sys.modules[type(policy.own.module).__module__].__file__ == str(MINE)
    with pytest.raises(KorttiError, match="several of that name"):
        load_policy(trained.best, "davoserjazz", network=[f"{twin}:Net", f"{MINE}:Net"])


def test_an_edit_during_a_run_does_not_reach_it(config, run, tmp_path):
    code = shutil.copy(MINE, tmp_path / "edited.py")
    settings = {"network.kind": f"{code}:Lazy", "decisions": 1}
    assert train(config, run, settings=settings, on_status=lambda _: code.write_text("def")).scores


def test_files_in_two_folders_do_not_share_a_helper_unnoticed(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        (folder / "their_helper.py").write_text("def play(seen):\n    return 0\n")
        (folder / "bot.py").write_text("from their_helper import play\n")
    load_policy(f"{tmp_path}/a/bot.py:play", "fan_tan")
    with pytest.raises(KorttiError, match=r"would import .*a.their_helper\.py"):
        load_policy(f"{tmp_path}/b/bot.py:play", "fan_tan")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ppo.loss": functools.wraps(ppo_loss)(lambda batch: 0)}, "only a top-level function"),
        (NET | {"network.options": {"sizes": [1, None]}}, "network.options.sizes must be text"),
        (NET | {"network.options": {"act": torch.nn.ReLU}}, "network.options.act must be text"),
    ],
)
def test_what_a_config_cannot_hold_is_refused(config, changes, message):
    with pytest.raises(KorttiError, match=message):
        load_config(config, changes)


def test_an_empty_value_takes_a_loss_off(config, run):
    train(config, run, settings={"ppo.loss": f"{MINE}:noisy_loss", "decisions": 1})
    result = train(run, settings={"ppo.loss": "", "decisions": 1000}, resume=True)
    assert result.config.ppo.loss is None


def test_a_start_that_replaces_an_own_network_says_so(run, tmp_path):
    own = write_config(tmp_path / "own.toml", network={"kind": f"{MINE}:Lazy"}, decisions=1)
    with pytest.warns(UserWarning, match="network.kind is ignored"):
        train(own, run, settings={"start_from": CHECKPOINT})


def test_more_minibatches_than_decisions_still_learn(config, run):
    result = train(config, run, settings={"ppo.minibatches": 512, "ppo.tables": 8, "decisions": 1})
    assert result.latest.weights["tricks.value.bias"].any()
