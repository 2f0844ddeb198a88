import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
import torch

import kortti
from kortti import davoserjazz_v0
from kortti.engine.tables import Tables
from kortti.networks.architecture import ABSENT, Shape
from kortti.policies.bots import TipsPolicy
from kortti.policies.checkpoint import Checkpoint
from kortti_training import evaluate, ppo_loss, train
from kortti_training.ppo import rollout
from kortti_training.ppo.algorithm import estimate_advantages
from kortti_training.ppo.models import Player
from kortti_training.ppo.rollout import LEARNER, sample_moves
from training.helpers import CHECKPOINT, ONE_DEAL, curves, weights

LEARNING = {
    "decisions": 100_000,
    "network": {"width": 16, "depth": 0},
    "ppo": {"tables": 128, "minibatches": 4, "learning_rate": 0.01, "entropy": 0.03},
    "opponents.pool_share": 0,
}


def check_learning(config, run, **changes):
    """`tips` scores about +25 against `random`, so the bar is most of the way there."""
    train(config, run, settings=LEARNING | changes)
    score = evaluate("davoserjazz", run / "latest.safetensors", "random", games=2000)
    assert score.ci95[0] > 18, f"learnt too little: {score}"


def test_a_small_budget_shows_real_learning(config, run):
    check_learning(config, run)


def flipped(batch):
    batch.advantages = -batch.advantages
    return ppo_loss(batch)


def test_the_check_fails_if_the_advantage_has_the_wrong_sign(config, run):
    with pytest.raises(AssertionError, match="learnt too little: -"):
        check_learning(config, run, **{"ppo.loss": flipped})


@pytest.mark.parametrize(
    ("gae_lambda", "expected"),
    [(0, [1.5, -3, 4, -3, 6]), (0.5, [1.5, -1, 4, 0, 6]), (1, [4.5, 1, 4, 3, 6])],
)
def test_advantages_follow_each_seats_own_decisions(gae_lambda, expected):
    # One seat makes decisions 0, 3 and 4, and another makes 1 and 2.
    rewards, next_rows = np.array([1.0, -1, 4, -3, 7]), np.array([3, 2, -1, 4, -1])
    values, found = np.array([0.5, 2, 0, 1, 1], np.float32), np.zeros(5, np.float32)
    estimate_advantages(rewards, values, next_rows, float(gae_lambda), found)
    assert found.tolist() == expected


def with_extreme_logits(batch):
    batch.logits = torch.where(batch.logits > ABSENT, batch.logits * 1e20, batch.logits)
    batch.__post_init__()
    batch.old_log_probabilities = batch.chosen_log_probabilities.detach()
    return ppo_loss(batch)


def test_extreme_logits_give_no_nan(config, run):
    train(config, run, settings={"ppo.loss": with_extreme_logits, "decisions": 1})
    assert np.isfinite([value for points in curves(run).values() for _, value in points]).all()


def test_sampling_survives_one_legal_move_and_extreme_logits():
    candidates = np.array([0b100, 0b1011])
    logits = np.array([[0, 0, -1e30, 0], [-1e30, 1e30, 0, 0]], np.float32)
    moves, log_p = np.zeros(2, np.int64), np.ones(2, np.float32)
    sample_moves(candidates, np.arange(2), logits, np.array([0.5, 0.99]), moves, log_p)
    assert (moves.tolist(), log_p.tolist()) == ([2, 1], [0, 0])


@pytest.mark.parametrize("threads", [1, 2])
def test_the_seed_fixes_the_weights(config, tmp_path, threads):
    brief = {"threads": threads, "rules.deals": [3, 6], "decisions": 1500, "evaluation.times": 1}
    first, again, other = (
        weights(train(config, tmp_path / name, settings=brief | {"seed": seed}).latest)
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first == again
    assert all(first[name] != other[name] for name in first if name.endswith("weight"))


@pytest.mark.parametrize(
    ("game", "players", "rules"),
    [
        ("davoserjazz", [3, 4, 5, 6, 7], {}),
        ("davoserjazz", [5], {"deals": (3, 6), "ace_low": True, "games": 2}),
        ("fan_tan", [3, 7], {"payout": (2, 1)}),
        ("newmarket", [4, 6], {"fouls": True, "lead_passes": "around"}),
    ],
)
def test_player_counts_and_house_rules(config, run, monkeypatch, game, players, rules):
    seen, collect = set(), rollout.Collector.collect

    def watched(collector, *args, **more):
        seen.update(collector.tables["players"].tolist())
        return collect(collector, *args, **more)

    monkeypatch.setattr(rollout.Collector, "collect", watched)
    changes = {"game": game, "players": players, "rules": rules, "decisions": 1}
    result = train(config, run, settings=changes)
    tables = Checkpoint.load(result.best).tables
    assert sorted(seen) == list(result.scores) == [table.num_players for table in tables] == players
    assert all(getattr(table, name) == rules[name] for table in tables for name in rules)


def tables_by_players(config, run, monkeypatch, settings, resume=False):
    seen, collect = [], rollout.Collector.collect

    def watched(collector, *args, **more):
        seen.append(Counter(collector.tables["players"].tolist()))
        return collect(collector, *args, **more)

    with monkeypatch.context() as patch:
        patch.setattr(rollout.Collector, "collect", watched)
        train(config, run, settings=ONE_DEAL | {"players": [3, 4, 7]} | settings, resume=resume)
    return seen[-1]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({}, {3: 21, 4: 21, 7: 21}),
        ({"4": 4}, {3: 11, 4: 41, 7: 11}),
        ({"3": 100, "7": 0.01}, {3: 60, 4: 2, 7: 1}),
        ({"5": 9}, {3: 21, 4: 21, 7: 21}),
    ],
)
def test_player_counts_get_their_share_of_the_tables(config, run, monkeypatch, weights, expected):
    settings = {"ppo.tables": 63, "ppo.player_weights": weights, "decisions": 1}
    assert tables_by_players(config, run, monkeypatch, settings) == expected


