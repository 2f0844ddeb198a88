"""One deal at two tables. OpenSpiel's player 0 is the seat on the dealer's left."""

from collections import Counter
from typing import Any, ClassVar

import numpy as np

import kortti
from kortti.adapters.aec import CardGameEnv
from kortti.adapters.openspiel.twins import TWINS, seats_of
from kortti.engine.log import draws_at


class Disagreement(AssertionError):
    pass


class Referee:
    """A subclass names the game, and allows for the ways in which OpenSpiel's differs."""

    game: ClassVar[str]

    def __init__(self, env: CardGameEnv, seen: Counter[str]) -> None:
        self.env, self.table, self.seen = env, env.tables.array[0], seen
        self.twin, self.seats = TWINS[env.game.id], seats_of(self.table)
        self.state, self._drawn = self.twin.state_at(self.table), int(self.table["_drawn"])

    @staticmethod
    def options(random: np.random.Generator) -> dict[str, Any]:
        return {}

    def theirs(self, move: int) -> int:
        return self.twin.moves[move]

    def legal(self) -> set[int]:
        """OpenSpiel's moves, and those of the differences that the docs state."""
        return {*self.state.legal_actions()}

    def points(self) -> list[float]:
        return self.state.returns()

    def play(self, move: int) -> None:
        self.state.apply_action(self.theirs(move))
        self.env.step(move)
        self.twin.draw(self.state, iter(draws_at(self.table)[self._drawn :]))
        self._drawn = int(self.table["_drawn"])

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
