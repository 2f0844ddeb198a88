"""Whatever a policy is given, it answers within the mask or raises a KorttiError.

Compiled code checks no bounds. After changing it, run these with NUMBA_BOUNDSCHECK=1, and with
KORTTI_FUZZ_ROUNDS in the thousands.
"""

import os
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

import kortti
from games import old_hearts
from kortti import KorttiError, determinize, load_policy
from kortti.compiling.compiled import words
from kortti.engine.moves import as_mask
from kortti.engine.views import pack
from kortti.networks.network import NetworkPolicy
from policies.positions import played_turns, random_checkpoint, rows_of

ROUNDS = int(os.environ.get("KORTTI_FUZZ_ROUNDS", 40))
GAMES = ["davoserjazz", "fan_tan", "newmarket", old_hearts.GAME.name]


@cache
def players_of(name):
    specs = ["random", "tips", "search:2", lambda seen: seen["action_mask"].argmax()]
    specs += ["pretrained", "pretrained:sample"] * (name != old_hearts.GAME.name)
    networks = [NetworkPolicy(random_checkpoint(name, kind), kind) for kind in ("cards", "history")]
    return [load_policy(spec, name, seed=0) for spec in specs] + networks


@cache
def turns_of(name):
    rules = {"fouls": True} if name == "newmarket" else {}
    seats = kortti.find_game(name).options.seats
    parts = [played_turns(name, 1, 350, True, num_players=n, **rules) for n in seats]
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def some_turn(name, random):
    batch = turns_of(name)
    return rows_of(batch, [random.integers(len(batch["history"]))])


def ask_everything(policy, seen):
    """Returns how many of the calls were answered."""
    mask, answered = seen["action_mask"], 0
    with suppress(KorttiError):
        assert mask[policy(seen)]
        answered += 1
    with suppress(KorttiError):
        ranked = policy.ranked_moves(seen)
        assert sorted(move for move, _ in ranked) == np.flatnonzero(mask).tolist()
        assert np.isfinite([rating for _, rating in ranked]).all()
    with suppress(KorttiError):
        odds = policy.probabilities(seen)
        assert odds[mask != 0].sum() == pytest.approx(1, abs=1e-5) == odds.sum()
    with suppress(KorttiError):
        assert np.isfinite(policy.value(seen))
    if hasattr(policy, "sample_hands"):
        with suppress(KorttiError):
            assert policy.sample_hands(seen).sum(axis=1).max() <= 1
    return answered


def damaged(seen, layout, random):
    flat, mask, history = seen.values()
    for _ in range(random.integers(4)):
        field = flat[list(layout.slices.values())[random.integers(len(layout.fields))]]
        if random.random() < 0.6:
            field[random.integers(len(field), size=random.integers(1, 4))] ^= 1
        else:
            field[:] = random.random(len(field)) < random.choice([0, 0.1, 0.5, 1])
    if random.random() < 0.3:
        mask[:] = random.random(len(mask)) < random.choice([0.03, 0.3, 1])
    if random.random() < 0.2:
        rows = random.integers(1, len(history) + 1)
        history[:rows] = random.integers([0, -1], [7, len(mask)], (rows, 2))
    return seen


@pytest.mark.parametrize("name", GAMES)
def test_damaged_observations(name):
    policies, random, answered = players_of(name), np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        seen = damaged(rows_of(some_turn(name, random), 0), policies[0].game.layout, random)
        answered += sum(ask_everything(policy, seen) for policy in policies)
        with suppress(KorttiError):
            tables, turn = determinize(seen, name, n=2)
            assert (turn.observation == seen["observation"]).all()
            while not turn.done.all():
                turn = tables.step(policies[0](turn))
    assert ROUNDS < answered < ROUNDS * len(policies)


@pytest.mark.parametrize("name", GAMES)
def test_forged_views(name):
    policies, random, answered = players_of(name), np.random.default_rng(0), 0
    game = policies[0].game
    odd = [0, 1, -1, -2, 3, 4, 5, 6, 7, 8, 51, 52, 63, 64, 1000, 1 << 52, (1 << 52) - 1, -1 << 63]
    for _ in range(ROUNDS):
        views, legal, _ = pack(game, some_turn(name, random), history=True)
        places = random.integers(len(game.layout.words), size=random.integers(1, 4))
        words(views)[0, places] = random.choice(odd, len(places))
        if random.random() < 0.3:
            legal[0] = random.choice([*odd, random.integers(1 << game.num_actions)])
        if random.random() < 0.2:
            views["history"] = random.integers(-128, 128, views["history"].shape)
        for policy in policies:
            for method in (policy.choose, policy.decide):
                with suppress(KorttiError):
                    assert int(method(views, legal)[0]) in np.flatnonzero(
                        as_mask(legal, game.num_actions)
                    )
                    answered += 1
            for method in (policy.judge, getattr(policy, "logits", policy.judge)):
                with suppress(KorttiError):
                    rated = getattr(answer := method(views, legal), "ratings", answer)
                    assert rated is None or np.isfinite(
                        rated[as_mask(legal, game.num_actions)].max()
                    )
    assert ROUNDS < answered < 2 * ROUNDS * len(policies)


