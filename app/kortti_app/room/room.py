"""People and policies at one table. It has no input or output, so any view can run it."""

import copy
import dataclasses
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.moves import legal_ids
from kortti.engine.options import Rules, as_integer, is_list, refuse, whole_number
from kortti.engine.scene import Scene
from kortti.engine.tables import Tables, checked_seed
from kortti.engine.views import observation_at
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti.records import GameRecord, Step
from kortti.records.record import player_labels
from kortti.records.steps import Cursor
from kortti.render.guide import Guide
from kortti.render.staging import checked_seat
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti_app.room.forced import is_plainly_forced
from kortti_app.room.hints import Hint, hint_of, reseeded
from kortti_app.room.seats import PERSON, is_human, seats_in, usual_adviser
from kortti_app.room.telling import ONLOOKER, Played, Position, finished_part, scene_for
from kortti_training.seeds import Purpose, derived_seed


class DealScore(NamedTuple):
    goal: str
    chips: list[int]
    """By seat, won or lost in this deal."""
    totals: list[int]
    """By seat, before the next deal's ante."""


class Turn(NamedTuple):
    """A move that can be taken back."""

    position: Position
    seat: int
    was_choice: bool


class Room:
    """`seats` has a spec for each seat: `human`, or a policy's.

    A view calls `play` with `automatic_move()`, or with a person's move where that is None.
    """

    def __init__(
        self,
        game: Game,
        rules: Rules,
        seats: Sequence[PolicySpec],
        seed: int | None = None,
        *,
        hint: PolicySpec | None = None,
        network: Any = None,
        ask_always: bool = False,
        script: Mapping[str, Any] | None = None,
    ) -> None:
        if not is_list(seats) or len(seats) != rules.num_players:
            raise refuse("seats", seats, f"a list of {rules.num_players} players")
        self.game, self.rules, self.ask_always, self._network = game, rules, ask_always, network
        # Too large to be found from a hand by trying them all.
        self.seed = secrets.randbits(63) if seed is None else checked_seed(seed)
        self.guide = Guide(game)
        self.people = [seat for seat, spec in enumerate(seats) if is_human(spec)]
        self.policies = {n: self.load(spec) for n, spec in enumerate(seats) if not is_human(spec)}
        """By seat. One that is put in a person's seat plays for them."""
        self.names = ["you" if self.people == [n] else f"player_{n}" for n in range(len(seats))]
        self.labels = [
            self.policies[n].name if n in self.policies else PERSON for n in range(len(seats))
        ]
        self.adviser = usual_adviser(game, seats) if hint is None else self.load(hint)

        tables = Tables(game, rules, 1)
        tables.reset(self.seed, script)
        self._cursor = Cursor(tables)
        self._table, self._first_table = self._cursor.table, self._cursor.table.copy()
        self._steps: list[Step] = []
        self._has_choice: bool | None = None
        self.closings: list[Step] = []
        """The last step of each deal that is over."""
        self._sheet: list[DealScore] = []
        self._turns: list[Turn] = []
        self._taken_back: list[int] = []
        """What followed the current position before, in reverse, as far as it is repeated."""
        self._undone: list[int] = []
        """How many moves each undo since the last move has taken back."""

    @classmethod
    def resume(
        cls,
        record: GameRecord,
        seats: Sequence[PolicySpec | None] | None = None,
        seed: int | None = None,
        *,
        at: tuple[int, int] | None = None,
        **options: Any,
    ) -> Self:
        """Go on from the end of a record, or from before the move `at`, with the same cards.

        A seat that is None is restored from its label. `seed` serves if the record has none.
        """
        specs: list[Any] = list(seats or [None] * record.rules.num_players)
        for seat, (spec, restored) in enumerate(zip(specs, seats_in(record), strict=False)):
            if not (spec or restored):
                label = (record.players or ())[seat]
                raise KorttiError(f"player_{seat} was {label!r}, which a record cannot bring back")
            specs[seat] = spec or restored
        seed = seed if record.seed is None else record.seed
        room = cls(record.game, record.rules, specs, seed, script=record.reset_options, **options)
        for deal in record.deals:
            for move in deal.moves:
                room.play(move)
        if at is not None:
            room.go_back(*at)
            if any(room.labels[n] != (record.players or room.labels)[n] for n in room.policies):
                room._taken_back.clear()  # Other policies give their own answers.
        return room

    def load(self, spec: PolicySpec) -> Policy:
        return load_policy(spec, self.game, rules=self.rules, network=self._network)

    @property
    def finished(self) -> bool:
        return not self._table["_in_play"]

    @property
    def turn(self) -> int | None:
        return None if self.finished else int(self._table["turn"])

    @property
    def position(self) -> Position:
        return Position(len(self.moves), len(self._steps) + 1)

    @property
    def moves(self) -> list[list[int]]:
        """By deal, hidden ones too."""
        return self._cursor.moves

    @property
    def legal(self) -> list[int]:
        """The moves of the person on turn: none while a policy is."""
        return [] if self.finished or self.turn in self.policies else legal_ids(self._table)

    @property
    def asked(self) -> int | None:
        """The seat of the person whose move is awaited. Unlike the turn, it tells of no card."""
        return self.turn if self.legal and (self.ask_always or self._is_choice()) else None

    def _is_choice(self) -> bool:
        """Among several people also a forced move, unless the others can tell that it is one."""
        if self._has_choice is None:
            is_shared = len(self.people) > 1
            self._has_choice = len(self.legal) > 1 or (
                is_shared and not is_plainly_forced(self.game, self._table)
            )
        return self._has_choice

    def automatic_move(self) -> int | None:
        """A policy's move, or one that a person need not be asked for. It changes nothing."""
        return mover() if (mover := self.mover()) else None

    def mover(self) -> Callable[[], int] | None:
        """What works out `automatic_move`, in any thread and whatever happens here meanwhile."""
        if self.turn is None or self.asked is not None:
            return None
        if (policy := self.policies.get(self.turn)) and not self._taken_back:
            observation, seed = self.observation(), self._seed_of_turn(0)
            return lambda: reseeded(policy, seed)(observation)
        move = self._taken_back[-1] if policy else self.legal[0]
        return lambda: move

    def hint(self) -> Hint:
        return self.hinter()()

    def hinter(self) -> Callable[[], Hint]:
        """Like `mover`, for `hint`."""
        if not self.legal:
            raise KorttiError("there is no hint, as it is not your turn")
        observation, seed = self.observation(), self._seed_of_turn(1)
        return lambda: hint_of(self.load(self.adviser), observation, seed)

    def _seed_of_turn(self, stream: int) -> int:
        """Chance depends on the position alone, so no hint, undo or restart changes a move."""
        return derived_seed(self.seed, Purpose.POLICY, stream, *self.position)

    def play(self, move: int) -> Step:
        """Make the move of the seat on turn. The error for an illegal one tells a person why."""
        if self.finished:
            raise IllegalMoveError("The game is over.")
        if (number := as_integer(move)) is None:
            raise self._cursor.tables.illegal_move(0, move)
        if (legal := self.legal) and number in range(self.game.num_actions) and number not in legal:
            raise IllegalMoveError(self.guide.why_not(self._table, number))
        position, was_choice = self.position, not legal or self._is_choice()
        step = self._step(number)
        if legal or not self.people:
            self._turns.append(Turn(position, step.seat, was_choice))
        if self._taken_back and self._taken_back.pop() != number:
            self._taken_back.clear()
        self._undone = []
        return step

    def _step(self, move: int) -> Step:
        self._steps.append(step := self._cursor.step(move))
        self._has_choice = None
        if step.ends_deal:
            self.closings.append(step)
            self._steps = self._steps if self.finished else []
        return step

    def last_turn(self, seats: Collection[int] | None = None) -> Turn | None:
        """The latest move that a person, or one in these seats, was asked for."""
        asked = (turn for turn in reversed(self._turns) if turn.was_choice or self.ask_always)
        return next((turn for turn in asked if seats is None or turn.seat in seats), None)

    def undo(self, seats: Collection[int] | None = None) -> int:
        """Go back to before `last_turn`, or without people by one move, and return that move."""
        if not (turn := self.last_turn(seats)):
            raise KorttiError("There is no move to take back.")
        undone, before = self._undone, len(self._taken_back)
        self.go_back(*turn.position)
        self._undone = [*undone, len(self._taken_back) - before]
        return self._taken_back[-1]

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def redo(self) -> list[Step]:
        """Make again the moves that the last undo took back."""
        if not self._undone:
            raise KorttiError("There is no move to make again.")
        *earlier, count = self._undone
        steps = [self.play(self._taken_back[-1]) for _ in range(count)]
        self._undone = earlier
        return steps

    def go_back(self, deal: int, move: int) -> None:
        """To before a move. The later deals stay, and so do the answers to the same moves."""
        whole_number("deal", deal, 1, len(self.moves))
        is_over = deal <= len(self.closings)
        whole_number("move", move, 1, len(self.moves[deal - 1]) + (not is_over))
        made = [each for moves in self.moves[deal - 1 :] for each in moves]
        self._cursor.go_back(self._opening_of(deal))
        self.closings[deal - 1 :], self._sheet[deal - 1 :] = [], []
        self._steps, self._undone, self._has_choice = [], [], None
        for each in made[: move - 1]:
            self._step(each)
        self._taken_back += reversed(made[move - 1 :])
        self._turns = [turn for turn in self._turns if turn.position < self.position]

    def _opening_of(self, deal: int) -> Record:
        return self.closings[deal - 2].resumed if deal > 1 else self._first_table

    def observation(self) -> dict[str, Array]:
        """What the seat on turn observes, with the history."""
        if self.turn is None:
            raise KorttiError("nobody is on turn, as the game is over")
        return observation_at(self.game, self._cursor.tables.array, self.turn)

    def scene(
        self, viewer: int | None, after: Step | None = None, names: Sequence[str] | None = None
    ) -> Scene:
        """The table now, or `after` a step: at the end of a deal, still that deal's."""
        shown = after or (self._steps[-1] if self._steps else self._table)
        return scene_for(self.game, self.rules, shown, viewer, names or self.names)

    def steps(self, deal: int | None = None) -> list[Step]:
        """Those of the current deal or an earlier one. They hold every hand."""
        if deal is None or whole_number("deal", deal, 1, len(self.moves)) == len(self.moves):
            return self._steps.copy()
        aside = copy.copy(self._cursor.tables)
        aside.array[0] = self._opening_of(deal)
        return list(map(Cursor(aside).step, self.moves[deal - 1]))

    def played(self, viewer: int | None, deal: int | None = None) -> list[Played]:
        """The moves of the current deal or an earlier one, as a viewer saw them."""
        if viewer != ONLOOKER:
            checked_seat(viewer, self.rules)
        return [Played.of(self.game, step, viewer, self.names) for step in self.steps(deal)]

    def score_sheet(self) -> list[DealScore]:
        """A row for each deal that is over."""
        for step in self.closings[len(self._sheet) :]:
            scene = self.scene(None, step)
            totals = [seat.chips for seat in scene.seats]
            earlier = self._sheet[-1].totals if self._sheet else [0] * len(totals)
            chips = [total - before for total, before in zip(totals, earlier, strict=True)]
            self._sheet.append(DealScore(scene.middle.goal, chips, totals))
        return self._sheet.copy()

    def record(self) -> GameRecord:
        """All that `resume` needs, with the hidden cards and the seed."""
        return dataclasses.replace(
            self._cursor.record(),
            players=player_labels(self.labels, self.rules),
            seed=self.seed,
            later_hands=self._cursor.later_hands(),
        )

    def public_record(self) -> GameRecord | None:
        """Only the deals that are over, if any is, and nothing of those to come."""
        return finished_part(self.record())
