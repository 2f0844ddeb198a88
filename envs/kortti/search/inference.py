"""Sampling deals that are as likely as the moves so far make them.

Learned beliefs propose deals. Each is replayed from its first move and weighed by how well it
explains the other seats' choices, and the better ones go on exchanging cards by Metropolis' rule.
Nobody is assumed to play like the model: each seat is a mix of kinds of player, of which its own
moves pick the likeliest.
"""

from functools import cached_property
from pathlib import Path

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS
from kortti.engine.moves import as_mask
from kortti.engine.registry import is_users
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.views import hands_at
from kortti.networks.beliefs import Beliefs, file_name
from kortti.networks.general import GeneralEncoder
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy, TipsPolicy
from kortti.search.base import Search
from kortti.search.places import ASIDE
from kortti.search.positions import Position, clues_of, needs_replay
from kortti.search.sampling import exchange
from kortti.search.worlds import Worlds
from kortti.support.files import shipped_file
from kortti.support.own_code import blamed

# How often each kind of player makes: the model's move, one drawn by the model's probabilities,
# the move of `tips`, and any move.
_KINDS = np.array(
    [[0.9, 0.09, 0, 0.01], [0, 0.75, 0, 0.25], [0, 0, 0.97, 0.03], [0, 0, 0, 1]],
)
_SHARES_OF_KINDS = np.array([0.6, 0.25, 0.1, 0.05])
_TRIES_A_PROPOSAL, _PROPOSALS_A_SAMPLE, _LEAST_PROPOSALS = 500, 2, 64
_TRIES_A_STEP, _FIRST_STEPS, _STEPS_A_DRAW = 5, 8, 3
_LEAST_WORTH = 0.4  # The effective size of a sample, as a share of its size.
_REPLAYS_AT_ONCE, _SIFTED = 1024, 4
_IMPOSSIBLE = -1e6


def beliefs_for(model: Policy) -> Beliefs | GeneralEncoder | None:
    """The model's own, those in the folder of its checkpoint, or else the game's shipped ones."""
    network = getattr(model, "source", model)
    if head := getattr(network, "belief_head", None):
        return head
    file: Path | None = getattr(network, "file", None)
    name = file_name(model.game)
    for path in (file and file.with_name(name), not is_users(model.game) and shipped_file(name)):
        if path and path.is_file():
            return Beliefs.load(path, model.game)
    return None


class Inference:
    """A search's sampler, for opponents who may play like `model`."""

    def __init__(self, model: Policy) -> None:
        self.game = game = model.game
        # Replaying a search would take minutes, and it mostly does what its own player does.
        self.model = model.player if isinstance(model, Search) else model
        is_random = type(self.model) is RandomPolicy
        self.beliefs = None if is_random else beliefs_for(self.model)
        self._tips = TipsPolicy(game) if game.tips and not is_random else RandomPolicy(game)

    def __call__(self, position: Position) -> "Chains | WorldChains":
        return WorldChains(self, position) if position.found else Chains(self, position)

    def fits(self, worlds: Worlds, seats: Array) -> tuple[Array, int]:
        """[world, seat, 2], for each world's set of `seats`: the log of the chance of a seat's
        moves so far, and the chance that it plays just like the model. Also the choices judged."""
        replay, size = worlds.replay(0, seats, self.model.history), len(worlds)
        fits = np.zeros((len(_KINDS), size * MAX_PLAYERS))
        if len(replay.moves):
            choices = replay.legal, replay.moves
            with blamed(self.model.origin):
                played, rated = _chances(self.model, replay.seen(self.model.history), *choices)
            advised = _chances(self._tips, replay.views, *choices)[0]
            any_move = 1 / as_mask(replay.legal, self.game.num_actions).sum(axis=1)
            chances = np.einsum("kw,wc->kc", _KINDS, np.stack([played, rated, advised, any_move]))
            hands = replay.rows * MAX_PLAYERS + replay.seats
            fits[:] = [np.bincount(hands, own, fits.shape[1]) for own in np.log(chances)]
        by_kind = (_SHARES_OF_KINDS[:, None] * np.exp(fits)).reshape(len(_KINDS), size, -1)
        total = by_kind.sum(axis=0)
        by_seat = np.where(replay.fit[:, None], np.log(total), _IMPOSSIBLE)
        return np.stack([by_seat, by_kind[0] / total], axis=2), len(replay.moves)