def test_a_resumed_run_takes_new_player_weights(config, run, monkeypatch):
    tables_by_players(config, run, monkeypatch, {"ppo.tables": 63})
    settings = {"ppo.player_weights.7": 4, "decisions": 8000}
    assert tables_by_players(config, run, monkeypatch, settings, resume=True)[7] == 41


def test_opponents_get_their_share_of_the_tables(config, run, monkeypatch):
    seatings, seat, asked, asked_in_training = [], rollout.Collector._seat, set(), set()

    def watched_seat(collector, shares, random):
        seating = seat(collector, shares, random)
        if len(shares) == 3:  # The pool has a snapshot by now.
            seatings.append(seating[:, :4])
        return seating

    def watch(kind, decide):
        def watched(policy, views, legal):
            if seatings:
                asked.add(policy.shape if kind is Player else kind)
            return decide(policy, views, legal)

        monkeypatch.setattr(kind, "decide", watched)

    monkeypatch.setattr(rollout.Collector, "_seat", watched_seat)
    for kind in (TipsPolicy, Player):
        watch(kind, kind.decide)
    changes = {"ppo.tables": 1024, "decisions": 30_000, "opponents.share": 0.6}
    changes |= {"opponents.specs": "tips", "opponents.pool_share": 0.25}

    def before_any_score(status):
        if status.progress < 1:
            asked_in_training.update(asked)

    settings = changes | {"evaluation.times": 1}
    train(config, run, settings=settings, opponents=CHECKPOINT, on_status=before_any_score)
    seating = np.concatenate(seatings)
    opponent = seating.max(axis=1)
    assert np.bincount(opponent) / len(seating) == pytest.approx([0.3, 0.3, 0.3, 0.1], abs=0.04)
    assert ((seating[opponent != LEARNER] == LEARNER).sum(axis=1) == 1).all()
    own_shape = Shape(8, 0)
    assert asked_in_training == {TipsPolicy, Checkpoint.load(CHECKPOINT).shape, own_shape}


def test_no_global_state_is_read_or_changed(config, run, unbroken, request):
    def global_state():
        numpy_state = np.random.get_state()
        torch_state = (torch.get_rng_state().tolist(), torch.get_num_threads())
        return random.getstate(), numpy_state[1].tolist(), numpy_state[2:], torch_state

    random.random(), np.random.random(), torch.rand(1)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    before = global_state()
    result = train(config, run)
    kortti.load_policy(result.best, davoserjazz_v0.env())
    assert global_state() == before
    assert weights(result.latest) == weights(unbroken.latest)


def test_tensorboard_gets_diagnostics_speed_config_and_scores(unbroken):
    found = curves(unbroken.folder)
    diagnostics = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
    assert found.keys() >= {
        *(f"ppo/{name}/tricks" for name in (*diagnostics, "explained_variance")),
        "speed/decisions_per_second",
        "config",
        "score/vs_tips",
        "score/vs_random",
        "score_by_deal/vs_tips/queens",
    }
    first, _, last = (step for step, _ in found["score/vs_tips"])
    assert (first, last) == (0, unbroken.decisions)
    assert np.isfinite([value for points in found.values() for _, value in points]).all()


@pytest.mark.parametrize("against", [" TIPS", "tips.safetensors"])
def test_no_two_opponents_share_a_curve(config, run, tmp_path, monkeypatch, against):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tips.safetensors").write_bytes(CHECKPOINT.read_bytes())
    train(config, run, settings={"evaluation.against": against, "decisions": 1})
    assert len(curves(run)["score/vs_tips"]) == 2


def test_best_is_the_highest_point_of_the_curve(config, run):
    train(config, run, settings={"evaluation.times": 5})
    step, score = max(reversed(curves(run)["score/vs_tips"]), key=lambda point: point[1])
    training = Checkpoint.load(run / "best.safetensors").training
    assert (training["decisions"], training["selection_score"]) == (step, pytest.approx(score))


def test_best_is_chosen_on_other_deals_than_the_final_score(config, run, monkeypatch):
    dealt, reset_each = [], Tables.reset_each

    def watched(tables, seeds, **options):
        dealt.append(set(seeds.tolist()))
        reset_each(tables, seeds, **options)

    monkeypatch.setattr(Tables, "reset_each", watched)
    result = train(config, run, settings={"evaluation": {"games": 40, "final_games": 40}})
    *earlier, final = dealt
    assert len(final) == 10
    assert not final & set().union(*earlier)
    again = evaluate("davoserjazz", result.best, games=40, seed=result.config.seed)
    assert again.mean == result.scores[4].mean


def test_a_deal_in_which_the_learner_has_no_choice_is_no_error(config, run):
    rare_choices = {"game": "newmarket", "players": 7, "decisions": 100, "threads": 8}
    one_table_a_thread = {"ppo.tables": 8, "opponents.share": 1.0}
    result = train(config, run, settings=rare_choices | one_table_a_thread, opponents=["tips"])
    assert result.decisions >= 100
