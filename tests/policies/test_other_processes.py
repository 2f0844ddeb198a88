"""The user's own code and games on their way to another process."""

import dataclasses
import pickle
import subprocess
import sys

import pytest

import kortti
from kortti.engine.registry import standing_in

OWN = """
import functools, kortti, helper

def lowest(seen):
    return helper.first(seen["action_mask"])

wrapped = functools.partial(lowest)

class Lowest(kortti.Policy):
    def __init__(self):
        self.note = "kept"

    def decide(self, views, legal):
        return [int(moves & -moves).bit_length() - 1 for moves in legal]
"""
OPEN = """
import pickle, sys
policies, env = pickle.load(sys.stdin.buffer)
print([policy(env.last()[0]) for policy in policies], policies[1].note)
"""


def python(code, **how):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=False, **how)


def test_a_policy_from_a_file_opens_in_a_process_that_never_saw_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "mine.py").write_text(OWN.replace("helper", "helper_of_mine"))
    (tmp_path / "helper_of_mine.py").write_text("def first(mask):\n    return mask.argmax()")
    env = kortti.env("davoserjazz")
    env.reset(seed=0)
    names = ("wrapped", "Lowest", "lowest")
    policies = [kortti.load_policy(f"{tmp_path}/mine.py:{n}", env) for n in names]
    move = env.last()[0]["action_mask"].argmax()
    ran = python(OPEN, input=pickle.dumps((policies, env)))
    assert ran.stdout.decode().strip() == f"[{move}, {move}, {move}] kept", ran.stderr


def test_a_game_from_a_prompt_says_why_it_cannot_be_spawned():
    code = """
import dataclasses, gymnasium, kortti
kortti.register(dataclasses.replace(kortti.find_game("fan_tan"), name="typed", aliases=()))
gymnasium.make_vec("kortti/Typed-v0", 1, "async", vector_kwargs={"context": "spawn"})
"""
    assert b"move the game into a module" in python(code).stderr


def test_a_policy_of_a_game_that_was_redefined_says_so():
    policy = kortti.load_policy("random", "fan_tan")
    redefined = pytest.raises(kortti.KorttiError, match="before it was redefined")
    with standing_in(dataclasses.replace(policy.game)), redefined:
        kortti.load_policy(policy, "fan_tan")
