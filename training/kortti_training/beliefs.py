"""Learning where the unseen cards lie, from games among a mix of players."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from kortti.compiling.compiled import Array, taken, words
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables
from kortti.networks.belief_features import BeliefInputs, belief_inputs
from kortti.networks.beliefs import SHAPES, Beliefs, forward
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy, Sampling, TipsPolicy
from kortti.policies.stakes import usual_rules
from kortti.support.errors import KorttiError
from kortti_training.ppo.models import TORCH
from kortti_training.ppo.optimiser import Optimiser
from kortti_training.runs.hardware import usual_settings

# Shares of the seats: the policy, the same drawing its moves, `random` and `tips`.
_MIX = np.array([0.6, 0.15, 0.1, 0.15])
_TABLES, _POSITIONS_A_STEP, _LEARNING_RATE = 96, 48, 0.006
_SHARE_OF_CHOICES = 0.25  # The choices of one deal teach nearly the same.
_IMPOSSIBLE = -1e4


def tables_for(policy: Policy, usual: Rules) -> list[int]:
    """The player counts that a network was trained for, or else all. The usual one counts twice."""
    counts = list(policy.game.options.seats)
    if checkpoint := getattr(policy, "checkpoint", None):
        counts = list(usual_rules(checkpoint.tables))
    return counts + [usual.num_players] * (usual.num_players in counts)


@usual_settings()
def train_beliefs(
    policy: Policy,
    all_rules: Sequence[Rules],
    positions: int,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Beliefs:
    """Beliefs for tables at which most seats play like `policy`."""
    game, random = policy.game, np.random.default_rng(seed)
    players = [policy, Sampling(policy, seed), RandomPolicy(game, seed)]
    players += [TipsPolicy(game)] if game.tips else []
    sizes = [math.prod(shape) for shape in SHAPES.values()]
    spreads = [math.sqrt(2 / shape[-1]) * (len(shape) > 1) for shape in SHAPES.values()]
    spreads[-2] *= 0.1  # The last layer starts near even deals.
    first = np.repeat(spreads, sizes) * random.standard_normal(sum(sizes))
    vector = torch.from_numpy(first.astype(np.float32))
    optimiser = Optimiser(vector, [list(SHAPES.values())])

    def named(flat: Tensor) -> dict[str, Tensor]:
        parts = zip(SHAPES.items(), flat.split(sizes), strict=True)
        return {name: part.view(shape) for (name, shape), part in parts}

    seen = 0
    while seen < positions:
        games = [_positions(game, rules, players, random) for rules in all_rules]
        views = np.concatenate([words(own) for own, _ in games]).view(games[0][0].dtype).ravel()
        hands = np.concatenate([own for _, own in games])
        order = random.permutation(len(hands))[: positions - seen]
        for start in range(0, len(order), _POSITIONS_A_STEP):
            own, leaf = order[start : start + _POSITIONS_A_STEP], vector.clone().requires_grad_()
            loss = _loss(game, named(leaf), taken(views, own), hands[own])
            rate = _LEARNING_RATE * (1 - seen / positions)
            optimiser.step(torch.autograd.grad(loss, leaf)[0], rate, 1.0, True, _each)
            progress(seen := seen + len(own), positions)
        if not len(order):
            raise KorttiError(f"{game.id} has too few choices to learn from")
    weights = {name: tensor.numpy().copy() for name, tensor in named(vector).items()}
    facts = {"policy": policy.name, "players": [rules.num_players for rules in all_rules]}
    return Beliefs(game, weights, facts | {"seed": seed, "positions": positions})


def _each(function: Callable[..., None], *columns: Sequence[object]) -> None:
    for arguments in zip(*columns, strict=True):
        function(*arguments)


def _positions(
    game: Game, rules: Rules, players: list[Policy], random: np.random.Generator
) -> tuple[Array, Array]:
    """Some views, and the true hands [view, seat from the observer]."""
    tables, seats = Tables(game, rules, _TABLES), rules.num_players
    tables.reset_each(random.integers(1 << 63, size=_TABLES))
    mix = _MIX[: len(players)]
    seating = random.choice(len(players), (_TABLES, seats), p=mix / mix.sum())
    array, views, hands = tables.array, [], []
    while len(rows := np.flatnonzero(tables.in_play)):
        noted = rows[random.random(len(rows)) < _SHARE_OF_CHOICES]
        views.append(tables.look(noted, history=True)[0])
        around = (array["turn"][noted, None] + np.arange(MAX_PLAYERS)) % seats
        hands.append(array["hands"][noted[:, None], around] * (np.arange(MAX_PLAYERS) < seats))
        owners = seating[rows, array["turn"][rows]]
        for number, player in enumerate(players):
            if len(own := rows[owners == number]):
                tables.move(own, player.choose_at(tables, own), flow.SKIP_ALL)
    return np.concatenate(list(map(words, views))).view(views[0].dtype).ravel(), np.concatenate(
        hands
    )


def _loss(game: Game, weights: dict[str, Tensor], views: Array, hands: Array) -> Tensor:
    """The true deal against each that exchanges two of its cards, which is the very choice that
    the sampler makes. It needs no sum over all deals."""
    size, cards = len(views), np.arange(NUM_CARDS)
    inputs = BeliefInputs(*map(torch.from_numpy, belief_inputs(game, views)))
    table = torch.full((size, MAX_PLAYERS, NUM_CARDS), _IMPOSSIBLE)
    table[:, 0] = 0
    table = table.flatten().scatter(0, inputs.places, forward(TORCH, weights, inputs, size))
    holders = (hands[:, 1:, None] >> cards & 1).transpose(0, 2, 1) @ np.arange(1, MAX_PLAYERS)
    unseen = views["unseen"][:, None] >> cards & 1 == 1
    differ = holders[:, :, None] < holders[:, None, :]
    row, a, b = np.nonzero(differ & unseen[:, :, None] & unseen[:, None, :])
    left, right = ((row * MAX_PLAYERS + holders[row, card]) * NUM_CARDS for card in (a, b))
    cells = torch.from_numpy(np.concatenate([left + b, right + a, left + a, right + b]))
    there, here = table.index_select(0, cells).view(2, 2, -1).sum(1)
    return torch.nn.functional.softplus(there - here).sum() / max(len(row), 1)
