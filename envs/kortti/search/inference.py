"""Sampling deals that are as likely as the moves so far make them.

Learned beliefs propose deals. Each is replayed from its first move and weighed by how well it
explains the other seats' choices, and the better ones go on exchanging cards by Metropolis' rule.
Nobody is assumed to play like the model: each seat is a mix of kinds of player, of which its own
moves pick the likeliest.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from kortti.compiling.compiled import Array, kernel
from kortti.engine.cards import NUM_CARDS
from kortti.engine.game import Game
from kortti.engine.registry import is_users
from kortti.engine.table import MAX_PLAYERS, left_of
from kortti.engine.views import as_mask
from kortti.networks.beliefs import Beliefs, file_name
from kortti.policies.base import Policy
from kortti.policies.bots import RandomPolicy, TipsPolicy
from kortti.search.base import Search
from kortti.search.places import ASIDE
from kortti.search.playing import Replay, repeated
from kortti.search.positions import Position, clues_of, search_part
from kortti.search.sampling import exchange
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
_REPLAYS_AT_ONCE = 1024
_IMPOSSIBLE = -1e6


@cache
def _beginning_kernel(game: Game) -> Callable[[Array], None]:
    rules = game.rules

    @kernel(game.id)
    def begin(tables: Array) -> None:
        tables[0].turn = left_of(tables[0], tables[0].dealer)
        rules.begin_deal(tables[0])

    return begin


def beliefs_for(model: Policy) -> Beliefs | None:
    """Those in the folder of the model's checkpoint, or else the game's shipped ones."""
    file: Path | None = getattr(getattr(model, "source", model), "file", None)
    name = file_name(model.game)
    for path in (file and file.with_name(name), not is_users(model.game) and shipped_file(name)):
        if path and path.is_file():
            return Beliefs.load(path, model.game)
    return None


class Inference:
    """A search's sampler, for opponents who may play like `model`."""

    history = True

    def __init__(self, model: Policy) -> None:
        self.game = game = model.game
        # Replaying a search would take minutes, and it mostly does what its own player does.
        self.model = model.player if isinstance(model, Search) else model
        is_random = type(self.model) is RandomPolicy
        self.beliefs = None if is_random else beliefs_for(self.model)
        self._tips = TipsPolicy(game) if game.tips and not is_random else RandomPolicy(game)

    def __call__(self, position: Position) -> "Chains":
        return Chains(self, position)

    def fits(self, position: Position, deals: Array, seats: Array) -> tuple[Array, int]:
        """[deal, seat, 2], for each deal's set of `seats`: the log of the chance of a seat's moves
        so far, and the chance that it plays just like the model. Also the choices judged."""
        tables, size = _at_start(position, deals), len(deals)
        moves = np.broadcast_to(position.moves, (size, *position.moves.shape))
        replay = Replay(self.game, tables, moves, seats)
        fits = np.zeros((len(_KINDS), size * MAX_PLAYERS))
        if len(replay.moves):
            choices = replay.legal, replay.moves
            with blamed(self.model.origin):
                played, rated = self.model._chances(replay.seen_by(self.model), *choices)
            advised = self._tips._chances(replay.views, *choices)[0]
            any_move = 1 / as_mask(self.game, replay.legal).sum(axis=1)
            chances = np.einsum("kw,wc->kc", _KINDS, np.stack([played, rated, advised, any_move]))
            hands = replay.rows * MAX_PLAYERS + replay.seats
            fits[:] = [np.bincount(hands, own, fits.shape[1]) for own in np.log(chances)]
        by_kind = (_SHARES_OF_KINDS[:, None] * np.exp(fits)).reshape(len(_KINDS), size, -1)
        total = by_kind.sum(axis=0)
        by_seat = np.where(tables["legal"][:, None] != 0, np.log(total), _IMPOSSIBLE)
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
        self._can_replay = position.moves[:, 0].any() and position.can_be_replayed

    def __call__(self, samples: int, random: np.random.Generator) -> tuple[Array, int]:
        self._work, steps = 0, _STEPS_A_DRAW
        if self._can_replay and len(self._deals) != samples:
            self._start(samples, random)
            steps = _FIRST_STEPS
        if not self._can_replay:
            return self._proposed(samples, random), self._work
        for _ in range(steps):
            self._step(random)
        return self._deals.copy(), self._work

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
            fits, work = self._inference.fits(self._position, deals[rows], seats[rows])
            parts.append(fits)
            self._work += work
        return np.concatenate(parts)

    def _corrections(self, deals: Array, fits: Array) -> Array:
        """How much likelier each deal is than the beliefs make it, as a logarithm."""
        held = as_mask(self._position.game, deals.ravel())[:, :NUM_CARDS].reshape(len(deals), -1)
        return fits[:, :, 0].sum(axis=1) - np.einsum("ij,j->i", held, self._weights.ravel())


def _at_start(position: Position, deals: Array) -> Array:
    """The tables as they were dealt, if the unseen cards lie as in each of some deals."""
    game, table = position.game, position.table.copy()
    hands = deals | table["played"]
    hands[:, 0] = table["hands"][0, 0] | table["played"][0, 0]
    table["hands"] = hands[0]
    table["played"] = table["lacks"] = table["all_played"] = 0
    if rewind := search_part(game).rewind:
        rewind(table[0], position.moves)
    _beginning_kernel(game)(table)
    tables = repeated(table, np.zeros(len(deals), np.int64))
    tables["hands"] = hands
    return tables


def _resampled(log_weights: Array, samples: int, random: np.random.Generator) -> Array:
    """Indices drawn by the weights, which are flattened until they no longer fall on a few."""
    weights = np.exp(np.linspace(1, 0.1, 10)[:, None] * (log_weights - log_weights.max()))
    is_spread = weights.sum(axis=1) ** 2 >= _LEAST_WORTH * samples * np.square(weights).sum(axis=1)
    running = weights[is_spread.argmax() if is_spread.any() else -1].cumsum()
    marks = (np.arange(samples) + random.random()) / samples * running[-1]
    return random.permutation(np.searchsorted(running, marks).clip(max=len(running) - 1))
