"""The `cards` and `history` networks in NumPy, with random weights."""

import numpy as np
import pytest

import kortti
from games import old_hearts
from kortti import KorttiError, load_policy
from kortti.engine.views import pack
from kortti.networks.network import NetworkPolicy
from policies.positions import played_turns, random_checkpoint, rows_of


def logits(policy, batch):
    return policy.logits(*pack(policy.game, batch, history=policy.history)[:2])


@pytest.mark.parametrize("kind", ["cards", "history"])
@pytest.mark.parametrize("game", ["davoserjazz", "newmarket", old_hearts.GAME.name])
def test_a_saved_network_plays_as_before_and_legally(game, kind, tmp_path):
    checkpoint, path = random_checkpoint(game, kind), tmp_path / "net.safetensors"
    path.write_bytes(checkpoint.to_bytes())
    envs = kortti.batch_env(game, 8, history=True)
    policy, original = load_policy(path, envs), NetworkPolicy(checkpoint, "original")
    assert policy.history == (kind == "history") and policy.checkpoint.shape.kind == kind
    turn, not_lowest = envs.reset(seed=0), 0
    while not turn.done.any():
        assert np.array_equal(policy.probabilities(turn), original.probabilities(turn))
        moves = policy(turn)
        not_lowest += (moves != turn.action_mask.argmax(axis=1)).sum()
        turn = envs.step(moves)  # It refuses an illegal move.
    assert not_lowest > 10


def test_the_history_network_reads_the_order_of_the_moves():
    policy = NetworkPolicy(random_checkpoint("fan_tan", "history"), "history")
    batch = played_turns("fan_tan", 16, 30, history=True)
    batch = rows_of(
        batch, (batch["action_mask"].sum(axis=1) > 1) & (batch["history"][:, 8, 0] >= 0)
    )
    reordered = batch | {"history": batch["history"].copy()}
    reordered["history"][:, :8] = batch["history"][:, [4, 5, 6, 7, 0, 1, 2, 3]]
    legal = batch["action_mask"] == 1
    changes = np.abs(logits(policy, batch)[legal] - logits(policy, reordered)[legal])
    assert len(changes) > 100 and (changes > 1e-3).mean() > 0.9
    with pytest.raises(KorttiError, match="history=True"):
        policy(batch["observation"], batch["action_mask"])


@pytest.mark.parametrize("kind", ["cards", "history"])
def test_a_row_is_judged_apart_from_the_rest_of_its_batch(kind):
    policy = NetworkPolicy(random_checkpoint("davoserjazz", kind), kind)
    batch = played_turns("davoserjazz", 2, 330, history=True)
    together, values = logits(policy, batch), policy.value(batch)
    order = np.random.default_rng(0).permutation(len(values))
    assert np.allclose(logits(policy, rows_of(batch, order)), together[order], atol=1e-3)
    for row in order[:30]:
        assert np.allclose(logits(policy, rows_of(batch, [row])), together[row], atol=1e-3)
        assert policy.value(rows_of(batch, row)) == pytest.approx(values[row], rel=1e-3, abs=1e-2)
