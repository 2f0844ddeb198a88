"""OpenSpiel's own games of the classics' names, and a kortti table as a state of one.

Its player 0 is the seat on the dealer's left, and its game is one deal.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import pyspiel

from kortti.compiling.compiled import Record
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.log import draws_at, moves_at

_JACK, _PASSES = 9, (1, 3, 2, 0)


@cache
def _start_of(game: str) -> Any:
    """To be cloned, since a new state of Gin Rummy lists every meld again."""
    return pyspiel.load_game(game).new_initial_state()


@dataclass(frozen=True)
class Twin:
    name: Callable[[Record], str]
    """The game with a table's house rules, as `pyspiel.load_game` takes it."""
    moves: Sequence[int]
    """OpenSpiel's id of each of kortti's moves."""
    first_chances: Callable[[Record], Sequence[int]] = lambda table: ()
    """What its chance decides before the cards."""
    deals_by_hand: bool = False

    def state_at(self, table: Record) -> Any:
        hands = [*map(members, table["_opening"]["hands"][: table["players"]].tolist())]
        return self.state_after(table, hands, draws_at(table), moves_at(table))

    def state_after(
        self, table: Record, hands: Sequence[Sequence[int]], draws: list[int], moves: list[int]
    ) -> Any:
        """A deal under the table's rules, from its hands by seat. OpenSpiel does not check the
        moves, so it follows a lead of spades that it would not offer."""
        state, stock = _start_of(self.name(table)).clone(), iter(draws)
        hands = [hands[seat] for seat in seats_of(table)]
        cards = chain(*(hands if self.deals_by_hand else zip(*hands, strict=True)))
        for outcome in (*self.first_chances(table), *map(self.moves.__getitem__, cards)):
            state.apply_action(outcome)
        self.draw(state, stock)
        for move in moves:
            state.apply_action(self.moves[move])
            self.draw(state, stock)
        return state

    def draw(self, state: Any, stock: Iterator[int]) -> None:
        while state.is_chance_node():
            state.apply_action(self.moves[next(stock)])


def seats_of(table: Record) -> list[int]:
    """By OpenSpiel's player."""
    players, first = int(table["players"]), int(table["dealer"]) + 1
    return [(first + player) % players for player in range(players)]


def _ids(card: Callable[[int, int], int], *actions: int) -> tuple[int, ...]:
    """`card` takes a suit and a rank."""
    return (*(card(*divmod(each, 13)) for each in range(NUM_CARDS)), *actions)


def _gin_rummy(table: Record) -> str:
    names = ("knock_card", "gin_bonus", "undercut_bonus")
    return f"gin_rummy({','.join(f'{name}={table[name]}' for name in names)})"


_BY_RANK = _ids(lambda suit, rank: rank * 4 + suit, *range(NUM_CARDS, NUM_CARDS + 18))
TWINS = {
    "kuhn_poker_v0": Twin(lambda _: "kuhn_poker", _ids(lambda _, rank: rank - _JACK, 0, 1)),
    "leduc_poker_v0": Twin(
        lambda _: "leduc_poker", _ids(lambda suit, rank: 2 * (rank - _JACK) + suit // 3, 0, 1, 2)
    ),
    "hearts_v1": Twin(lambda _: "hearts", _BY_RANK, lambda table: [_PASSES[table["stage"]]]),
    "oh_hell_v0": Twin(
        lambda table: f"oh_hell(players={table['players']})",
        _BY_RANK,
        lambda table: [table["hand_size"], table["players"] - 1],
    ),
    "spades_v0": Twin(lambda _: "spades(win_or_loss_bonus=0)", range(NUM_CARDS + 14)),
    "gin_rummy_v0": Twin(
        _gin_rummy,
        _ids(lambda suit, rank: (3, 0, 1, 2).index(suit) * 13 + (rank + 1) % 13, 53, 52, 54, 55),
        deals_by_hand=True,
    ),
}
