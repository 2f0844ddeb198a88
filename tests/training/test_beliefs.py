import shutil

import numpy as np
import pytest

from kortti import batch_env, load_policy
from kortti.engine.views import pack
from kortti.networks.beliefs import Beliefs
from kortti_training.beliefs import train_beliefs
from training.helpers import CHECKPOINT


def test_it_learns_that_tips_leads_the_lowest_card_of_a_suit():
    tips = load_policy("tips", "davoserjazz")
    rules = tips.game.options.from_options({"num_players": 7, "deals": (1,)})
    beliefs = train_beliefs(tips, [rules], positions=2500)
    envs = batch_env("davoserjazz", 200, history=True, num_players=7, deals=(1,))
    leads = tips(envs.reset(seed=1))
    views, _, _ = pack(tips.game, envs.step(leads), history=True)
    weights = beliefs.card_weights(views)
    leader = weights[:, 6] - weights[:, 1]
    cards = np.arange(52)
    unseen = views["unseen"][:, None] >> cards & 1 == 1
    lower = (cards < leads[:, None]) & (cards // 13 == leads[:, None] // 13)
    assert leader[unseen & lower].mean() < leader[unseen & ~lower].mean() - 0.3


def test_think_finds_the_beliefs_that_the_command_leaves_in_a_run(kortti, run):
    run.mkdir()
    shutil.copy(CHECKPOINT, run / "best.safetensors")
    assert kortti("beliefs", "davoserjazz", run, "--positions=50").status == 0
    think = load_policy(f"think:2:{run}", "davoserjazz")
    stored = Beliefs.load(run / "davoserjazz_v0-beliefs.safetensors", think.game)
    assert think.sampler.beliefs.training == stored.training
    again = kortti("beliefs", "davoserjazz", run)
    assert again.status == 2 and "--overwrite" in again.err


@pytest.mark.parametrize(("flag", "cause"), [("--seed=1", "--out"), ("--positions=0", "positions")])
def test_mistakes_are_named_before_any_training(kortti, flag, cause):
    ran = kortti("beliefs", "fan_tan", "pretrained", flag)
    assert ran.status == 2 and cause in ran.err
