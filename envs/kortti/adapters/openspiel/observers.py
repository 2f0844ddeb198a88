"""What a player sees, and all that it remembers, as tensors and as text."""

import hashlib
from collections.abc import Iterable

import numpy as np

from kortti.adapters.openspiel.deal import Memory
from kortti.adapters.openspiel.state import SpielState, card_names
from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.game import Game
from kortti.engine.options import Rules

_SEAT_BITS, _EVENT_BITS, _ACTION_BITS = 3, 6, 7
_DEALS_OF_A_MATCH = 16


class Observer:
    """kortti's observation. Until cards are picked up, it is the last of the deal before."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._lay_out(observation=(self._game.layout.size,))

    def _lay_out(self, **shapes: tuple[int, ...]) -> None:
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.observe(player)["observation"] if state._deals else 0

    def string_from(self, state: SpielState, player: int) -> str:
        fields = self._game.layout.decode(state.observe(player)) if state._deals else {}
        fields.pop("padding", None)
        return "\n".join([f"player {player}", *(f"{k}: {v}" for k, v in fields.items())])


class Recall(Observer):
    """A player's memory of each deal, the latest first, so that it is always in one place."""

    def __init__(self, game: Game, rules: Rules) -> None:
        self._game, deals = game, rules.deals_total
        deals = min(deals, _DEALS_OF_A_MATCH) if rules.is_open_ended else deals
        self._actor_bits = _EVENT_BITS if game.has_events else _SEAT_BITS
        self._lay_out(
            observations=(deals, self._game.layout.size),
            hands=(deals, NUM_CARDS),
            moves=(deals, self._game.longest_deal, self._actor_bits + _ACTION_BITS),
            chips=(deals, rules.num_players),
        )

    def _memories(self, state: SpielState, player: int) -> Iterable[tuple[Memory, Array]]:
        for memory in state.memories(player)[::-1]:
            yield memory, np.frombuffer(memory.moves, np.int8).reshape(-1, 2).astype(np.int64)

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = 0
        for age, (memory, moves) in zip(
            range(len(self.dict["hands"])), self._memories(state, player), strict=False
        ):
            numbers = moves[:, :1] + 1 | moves[:, 1:] + 1 << self._actor_bits
            bits = numbers >> np.arange(self._actor_bits + _ACTION_BITS) & 1
            self.dict["observations"][age] = np.frombuffer(memory.observation, np.int8)
            self.dict["hands"][age, members(memory.hand)] = 1
            self.dict["moves"][age, : len(bits)] = bits
            self.dict["chips"][age, : len(memory.chips)] = memory.chips

    def string_from(self, state: SpielState, player: int) -> str:
        lines = [f"player {player}"]
        for memory, moves in self._memories(state, player):
            names = (f"{s}:{self._game.move_name(m) if m >= 0 else '?'}" for s, m in moves.tolist())
            digest = hashlib.blake2b(memory.observation, digest_size=8).hexdigest()
            chips = f"; chips {' '.join(map(str, memory.chips))}" * bool(memory.chips)
            hand = card_names(memory.hand)
            lines.append(f"hand {hand}; moves {' '.join(names)}; sees {digest}{chips}")
        return "\n".join(lines)
