"""Fits the readers of tells (kortti/kit/tells.py) to games of Davoserjazz.

    python scripts/fit_readers.py readers.safetensors

It takes about three minutes on one core. New weights need a new architecture's name.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor

import kortti
from kortti.compiling.compiled import Array, kernel
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.game import Part
from kortti.engine.tables import Tables
from kortti.kit import tells
from kortti.policies.base import Policy
from kortti_training.ppo.optimiser import Optimiser

GAME = kortti.davoserjazz_v0.env().game
# A seat that draws its moves hides which of two equal cards it holds, as a person may.
PLAYERS = ("pretrained-0.1", "pretrained-0.1", "pretrained-0.1:sample")
TABLE_SIZES = (3, 4, 4, 4, 5, 6, 7)
DEALS_A_TABLE_SIZE = 16_000
STEPS, POSITIONS_A_STEP, LEARNING_RATE = 5000, 192, 0.01
LAYERS = [(rows, tells.UNITS) for rows in (tells.SECOND_LAYER, tells.UNITS, tells.UNITS)]

Positions = tuple[Array, Array, Array]
"""By position and other seat: its tells, its facts and its true hand."""


@cache
def recalling(part: Part) -> Callable[[Array, Array], None]:
    @kernel(part.__name__)
    def recall(views: Array, hunches: Array) -> None:
        for row in range(len(views)):
            part.recall(views[row], hunches[row])
            tells.note_the_rest(views[row], hunches[row])

    return recall


def positions(
    part: Part, deals: Sequence[int], seats: int, players: list[Policy], random: np.random.Generator
) -> Positions:
    """A third of the choices in some games."""
    rules = GAME.options.from_options({"num_players": seats, "deals": deals})
    tables = Tables(GAME, rules, DEALS_A_TABLE_SIZE // len(deals))
    tables.reset_each(random.integers(1 << 63, size=len(tables.array)))
    tables.array["pot"] = 81  # What five deals of tricks leave.
    found = []
    while len(rows := np.flatnonzero(tables.array["legal"])):
        noted = rows[random.random(len(rows)) < 1 / 3]
        recalling(part)(
            tables.look(noted, history=True)[0], hunches := np.zeros(len(noted), tells.HUNCH)
        )
        others = (tables.array["turn"][noted, None] + np.arange(1, seats)) % seats
        inputs = (hunches[name][:, 1:seats].copy() for name in ("tells", "facts"))
        found.append((*inputs, tables.array["hands"][noted[:, None], others]))
        for number, player in enumerate(players):
            if len(own := rows[rows % len(players) == number]):
                tables.move(own, player.choose_at(tables, own), flow.SKIP_ALL)
    sets, facts, hands = map(np.concatenate, zip(*found, strict=True))
    return sets, facts, hands


def as_bits(sets: Array) -> Tensor:
    """[..., suit, rank]."""
    packed = np.ascontiguousarray(sets, "<i8")[..., None].view(np.uint8)
    bits = np.unpackbits(packed, axis=-1, count=NUM_CARDS, bitorder="little")
    return torch.from_numpy(bits).unflatten(-1, (NUM_SUITS, NUM_RANKS))


def true_chances(reader: Tensor, sets: Array, facts: Array, hands: Array) -> Tensor:
    """The chance that `tells.weigh` gives to each unseen card's true holder."""
    bits, truth = as_bits(sets), as_bits(hands).float()
    x = bits.transpose(2, 3).flatten(3).float() @ reader[: tells.FIRST_FACT]
    on = torch.zeros(*facts.shape[:2], tells.SECOND_LAYER - tells.FIRST_FACT)
    on.scatter_(2, torch.from_numpy(facts), 1)
    x = x + (on @ reader[tells.FIRST_FACT : tells.SECOND_LAYER])[:, :, None]
    x = (x.relu() @ reader[tells.SECOND_LAYER : tells.LAST_LAYER]).relu()
    odds = (x @ reader[tells.LAST_LAYER :, :NUM_RANKS]).exp() * bits[:, :, tells.POSSIBLE]
    for _ in range(tells.ROUNDS):
        odds = odds * (truth.sum((2, 3), True) / (odds.sum((2, 3), True) + 1e-9))
        odds = odds / (odds.sum(1, True) + 1e-9)
    return (odds * truth).sum(1)[truth.sum(1) > 0]


def fitted(games: list[Positions], random: np.random.Generator) -> Tensor:
    reader = torch.from_numpy(random.normal(0, 0.15, tells.READER_SHAPE).astype(np.float32))
    reader[tells.LAST_LAYER :] *= 0.1
    optimiser = Optimiser(reader.view(-1), [LAYERS])
    for step in range(STEPS):
        own, leaf = games[step % len(games)], reader.clone().requires_grad_()
        rows = random.integers(len(own[0]), size=POSITIONS_A_STEP)
        loss = -(true_chances(leaf, *(part[rows] for part in own)) + 1e-6).log().mean()
        gradient, rate = torch.autograd.grad(loss, leaf)[0], LEARNING_RATE * (1 - step / STEPS)
        optimiser.step(gradient.flatten(), rate, 1.0, True, lambda *call: list(map(*call)))
    return reader


def main(path: str) -> None:
    torch.set_num_threads(1)
    random, readers = np.random.default_rng(0), {}
    players = [kortti.load_policy(spec, GAME.name, seed=0) for spec in PLAYERS]
    kinds = zip(GAME.features.EXPERTS, GAME.features.TELLS, ((1, 2, 3, 4, 5), (6,)), strict=True)
    for expert, part, deals in kinds:
        games = [positions(part, deals, seats, players, random) for seats in TABLE_SIZES]
        reader = fitted(games, random)
        fresh = [own[::8] for own in positions(part, deals, 4, players[:1], random)]
        told, even = ((1 - true_chances(r, *fresh)).square().sum() for r in (reader, reader * 0))
        print(f"{expert.NAME}: the error is {told / even:.3f} of that of even deals")
        readers[expert.NAME] = reader.numpy()
    save_file(readers, path)


if __name__ == "__main__":
    main(sys.argv[1])