@pytest.mark.parametrize("index", range(8))
def test_arrays_that_do_not_go_together_are_refused(index):
    policy, batch = players_of("fan_tan")[index], rows_of(turns_of("fan_tan"), slice(8))
    views, legal, _ = pack(policy.game, batch, history=True)
    other = pack(kortti.find_game("newmarket"), rows_of(turns_of("newmarket"), slice(8)))[0]
    for arguments in [
        (views[:2], legal),
        (views, legal[:2]),
        (views, np.tile(legal, 10_000)),
        (views[None], legal[None]),
        (views[0], legal[0]),
        (other, legal),
        (batch["observation"], batch["action_mask"]),
        (views, legal.tolist()),
        (views, legal.astype(float)),
        (views, legal.astype(np.int32)),
        (views, legal.astype(">i8")),
        (views, np.ma.array(legal)),
        (views, legal * 0),
        (views, legal | 1 << 53),
        (None, None),
    ]:
        for method in ("choose", "decide", "judge", "logits")[: 3 + hasattr(policy, "logits")]:
            with pytest.raises(KorttiError):
                getattr(policy, method)(*arguments)


@pytest.mark.parametrize("index", range(8))
def test_what_is_no_observation_is_refused(index):
    policy, seen = players_of("fan_tan")[index], rows_of(turns_of("fan_tan"), 9)
    flat, mask = seen["observation"], seen["action_mask"]
    assert (flat * 2 - 1).dtype == np.int8
    for changes, cause in [
        ({"observation": flat * 2 - 1}, "only zeros and ones"),
        ({"observation": flat * 3}, "only zeros and ones"),
        ({"observation": flat + 256 * np.ones(len(flat), int)}, "only zeros and ones"),
        ({"observation": np.where(flat, np.nan, 0)}, "only zeros and ones"),
        ({"observation": flat.astype(str)}, "only zeros and ones"),
        ({"observation": np.zeros(len(flat), "i1,i1")}, "only zeros and ones"),
        ({"observation": np.full(len(flat), None)}, "only zeros and ones"),
        ({"action_mask": mask * 2 - 1}, "only zeros and ones"),
        ({"observation": flat[:-1]}, "entries"),
        ({"observation": flat[None, None]}, "entries"),
        ({"observation": [flat, flat[1:]]}, "same length"),
        ({"observation": [flat, flat]}, "mask must have shape"),
        ({"action_mask": None}, "'action_mask'"),
    ]:
        for method in (policy, policy.ranked_moves, policy.probabilities, policy.value):
            with pytest.raises(KorttiError, match=cause):
                method(seen | changes)


@pytest.mark.parametrize("index", range(8))
def test_strides_and_empty_batches_change_nothing(index):
    policy, batch = players_of("fan_tan")[index], rows_of(turns_of("fan_tan"), slice(40))

    def seeded(method, *arguments):
        policy.reseed(0)
        return method(*arguments).tolist()

    moves = seeded(policy, batch)
    assert seeded(policy, {k: np.asfortranarray(v) for k, v in batch.items()}) == moves
    assert seeded(policy, {k: v.astype(">f4") for k, v in batch.items()}) == moves
    frozen = {k: np.frombuffer(v.tobytes(), v.dtype).reshape(v.shape) for k, v in batch.items()}
    assert seeded(policy, frozen) == moves
    views, legal, _ = pack(policy.game, batch, history=True)
    assert seeded(policy.choose, views.repeat(2)[::2], legal.repeat(2)[::2]) == moves

    nothing = rows_of(batch, slice(0))
    assert policy(nothing).shape == (0,) and policy.probabilities(nothing).shape == (0, 53)
    assert policy.decide(views[:0], legal[:0]).shape == (0,)
    assert policy.judge(views[:0], legal[:0]).moves.shape == (0,)
