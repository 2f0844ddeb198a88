"""OpenSpiel's bots, playing its own games in kortti's seats.

A bot gets only states that are dealt anew from its seat's observation, so it cannot see a hidden
card whatever it reads of them.
"""

import hashlib
import signal
from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from typing import Any

import loky
import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

from kortti.adapters.determinized import determinize
from kortti.adapters.openspiel.twins import TWINS
from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.log import DRAW, SEAT_BITS, TURN_UP, UNSEEN
from kortti.engine.options import whole_number
from kortti.engine.registry import game_of, is_users
from kortti.engine.views import Observation, pack, unpack
from kortti.policies.base import Policy
from kortti.search.base import MAX_SAMPLES
from kortti.search.positions import Position
from kortti.support.errors import KorttiError

SIMULATIONS = 1000
_MOST_CORES = 4096
# UCT's constant is in points: √2 times their standard deviation in a deal of random moves.
_EXPLORATION = {"hearts_v1": 10.0, "spades_v0": 120.0, "oh_hell_v0": 5.0}

_Bot = Callable[[str, Observation, int, int], int]
"""From a game's id, an observation, simulations and a seed, to OpenSpiel's action."""


def _tables(game: str, seen: Observation, size: int, seed: int) -> Array:
    return determinize(seen, game, size, seed)[0].tables.array


class _Playouts(mcts.Evaluator):  # type: ignore[misc]
    """One random playout in C++, where `mcts.RandomRolloutEvaluator` makes it in Python."""

    def __init__(self, players: int, seed: int) -> None:
        self._bots = [pyspiel.make_uniform_random_bot(n, seed ^ n) for n in range(players)]

    def evaluate(self, state: Any) -> list[float]:
        return pyspiel.evaluate_bots(state, self._bots, 0)

    def prior(self, state: Any) -> list[tuple[int, float]]:
        return [(action, 1.0) for action in state.legal_actions()]  # UCT does not read them.


def _fair_ismcts(game: str, seen: Observation, simulations: int, seed: int) -> int:
    """The bot in Python, which takes a sampler. Spades has none, and Oh Hell's knows which cards
    were left out of the deal."""
    states = map(TWINS[game].state_at, _tables(game, seen, simulations + 1, seed))
    root = next(states)
    bot = ismcts.ISMCTSBot(
        root.get_game(),
        _Playouts(root.num_players(), seed),
        _EXPLORATION[game],
        simulations,
        random_state=np.random.RandomState(seed),
        # Spades has no information states, but its observation has every bid and trick.
        use_observation_string=not root.get_game().get_type().provides_information_state_string,
    )
    bot.set_resampler(lambda state, player: next(states))
    return bot.step(root)


def _compiled_ismcts(game: str, seen: Observation, simulations: int, seed: int) -> int:
    """The bot in C++ with Hearts' own sampler, which can loop for ever once cards are passed.
    It goes through hash tables whose order varies, so a seed does not repeat its moves."""
    (table,) = _tables(game, seen, 1, seed)
    if any(TWINS[game].first_chances(table)):
        raise KorttiError("OpenSpiel's ISMCTS plays Hearts only with the house rule passing=hold")
    bot = pyspiel.ISMCTSBot(
        seed,
        pyspiel.RandomRolloutEvaluator(1, seed ^ 1),
        _EXPLORATION[game],
        simulations,
        final_policy_type=pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT,
    )
    return bot.step(TWINS[game].state_at(table))


