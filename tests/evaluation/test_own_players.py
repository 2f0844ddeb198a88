"""Mixed tables, users' own code, and games that have only rules."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from games import bidding
from kortti import KorttiError, load_policy
from kortti.policies.checkpoint import Checkpoint
from kortti_training.evaluation import evaluate

PLAYERS = """
import kortti

def lowest(observation):
    assert "history" not in observation
    return observation["action_mask"].argmax()

def remembering(observation):
    assert (observation["history"][:, 0] >= 0).sum() >= 13 - len(LAYOUT.decode(observation)["hand"])
    return observation["action_mask"].argmax()

remembering.history = True
LAYOUT = kortti.fan_tan_v0.GAME.layout

def broken(observation):
    return 1 / 0

def illegal(observation):
    return observation["action_mask"].argmin()

class Unseedable(kortti.Policy):
    def __init__(self):
        super().__init__("fan_tan")
    def reseed(self, seed):
        raise KeyError("seed")
"""
NETWORK = """
import torch

class Net(torch.nn.Module):
    history = True
    def __init__(self, observation_size, num_actions):
        super().__init__()
        self.layer = torch.nn.Linear(observation_size, num_actions)
    def forward(self, observation, action_mask, history=None):
        return self.layer(observation), history[:, 0, 0].float()
"""
USES = [
    "eval fan_tan {} --games 8",
    "ladder fan_tan tips {} --games 8",
    "play fan_tan --against {}",
]


@pytest.fixture(autouse=True)
def own_code(run, monkeypatch):
    Path("own_players.py").write_text(PLAYERS)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    answers = iter([f"{rank}{suit}" for rank in "789TJQKA65432" for suit in "cdhs"] * 13)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))


def test_each_seat_of_a_mixed_table_has_its_policy_clockwise():
    leads = set()

    def hero(observation):
        leader, card = observation["history"][0].tolist()
        leads.add((leader, card // 13))
        return observation["action_mask"].argmax()

    def fond_of(suit):
        return lambda seen: max(np.flatnonzero(seen["action_mask"]), key=lambda c: c // 13 == suit)

    hero.history = True
    evaluate("davoserjazz", hero, [fond_of(3), fond_of(1), fond_of(2)], games=16, deals=(1,))
    assert {lead for lead in leads if lead[0] > 0} == {(1, 3), (2, 1), (3, 2)}


def test_a_mixed_table_reports_every_seat(run):
    line = "kortti eval fan_tan tips --against tips --against random --against tips --games 2000"
    score = evaluate("fan_tan", "tips", ["tips", "random", "tips"], games=2000)
    result, text = json.loads(run(f"{line} --json")[1]), " ".join(run(line)[1].split())
    assert result["against"] == ["tips", "random", "tips"]
    assert result["by_seat"] == [seat.to_dict() for seat in score.by_seat]
    assert f"2. random {score.by_seat[2]} 3. tips {score.by_seat[3]}" in text
    means = [seat.mean for seat in score.by_seat]
    assert means[0] == score.mean and sum(means) == pytest.approx(0, abs=1e-9)
    assert score.by_seat[2].ci95[1] < 0 < min(means[0], means[1], means[3])


def test_a_list_of_one_spec_is_that_spec():
    alone = evaluate("fan_tan", "tips", "random", games=200)
    assert evaluate("fan_tan", "tips", ["random"] * 3, games=200) == alone


def test_a_wrong_number_of_opponents_is_refused(run):
    status, _, err = run("kortti eval fan_tan tips --against tips --against random")
    assert status == 2 and "given 2 times" in err
    with pytest.raises(KorttiError, match="a list of 3 for 4 players"):
        evaluate("fan_tan", "tips", [])


@pytest.mark.parametrize("line", USES)
@pytest.mark.parametrize(
    "spec", ["own_players.py:remembering", "own_players:lowest", "pretrained:sample"]
)
def test_a_spec_works_in_every_command(run, line, spec):
    status, out, err = run(f"kortti {line.format(spec)}")
    assert (status, err) == (0, "") and spec in out


def test_only_policies_that_ask_for_the_history_get_it(run):
    specs = "own_players.py:remembering own_players.py:lowest"
    result = json.loads(run(f"kortti ladder fan_tan {specs} --games 40 --json")[1])
    assert result["scores"][0][1]["ci95"] == result["scores"][1][0]["ci95"] == [0, 0]


@pytest.mark.parametrize("line", USES)
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("broken", "raised ZeroDivisionError at own_players.py, line 16"),
        ("illegal", "chose"),
        ("Unseedable", "raised KeyError"),
    ],
)
def test_a_fault_in_the_users_code_names_it(run, line, name, cause):
    status, _, err = run(f"kortti {line.format(f'own_players.py:{name}')}")
    assert (status, err.count("\n")) == (2, 1)
    assert f"own_players.py:{name} {cause}" in err


def test_a_run_of_the_users_network_needs_its_class(run):
    pytest.importorskip("torch")
    from kortti.networks.own_network import OwnNetwork, network_class

    Path("net.py").write_text(NETWORK)
    game = load_policy("tips", "fan_tan").game
    own = OwnNetwork(network_class("net.py:Net"), game, {})
    weights = {name: tensor.numpy() for name, tensor in own.module.state_dict().items()}
    saved = Checkpoint(game, (game.options(),), own.shape, weights, {"decisions": 5}).to_bytes()
    Path("mine").mkdir()
    for name in ("best", "latest"):
        Path(f"mine/{name}.safetensors").write_bytes(saved)
    for line in USES:
        status, _, err = run(f"kortti {line.format('mine')}")
        assert status == 2 and "--network FILE.py:Net" in err
        status, out, _ = run(f"kortti {line.format('mine:sample')} --network net.py:Net")
        assert status == 0 and ("mine@5:sample" if "ladder" in line else "mine:sample") in out
    assert evaluate(game, "tips", "mine", games=8, network="net.py:Net").games == 8


def test_a_game_without_tips_is_scored_against_random(run):
    score = evaluate(bidding.GAME, "random", games=50)
    assert score == evaluate("bidding", "random", "random", games=50)
    assert (
        f"against random, Bidding for 2: {score}" in run("kortti eval bidding random --games 50")[1]
    )
    with pytest.raises(KorttiError, match="bidding_v0 has none"):
        evaluate("bidding", "random", "tips")
    assert run("kortti ladder bidding random own_players.py:lowest --games 8")[0] == 0