class Chains:
    """Deals of one position. Another draw of the same size takes the same chains further."""

    def __init__(self, inference: Inference, position: Position) -> None:
        self._inference, self._position, self._work = inference, position, 0
        self._clues = clues_of(position.game, position.views)
        self._weights = np.zeros((MAX_PLAYERS, NUM_CARDS))
        if inference.beliefs:
            self._weights = inference.beliefs.card_weights(position.views)[0]
        lacked = position.views["lacks"][0, :, None] >> np.arange(NUM_CARDS) & 1
        self._odds = np.exp(self._weights) * (1 - lacked)
        self._odds[ASIDE] = 1
        self._deals = self._fits = np.zeros((0, MAX_PLAYERS))
        self._can_replay = (
            position.history[:, 0].any() and not needs_replay(position.game, position.views)[0]
        )

    def __call__(self, samples: int, random: np.random.Generator) -> tuple[Array, int]:
        self._work, steps = 0, _STEPS_A_DRAW
        if self._can_replay and len(self._deals) != samples:
            self._start(samples, random)
            steps = _FIRST_STEPS
        if not self._can_replay:
            return self._position.tables(self._proposed(samples, random), random), self._work
        for _ in range(steps):
            self._step(random)
        return self._position.tables(self._deals, random), self._work

    @property
    def likeness(self) -> float:
        """The chance that another seat plays just like the model, by the last deals drawn."""
        if not self._can_replay:
            return float(_SHARES_OF_KINDS[0])
        return float(self._fits[:, 1 : self._position.views["players"][0], 1].mean())

    def _proposed(self, samples: int, random: np.random.Generator) -> Array:
        deals = self._position.even_deals(samples, random)
        return self._exchanged(deals, _TRIES_A_PROPOSAL * bool(self._inference.beliefs), random)

    def _exchanged(self, deals: Array, tries: int, random: np.random.Generator) -> Array:
        deals = deals.copy()
        exchange(self._clues, self._odds, tries, int(random.integers(1 << 63)), deals)
        return deals

    def _start(self, samples: int, random: np.random.Generator) -> None:
        deals = self._proposed(max(_PROPOSALS_A_SAMPLE * samples, _LEAST_PROPOSALS), random)
        fits = self._fitted(deals, np.ones(deals.shape, np.bool_))
        corrections = self._corrections(deals, fits)
        # If the rules allow none, the game could not be rewound, and replaying tells nothing.
        self._can_replay = fits[:, :, 0].max() > _IMPOSSIBLE
        kept = _resampled(corrections, samples, random)
        self._deals, self._fits = deals[kept], fits[kept]

    def _step(self, random: np.random.Generator) -> None:
        deals = self._exchanged(self._deals, _TRIES_A_STEP, random)
        changed = deals != self._deals
        if not len(rows := np.flatnonzero(changed.any(axis=1))):
            return
        deals, old = deals[rows], self._fits[rows]
        fits = np.where(changed[rows, :, None], self._fitted(deals, changed[rows]), old)
        gain = self._corrections(deals, fits) - self._corrections(self._deals[rows], old)
        is_kept = -random.exponential(size=len(rows)) < gain
        self._deals[rows[is_kept]], self._fits[rows[is_kept]] = deals[is_kept], fits[is_kept]

    def _fitted(self, deals: Array, wanted: Array) -> Array:
        seats, parts = wanted[:, 1:] @ (1 << np.arange(1, MAX_PLAYERS)), []
        for start in range(0, len(deals), _REPLAYS_AT_ONCE):
            rows = slice(start, start + _REPLAYS_AT_ONCE)
            fits, work = self._inference.fits(self._worlds(deals[rows]), seats[rows])
            parts.append(fits)
            self._work += work
        return np.concatenate(parts)

    @cached_property
    def _world(self) -> Worlds:
        position, told = self._position, np.vstack([self._position.history, (-1, -1)])[None]
        return Worlds.told_by(position.game, position.opening, np.zeros(1, np.int64), told)

    def _worlds(self, deals: Array) -> Worlds:
        worlds, table = self._world.take(np.zeros(len(deals), np.int64)), self._position.table
        worlds.worlds["dealt"] = deals | table["played"]
        worlds.worlds["dealt"][:, 0] = table["hands"][0, 0] | table["played"][0, 0]
        return worlds

    def _corrections(self, deals: Array, fits: Array) -> Array:
        """How much likelier each deal is than the beliefs make it, as a logarithm."""
        held = as_mask(deals.ravel()).reshape(len(deals), -1)
        return fits[:, :, 0].sum(axis=1) - np.einsum("ij,j->i", held, self._weights.ravel())


