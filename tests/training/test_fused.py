"""The compiled gradient against PyTorch's."""

import runpy
import sys

import numpy as np
import pytest

import kortti
from kortti.networks.architecture import Shape
from kortti.networks.encoding import by_features
from kortti_training import train
from kortti_training.config.keys import Ppo
from kortti_training.ppo import backward, muon
from kortti_training.ppo.algorithm import Learner, chips_won, ppo_loss
from kortti_training.ppo.experience import Minibatch
from kortti_training.ppo.models import Hardware, Model
from kortti_training.ppo.rollout import Collector, fresh_tables
from kortti_training.ppo.threads import Threads


def model_of(game, shape, seed, spread=1.0):
    random = np.random.default_rng(seed)
    weights = {
        name: random.normal(0, spread * size[-1] ** -0.5, size).astype(np.float32)
        for name, size in shape.of_game(game).items()
    }
    return Model(game, shape, weights, Hardware())


def one_step(game, players, shape, **settings):
    """The gradient and the measures. Another network has played, so that ratios are clipped."""
    rules, random = game.options.from_options({"num_players": players}), np.random.default_rng(0)
    model, gradients = model_of(game, shape, 0), []
    collector = Collector(model.reading, fresh_tables(game, {rules: 48}, random), {rules: 48}, {})
    decisions = collector.collect([], random, model_of(game, shape, 1, 1.5).player())
    model.player()
    magnet = model_of(game, shape, 2) if settings.get("magnet") else None
    ppo = Ppo(minibatches=1, value_weight=0.7, clip=0.1, **settings)
    learner = Learner(model, [], ppo, Threads(1), ppo_loss, chips_won, magnet)
    measures = learner.learn([decisions], 0, [random], lambda g: gradients.append(g.clone()) or g)
    return model.arrays(gradients[0]), measures


@pytest.mark.parametrize(
    ("game", "players", "shape", "settings"),
    [
        ("davoserjazz", 4, Shape(32, 1), {}),
        ("davoserjazz", 3, Shape(1, 0), {}),
        ("davoserjazz", 7, Shape(17, 3), {"keep": 0.5, "magnet": 0.3}),
        ("spades", 4, Shape(32, 1, "general-1"), {"magnet": 0.3, "rare_actions": 4}),
        ("hearts", 4, Shape(21, 2, "general-1"), {"keep": 0.3}),
    ],
)
def test_it_equals_pytorchs(game, players, shape, settings, monkeypatch):
    given = kortti.find_game(game), players, shape
    ours, our_measures = one_step(*given, **settings)
    monkeypatch.setattr(Learner, "_fused", None)
    theirs, measures = one_step(*given, **settings)
    for name, expected in theirs.items():
        assert abs(ours[name] - expected).max() < 1e-3 * abs(expected).max() + 1e-7, name
    assert our_measures == pytest.approx(measures, rel=1e-3, abs=1e-5)
    if shape.width > 1:
        assert all(abs(g).max() > 1e-5 for name, g in theirs.items() if "weight" in name)
        assert all(0.05 < m < 0.99 for name, m in measures.items() if "clip_fraction" in name)


def test_the_second_process_compiles_what_a_run_calls(config, run, monkeypatch):
    train(config, run, settings={"decisions": 1, "ppo.optimiser": "muon"})
    encoder = by_features(kortti.find_game("davoserjazz")).encoders[-1]
    kernels = encoder.kernel, backward.learn, muon._orthogonalise
    called = [len(each.signatures) for each in kernels]
    monkeypatch.setattr(sys, "argv", ["", "davoserjazz_v0", "suits-and-moves-2"])
    runpy.run_module("kortti_training.runs.ahead", run_name="__main__")
    assert all(called) and called == [len(each.signatures) for each in kernels]


def test_thinning_keeps_large_advantages_and_biases_neither_the_policy_nor_the_beliefs():
    game, random = kortti.find_game("spades"), np.random.default_rng(0)
    model, rules = model_of(game, Shape(8, 0, "general-1"), 0), game.options.from_options({})
    collector = Collector(model.reading, fresh_tables(game, {rules: 512}, random), {rules: 512}, {})
    decisions = collector.collect([], random, model.player())
    (every,), ace = decisions.by_expert, kortti.parse_card("AS")
    is_left = decisions.held[:, 1] >> ace & 1
    decisions.advantages[:] = random.normal(0, 0.2, len(every)) + 2 * is_left
    decisions.thin(random, 0.4)
    (kept,) = decisions.by_expert
    assert len(kept) == pytest.approx(0.4 * len(every), rel=0.05)
    assert is_left[kept].mean() > 2 * is_left.mean()
    weighted = decisions.counts[kept] @ decisions.advantages[kept]
    assert weighted == pytest.approx(decisions.advantages.sum(), rel=0.05)
    holders = Minibatch(model, model.encoders[0], decisions, kept).lessons()[2][:, ace]
    assert (holders == 1).mean() == pytest.approx(is_left.mean(), abs=0.04)
