"""Sampling deals that are as likely as the moves so far make them.

Learned beliefs propose deals. Each is then replayed from its first move, and weighed by how well
it explains the other seats' choices. Nobody is assumed to play like the model: each seat is a mix
of kinds of player, of which its own moves pick the likeliest.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from kortti.core.cards import NUM_CARDS
from kortti.core.compiled import Array, kernel
from kortti.core.game import Game
from kortti.core.own_code import blamed
from kortti.core.table import MAX_PLAYERS, left_of
from kortti.core.views import as_mask
from kortti.policies.base import Policy
from kortti.policies.beliefs import FILE_NAME, Beliefs
from kortti.policies.bots import RandomPolicy, TipsPolicy
from kortti.policies.network import shipped_file
from kortti.policies.search.places import ASIDE
from kortti.policies.search.playing import Replay, repeated
from kortti.policies.search.policy import Draw, Search
from kortti.policies.search.positions import Position, clues_of, search_part
from kortti.policies.search.sampling import lean

# How often each kind of player makes: the model's move, one drawn by the model's probabilities,
# the move of `tips`, and any move.
_KINDS = np.array(
    [[0.9, 0.09, 0, 0.01], [0, 0.75, 0, 0.25], [0, 0, 0.97, 0.03], [0, 0, 0, 1]],
)
_SHARES_OF_KINDS = np.array([0.6, 0.25, 0.1, 0.05])
PROPOSALS_A_SAMPLE = 3
_LEAST_PROPOSALS, _REPLAYS_AT_ONCE = 96, 1024
_OTHER_SEATS = -2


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
    for path in (file and file.with_name(FILE_NAME), shipped_file(f"{model.game.id}-beliefs")):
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

    def __call__(self, position: Position) -> Draw:
        moves, view = position.moves, position.views[0]
        weights = np.zeros((MAX_PLAYERS, NUM_CARDS))
        if self.beliefs:
            weights = self.beliefs.card_weights(position.views)[0]
        odds = np.exp(weights) * (view["lacks"][:, None] >> np.arange(NUM_CARDS) & 1 == 0)
        odds[ASIDE] = 1
        # A card that another seat laid face down could have been any.
        can_replay = moves[:, 0].any() and (moves[:, 1] >= 0).all()

        def propose(samples: int, random: np.random.Generator) -> Array:
            deals = position.even_deals(samples, random)
            if self.beliefs:
                lean(clues_of(self.game, position.views), odds, random.integers(1 << 63), deals)
            return deals

        def draw(samples: int, random: np.random.Generator) -> tuple[Array, int]:
            if not can_replay:
                return propose(samples, random), 0
            deals = propose(max(PROPOSALS_A_SAMPLE * samples, _LEAST_PROPOSALS), random)
            parts = np.array_split(deals, -(-len(deals) // _REPLAYS_AT_ONCE))
            fits, work = zip(*(self._replayed(position, part) for part in parts), strict=True)
            proposed = as_mask(self.game, deals.ravel())[:, :NUM_CARDS].reshape(len(deals), -1)
            corrections = np.concatenate(fits) - np.einsum("ij,j->i", proposed, weights.ravel())
            return deals[_resampled(corrections, samples, random)], sum(work)

        return draw

    def _replayed(self, position: Position, deals: Array) -> tuple[Array, int]:
        """The log of the chance of the moves so far under each deal, and the choices judged."""
        tables, size = _at_start(position, deals), len(deals)
        moves = np.broadcast_to(position.moves, (size, *position.moves.shape))
        replay = Replay(self.game, tables, moves, np.full(size, _OTHER_SEATS))
        fits = np.zeros((len(_KINDS), size * MAX_PLAYERS))
        if len(replay.moves):
            choices = replay.legal, replay.moves
            with blamed(self.model.origin):
                played, rated = self.model._chances(replay.seen_by(self.model), *choices)
            advised, _ = self._tips._chances(replay.views, *choices)
            any_move = 1 / as_mask(self.game, replay.legal).sum(axis=1)
            chances = np.einsum("kw,wc->kc", _KINDS, np.stack([played, rated, advised, any_move]))
            hands = replay.rows * MAX_PLAYERS + replay.seats
            fits[:] = [np.bincount(hands, own, fits.shape[1]) for own in np.log(chances)]
        by_seat = np.log((_SHARES_OF_KINDS[:, None] * np.exp(fits)).sum(axis=0))
        total = by_seat.reshape(size, MAX_PLAYERS).sum(axis=1)
        return np.where(tables["legal"] != 0, total, -np.inf), len(replay.moves)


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
    """Indices drawn by the weights, which are flattened until they are worth so many samples."""
    possible = np.flatnonzero(np.isfinite(log_weights))
    if not len(possible):  # The game cannot be rewound, so replaying it tells nothing.
        return np.arange(samples)
    powers = np.linspace(1, 0, 11)[:, None]
    weights = np.exp(powers * (log_weights[possible] - log_weights[possible].max()))
    worth = weights.sum(axis=1) ** 2 / np.square(weights).sum(axis=1)
    running = weights[np.argmax(worth >= min(_LEAST_WORTH * samples, len(possible)))].cumsum()
    marks = (np.arange(samples) + random.random()) / samples * running[-1]
    return random.permutation(possible[np.searchsorted(running, marks).clip(max=len(possible) - 1)])


_LEAST_WORTH = 0.5
