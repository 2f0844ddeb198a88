"""The compiled forward pass against the one on arrays."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kortti
from games import bidding
from kortti.engine.tables import Tables
from kortti.networks.architecture import NUMPY, Shape, forward
from kortti.networks.compiled_forward import compiled_experts


def decisions(game, count):
    """Views and candidates from every stage of random episodes."""
    tables, policy = (
        Tables(game, game.options.from_options({}), 8),
        kortti.load_policy("random", game, 0),
    )
    tables.reset(seed=0)
    seen, rows = [], np.arange(8)
    while len(seen) < count // 8:
        seen.append(tables.look(rows))
        tables.move(rows, policy.choose_at(tables, rows))
        tables.restart(np.flatnonzero(tables.array["legal"] == 0))
    views, legal = zip(*seen, strict=True)
    return np.concatenate(views).view(game.layout.view_type), np.concatenate(legal)


@pytest.mark.parametrize(
    ("game", "shape"),
    [
        ("davoserjazz", Shape(96, 1)),
        ("davoserjazz", Shape(1, 0)),
        ("davoserjazz", Shape(17, 3, "cards-1")),
        ("newmarket", Shape(40, 2)),
        (bidding.GAME, Shape(33, 4, "cards-1")),
    ],
)
def test_it_equals_the_pass_on_arrays_and_no_row_depends_on_its_batch(game, shape):
    game, random = kortti.find_game(getattr(game, "id", game)), np.random.default_rng(0)
    weights = {
        name: random.normal(0.02, size[-1] ** -0.5, size).astype(np.float32)
        for name, size in shape.of_game(game).items()
    }
    views, legal = decisions(game, 2800)
    candidates, experts = shape.reading(game).triage(views, legal)
    for number, (encoder, expert) in enumerate(compiled_experts(game, shape, weights).items()):
        rows = np.flatnonzero(experts == number)
        assert len(rows) > 300
        found = expert(views, candidates, rows)
        expected = forward(NUMPY, weights, encoder, shape.depth, encoder(views, candidates, rows))
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
        assert shape.width == 1 or len(np.unique(found[1])) > 100
        for part in (slice(0, 1), slice(7, 9), slice(50, 57), slice(101, 300)):
            for few, many in zip(expert(views, candidates, rows[part]), found, strict=True):
                assert np.array_equal(few, many[part])


def test_threads_can_share_one_policy():
    policy = kortti.load_policy("pretrained", "davoserjazz")
    views, legal = decisions(policy.game, 2800)
    shares = [slice(start, None) for start in range(0, 800, 50)]
    alone = policy.logits(views, legal)
    with ThreadPoolExecutor(4) as threads:
        together = threads.map(lambda rows: policy.logits(views[rows], legal[rows]), shares)
        assert all(map(np.array_equal, together, (alone[rows] for rows in shares)))
