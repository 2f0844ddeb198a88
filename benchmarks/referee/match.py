"""One deal at two tables. OpenSpiel's player 0 is the seat on the dealer's left."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pyspiel

import kortti
from kortti.adapters.aec import CardGameEnv
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.log import draws_at

load_peer = cache(pyspiel.load_game)


class Disagreement(AssertionError):
    pass


class Referee:
    """A subclass names the game, starts OpenSpiel's, and translates its moves."""

    game: ClassVar[str]
    actions: ClassVar[tuple[int, ...]] = tuple(range(NUM_CARDS, NUM_CARDS + 18))
    """OpenSpiel's ids of the moves that are not cards."""

    def __init__(self, env: CardGameEnv, seen: Counter[str]) -> None:
        self.env, self.table, self.seen = env, env.tables.array[0], seen
        players, first = env.rules.num_players, self.table["dealer"] + 1
        self.seats = [int(first + player) % players for player in range(players)]
        self.hands = [members(self.table["hands"][seat]) for seat in self.seats]
        self.state, self._drawn = self.dealt(), 0
        self._draw()

    @staticmethod
    def options(random: np.random.Generator) -> dict[str, Any]:
        return {}

    @staticmethod
    def card(card: int) -> int:
        return card % 13 * 4 + card // 13

    def dealt(self) -> Any:
        raise NotImplementedError

    def started(self, game: str, first: Iterable[int] = (), by_hand: bool = False) -> Any:
        """After some chance moves, and the cards, hand by hand or else one at a time."""
        state, rows = (
            load_peer(game).new_initial_state(),
            self.hands if by_hand else zip(*self.hands, strict=True),
        )
        for outcome in (*first, *(self.card(card) for row in rows for card in row)):
            state.apply_action(outcome)
        return state

    def theirs(self, move: int) -> int:
        return self.card(move) if move < NUM_CARDS else self.actions[move - NUM_CARDS]

    def legal(self) -> set[int]:
        """OpenSpiel's moves, and those of the differences that the docs state."""
        return {*self.state.legal_actions()}

    def points(self) -> list[float]:
        return self.state.returns()

    def play(self, move: int) -> None:
        self.state.apply_action(self.theirs(move))
        self.env.step(move)
        self._draw()

    def _draw(self) -> None:
        while self.state.is_chance_node():
            self.state.apply_action(self.card(draws_at(self.table)[self._drawn]))
            self._drawn += 1

    def agree(self, what: str, ours: object, theirs: object) -> None:
        if ours != theirs:
            raise Disagreement(f"{what}: {ours}, and in OpenSpiel {theirs}\n{self.state}")


def refereed(referee: type[Referee], games: int, seed: int = 0) -> Counter[str]:
    """A third of the games are random, a third are played by `tips`, and the rest by both."""
    random, seen = np.random.default_rng(seed), Counter[str]()
    game = kortti.find_game(referee.game)
    bot = kortti.load_policy("tips" if game.tips else "random", game, seed=seed)
    for number in range(games):
        env = CardGameEnv(game, **referee.options(random))
        env.reset(int(random.integers(1 << 62)))
        both, tips_share = referee(env, seen), (0, 1, 0.8)[number % 3]
        while both.table["_in_play"]:
            turn = env.observe(env.agent_selection)
            legal = np.flatnonzero(turn["action_mask"]).tolist()
            both.agree("over", False, both.state.is_terminal())
            both.agree("the turn", both.table["turn"], both.seats[both.state.current_player()])
            both.agree("the legal moves", {*map(both.theirs, legal)}, both.legal())
            is_bots = random.random() < tips_share
            both.play(bot(turn) if is_bots else legal[random.integers(len(legal))])
            seen["moves"] += 1
        both.agree("the points", both.table["chips"][both.seats].tolist(), both.points())
        both.agree("over", True, both.state.is_terminal())
        seen["games"] += 1
    return +seen
