"""A real deal as the player in seat 0 tells it: a hand, and the moves so far."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.cards import card_name, members
from kortti.engine.game import Game
from kortti.engine.log import UNSEEN
from kortti.engine.moves import legal_at
from kortti.engine.options import Rules, is_list, whole_number
from kortti.engine.scene import Piles, Scene, Stakes
from kortti.engine.script import read_hand
from kortti.engine.views import unpack, views_at
from kortti.render.staging import scene_of
from kortti.support.errors import KorttiError
from kortti.text.typed import Told
from kortti_app.analysis.events import EventReading
from kortti_app.analysis.objections import either, objection
from kortti_app.analysis.opening import Opening
from kortti_app.analysis.reading import Reading, has_false_leads

Typed = str | Sequence[str | int]
AnyReading = Reading | EventReading

# Moves without seats can be read in several ways, until later ones tell them apart.
_MOST_READINGS = 16


class StoryError(KorttiError):
    """A move that cannot have been made, or whose seat must be given."""

    def __init__(self, message: str, move: int = 0) -> None:
        super().__init__(message)
        self.move = move
        """Counted from 1."""


def read_story(
    game: Game,
    rules: Rules,
    hand: Typed,
    moves: Typed = "",
    *,
    deal: int | None = None,
    dealer: int | None = None,
    stakes: Mapping[str, int] | None = None,
) -> "Story":
    """`deal` is the kind of deal, from 1. `stakes` are as `usual_stakes` names them.

    Without a `dealer`, it is the one with whom the moves are possible and end at seat 0's turn.
    """
    last = rules.num_players - 1
    dealers = range(last, -1, -1) if dealer is None else [whole_number("dealer", dealer, 0, last)]
    opening = Opening.of(game, rules, deal).with_stakes(stakes or {})
    cards = read_hand(hand, rules, opening.hand_size, 0, "the hand")
    kind = Reading if game.restores else EventReading
    return Story([kind.at_start(opening.dealt_by(each), cards) for each in dealers]).then(moves)


def told_in(moves: Typed, game: Game) -> Iterator[Told]:
    """A question mark, perhaps after a seat, is a move that the player did not see."""
    if game.restores or not (isinstance(moves, str) or is_list(moves)):
        yield from game.typed_moves(moves)
        return
    for item in [moves] if isinstance(moves, str) else moves:
        if not isinstance(item, str):
            yield from [Told(UNSEEN)] if item == UNSEEN else game.typed_moves([item])
            continue
        for index, part in enumerate(re.split(r"((?:\b[0-9]: ?)?\?)", item)):
            if index % 2:
                yield Told(UNSEEN, int(part[0]) if ":" in part else None)
            elif part.strip(" ,;"):
                yield from game.typed_moves(part)


class Story:
    """Moves that are possible. It never changes, and gives out nothing about the hidden hands."""

    def __init__(self, readings: list[AnyReading]) -> None:
        self._readings, opening = readings, readings[0].opening
        self.game, self.rules, self.deal = opening.game, opening.rules, opening.deal
        self.hand = members(readings[0].hand)
        """As dealt."""

    def then(self, moves: Typed) -> "Story":
        readings = self._readings
        for told in told_in(moves, self.game):
            readings = self._continued(readings, told)
        return Story(readings)

    def _continued(self, readings: list[AnyReading], told: Told) -> list[AnyReading]:
        found: dict[tuple[int, ...], AnyReading] = {}
        seats = [seat for seat in range(self.rules.num_players) if told.seat in (None, seat)]
        if told.is_marked and not has_false_leads(readings[0].opening):
            seats = []
        for hard in (False, True):
            for reading, seat in product(readings, [] if found else seats):
                if further := reading.then(seat, told.move, told.is_marked, hard):
                    found.setdefault(further.seats, further)
        if len(found) > _MOST_READINGS:
            raise self._needs_seat(list(found.values()))
        if not found:
            number, label = (
                len(readings[0].steps) + 1,
                self._label_of(told.move),
            )
            label = label if told.seat is None else f"{told.seat}:{label}"
            why = objection(readings[0], told)
            raise StoryError(f"move {number} ({label}) cannot be. {why}", number)
        return list(found.values())

    def _needs_seat(self, readings: list[AnyReading]) -> StoryError:
        seats = np.array([reading.seats for reading in readings])
        index = int(np.argmax((seats != seats[0]).any(axis=0)))
        move, players = int(readings[0].steps[index, 1]), np.unique(seats[:, index]).tolist()
        return StoryError(
            f"move {index + 1} ({self._label_of(move)}) may be by {either(players)}: "
            f"put the seat before each move, as in {players[-1]}:{self.name_of(move)}",
            index + 1,
        )

    def _label_of(self, move: int) -> str:
        return "?" if move == UNSEEN else self.game.move_label(move)

    def name_of(self, move: int) -> str:
        return "?" if move == UNSEEN else self.game.move_name(move)

    @cached_property
    def _reading(self) -> AnyReading:
        readings = self._readings
        if len(readings) > 1:
            readings = [reading for reading in readings if reading.moves_of(0)] or readings
        if len({reading.seats for reading in readings}) > 1:
            raise self._needs_seat(readings)
        return readings[0]

    @property
    def dealer(self) -> int:
        return self._reading.opening.dealer

    @property
    def moves(self) -> list[tuple[int, int]]:
        """Each with its seat."""
        return [(seat, move) for seat, move, _ in self._reading.steps.tolist()]

    @property
    def last_movers(self) -> list[int]:
        """The seats that may have made the last move."""
        return sorted({seat for reading in self._readings for seat in reading.seats[-1:]})

    def stakes_left(self) -> dict[str, int]:
        """The chips on the table now, as `usual_stakes` names them."""
        middle = self.scene().middle
        on_cards = middle.cards.chips if isinstance(middle.cards, Stakes) else {}
        pot = {} if middle.pot is None else {"pot": middle.pot}
        return pot | {card_name(card): chips for card, chips in on_cards.items()}

    @cached_property
    def _my_moves(self) -> list[int]:
        return self._reading.moves_of(0)

    @cached_property
    def next_moves(self) -> dict[int, list[int]]:
        """For every seat whose turn it may be, all that it might play."""
        moves = [self._my_moves, *map(self._reading.moves_of, range(1, self.rules.num_players))]
        return {seat: possible for seat, possible in enumerate(moves) if possible}

    @property
    def awaits_a_card(self) -> bool:
        """Whether a card that chance has shown the player is to be told next."""
        return bool(self._reading.awaited)

    @property
    def is_over(self) -> bool:
        return not self.next_moves

    @property
    def may_be_my_turn(self) -> bool:
        return bool(self._my_moves) and not self.awaits_a_card

    @property
    def is_my_turn(self) -> bool:
        return list(self.next_moves) == [0] and self.may_be_my_turn

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        return self._reading.tables(self._my_moves[0] if self.may_be_my_turn else None)

    def observation(self) -> dict[str, Array]:
        """What an env would show seat 0 now, with the history, if it is that seat's turn."""
        if not self.may_be_my_turn:
            if self._reading.awaited:
                raise KorttiError(f"the moves must go on with {self._reading.awaited}")
            if self.is_over:
                raise KorttiError("the deal is over, so there is no move to rate")
            raise KorttiError(
                f"it is not your turn: with seat {self.dealer} as the dealer, "
                f"{either(list(self.next_moves))} must play next"
            )
        tables, _ = self._tables
        rows = np.arange(len(tables))
        views = views_at(self.game, tables, rows, np.zeros_like(rows), history=True)
        for name in self.game.layout.view_type.names or ():
            if (views[name] != views[name][0]).any():
                raise KorttiError(
                    f"a player of {self.game.title} also sees its {name}, "
                    "which a hand and the moves do not tell"
                )
        return unpack(self.game, views[:1], legal_at(tables, rows[:1])).row(0)

    def scene(self, names: Sequence[str] | None = None) -> Scene:
        """The table as seat 0 sees it. The chips are those of this deal."""
        table, previous = (tables[0] for tables in self._tables)
        names = names or ["you", *(f"seat {seat}" for seat in range(1, self.rules.num_players))]
        scene = scene_of(self.game, self.rules, table, 0, previous, names)
        title = self.game.title + f", deal {self.deal}" * (len(self.game.stages) > 1)
        if self.is_my_turn:
            return replace(scene, title=title)
        # The made-up hands have settled whose turn it is, and what for.
        turns = list(self.next_moves)
        status = f"{' or '.join(names[seat] for seat in turns)} to play"
        if self._reading.awaited:
            status, scene = f"Name {self._reading.awaited}", self._without_the_awaited(scene)
        return replace(
            scene,
            title=title,
            seats=[replace(seat, on_turn=turns == [n]) for n, seat in enumerate(scene.seats)],
            middle=replace(scene.middle, task="to play"),
            status=status if turns else "The deal is over",
        )

    def _without_the_awaited(self, scene: Scene) -> Scene:
        """A card has been made up in its place: in the hand, on a pile, or as the trumps."""
        own, *others = scene.seats
        named = {*self.hand, *(move for _, move in self.moves)}
        cards = [card for card in own.cards or () if card in named]
        own = replace(own, cards=cards, legal=[], notes=[], groups=[])
        laid = Piles([]) if isinstance(scene.middle.cards, Piles) else scene.middle.cards
        middle = replace(scene.middle, cards=laid, facts=[])
        return replace(scene, seats=[own, *others], middle=middle)