def _some_gin_deal(position: Position) -> tuple[list[list[int]], list[int], list[int]]:
    """Hands, draws and moves that fit. The bot reads no hidden card, so any will do, and
    unlike the sampler's search this is quick and never gives up."""
    own, history = members(int(position.opening["hands"][0, position.seat])), position.history
    # A card that the other seat plays before anyone has seen it was dealt to it, or drawn by it.
    firsts = {card: actor for actor, card in history[::-1].tolist() if 0 <= card < NUM_CARDS}
    played = [card for card in history[history[:, 0] == 1, 1].tolist() if firsts.get(card) == 1]
    rest = (card for card in range(NUM_CARDS) if card not in firsts and card not in own)
    hidden = chain(dict.fromkeys(played), rest)
    other = [next(hidden) for _ in own]
    drawn = history[np.isin(history[:, 0] & ~SEAT_BITS, (TURN_UP, DRAW)), 1].tolist()
    draws = [next(hidden) if card == UNSEEN else card for card in drawn]
    hands = [other, own] if position.seat else [own, other]
    return hands, draws, history[history[:, 0] < TURN_UP, 1].tolist()


@cache
def _new_gin_bot(player: int) -> Any:
    """It reads the house rules from the state."""
    parameters = pyspiel.load_game("gin_rummy").get_parameters()
    return pyspiel.make_simple_gin_rummy_bot(parameters, player)


def _simple_gin(game: str, seen: Observation, simulations: int, seed: int) -> int:
    """It plans its discard as it knocks, so after a knock it is asked for that again."""
    played = game_of(game)
    position = Position(played, *pack(played, seen, history=True)[:2])
    hands, draws, moves = _some_gin_deal(position)
    if has_knocked := moves[-1:] == [played.parse_move("knock")]:
        moves.pop()
    state = TWINS[game].state_after(position.opening[0], hands, draws, moves)
    bot = _new_gin_bot(state.current_player()).clone()
    if has_knocked:
        state.apply_action(bot.step(state))
    return bot.step(state)


_BOTS: dict[str, tuple[str, _Bot]] = {
    "hearts_v1": ("ismcts", _compiled_ismcts),
    "spades_v0": ("ismcts", _fair_ismcts),
    "oh_hell_v0": ("ismcts", _fair_ismcts),
    "gin_rummy_v0": ("simple-gin", _simple_gin),
}


def _move(game: str, simulations: int, key: bytes, seen: Observation) -> int:
    """The seed comes from the position, so neither the batch nor the cores change a move."""
    digest = hashlib.sha256(key + seen["observation"].tobytes() + seen["history"].tobytes())
    seed = int.from_bytes(digest.digest()[:4]) >> 1
    return TWINS[game].moves.index(_BOTS[game][1](game, seen, simulations, seed))


class SpielOpponent(Policy):
    """OpenSpiel's ISMCTS in Hearts without passing, Spades and Oh Hell, or its simple Gin Rummy
    bot. ISMCTS spreads the positions of a batch over `cores` processes, by default on all."""

    history = True

    def __init__(self, env: Any, simulations: int = SIMULATIONS, cores: int | None = None) -> None:
        super().__init__(env)
        if self.game.id not in _BOTS or is_users(self.game):
            raise KorttiError(f"OpenSpiel has opponents only for the built-in {', '.join(_BOTS)}")
        self.name = _BOTS[self.game.id][0]
        self.simulations = whole_number("simulations", simulations, 2, MAX_SAMPLES - 1)
        cores = loky.cpu_count() if cores is None else cores
        self.cores = whole_number("cores", cores, 1, _MOST_CORES)
        self.is_slow = self.name == "ismcts"
        self.reseed(None)

    def reseed(self, seed: int | None) -> None:
        self._key = np.random.default_rng(seed).bytes(16)

    def decide(self, views: Array, legal: Array) -> Array:
        seen = unpack(self.game, self._matched(views, legal), legal)
        move = partial(_move, self.game.id, self.simulations, self._key)
        each: Callable[..., Any] = map
        if self.is_slow and self.cores > 1 and len(legal) > 1:
            # Ctrl-C reaches the workers too, and is for this process to report.
            each = loky.get_reusable_executor(
                self.cores, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
            ).map
        moves = list(each(move, map(seen.row, range(len(legal)))))
        return self._if_legal(np.array(moves, np.int64), legal)