class WorldChains:
    """The same for a position that is replayed. A belief head sifts its even proposals."""

    def __init__(self, inference: Inference, position: Position) -> None:
        found = position.found
        assert found
        self._inference, self._worlds, self._work, self._weights = inference, found, 0, None
        if isinstance(inference.beliefs, GeneralEncoder):
            weights = inference.beliefs.card_weights(position.views)[0, : position.players]
            self._weights = weights[1:] - weights[0]
        self._fits = np.zeros((0, MAX_PLAYERS, 2))
        self._others = [
            n for n in range(found.worlds["players"][0]) if n != found.worlds["observer"][0]
        ]

    def __call__(self, samples: int, random: np.random.Generator) -> tuple[Array, int]:
        self._work, steps = 0, _STEPS_A_DRAW
        if len(self._fits) != samples:
            worlds, odds = self._proposed(
                max(_PROPOSALS_A_SAMPLE * samples, _LEAST_PROPOSALS), random
            )
            fits, steps = self._fitted(worlds), _FIRST_STEPS
            kept = _resampled(fits[:, :, 0].sum(axis=1) - odds, samples, random)
            self._worlds, self._fits = worlds.take(kept), fits[kept]
        for _ in range(steps):
            fits = self._fits.copy()

            def gain(trial: Worlds, rows: Array, fits: Array = fits) -> Array:
                fits[rows] = self._fitted(trial.take(rows))
                return (fits - self._fits)[rows, :, 0].sum(axis=1)

            is_kept = self._worlds.step(random, gain=gain)
            self._fits[is_kept] = fits[is_kept]
        return self._worlds.replay(int(random.integers(1 << 63))).tables, self._work

    @property
    def likeness(self) -> float:
        return float(self._fits[:, self._others, 1].mean())

    def _proposed(self, size: int, random: np.random.Generator) -> tuple[Worlds, Array]:
        """With the log of how much the beliefs have favoured each."""
        if self._weights is None:
            return self._worlds.evenly(size, random), np.zeros(size)
        worlds = self._worlds.evenly(_SIFTED * size, random)
        hands = hands_at(worlds.replay().tables, worlds.worlds["observer"])[:, 1:]
        odds = (hands * self._weights).sum(axis=(1, 2))
        odds /= max(odds.std(), 1)  # Or a few would take all the weight.
        weights = np.exp(odds - odds.max())
        kept = random.choice(len(worlds), size, p=weights / weights.sum())
        return worlds.take(kept), odds[kept]

    def _fitted(self, worlds: Worlds) -> Array:
        others, parts = sum(1 << seat for seat in self._others), []
        for rows in np.array_split(np.arange(len(worlds)), -(-len(worlds) // _REPLAYS_AT_ONCE)):
            fits, work = self._inference.fits(worlds.take(rows), np.full(len(rows), others))
            parts.append(fits)
            self._work += work
        return np.concatenate(parts)


def _chances(policy: Policy, views: Array, legal: Array, moves: Array) -> tuple[Array, Array]:
    """For each of some moves: the chance that a policy plays it, and the weight it gives it."""
    best, _, odds, _ = policy.judge(views, legal)
    weights = best == moves if odds is None else odds[np.arange(len(moves)), moves]
    return weights if policy.draws else best == moves, weights


def _resampled(log_weights: Array, samples: int, random: np.random.Generator) -> Array:
    """Indices drawn by the weights, which are flattened until they no longer fall on a few."""
    weights = np.exp(np.linspace(1, 0.1, 10)[:, None] * (log_weights - log_weights.max()))
    is_spread = weights.sum(axis=1) ** 2 >= _LEAST_WORTH * samples * np.square(weights).sum(axis=1)
    running = weights[is_spread.argmax() if is_spread.any() else -1].cumsum()
    marks = (np.arange(samples) + random.random()) / samples * running[-1]
    return random.permutation(np.searchsorted(running, marks).clip(max=len(running) - 1))
