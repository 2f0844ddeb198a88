"""People and policies at one table."""

import dataclasses
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from kortti.compiling.compiled import Array, Record
from kortti.engine.game import Game
from kortti.engine.moves import legal_ids
from kortti.engine.options import Rules, as_integer, is_list, refuse
from kortti.engine.scene import Scene
from kortti.engine.table import NOBODY
from kortti.engine.tables import checked_seed
from kortti.engine.views import pack
from kortti.networks.encoding import equivalents
from kortti.networks.network import NetworkPolicy
from kortti.policies.base import Policy
from kortti.policies.loading import PolicySpec, load_policy
from kortti.records import GameRecord, Step
from kortti.records.record import player_labels
from kortti.render.guide import Guide
from kortti.render.staging import checked_seat, public_scene, scene_of
from kortti.search.think import ThinkPolicy
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.own_code import blamed
from kortti_app.session.course import Course, DealScore, Played, Position, move_seen
from kortti_app.session.forced import is_plainly_forced
from kortti_app.session.seats import PERSON, is_human, seats_in, usual_adviser
from kortti_training.seeds import Purpose, derived_seed

ONLOOKER = NOBODY
"""The viewer who sees no hand. The viewer None sees them all."""


class Hint(NamedTuple):
    adviser: str
    ratings: dict[int, float]
    """By move, from the one that the adviser plays. Equivalent cards lie together, rated alike."""
    unit: str | None
    """None if the adviser only chooses."""


class Session:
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
    ) -> None:
        if not is_list(seats) or len(seats) != rules.num_players:
            raise refuse("seats", seats, f"a list of {rules.num_players} players")
        self.game, self.rules, self.ask_always, self._network = game, rules, ask_always, network
        # Too large to be found from a hand by trying them all.
        self.seed = secrets.randbits(63) if seed is None else checked_seed(seed)
        self.guide = Guide(game)
        self.people = [seat for seat, spec in enumerate(seats) if is_human(spec)]
        self.policies = {n: self._load(spec) for n, spec in enumerate(seats) if not is_human(spec)}
        self.names = ["you" if self.people == [n] else f"player_{n}" for n in range(len(seats))]
        self.labels = [
            self.policies[n].name if n in self.policies else PERSON for n in range(len(seats))
        ]
        self._adviser = usual_adviser(game, seats) if hint is None else self._load(hint)
        self._course = Course(game, rules, self.seed)
        self._choices: list[tuple[Position, int]] = []
        self._taken_back: list[int] = []
        """What followed the current position before, in reverse, as far as it is repeated."""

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
        specs = list(seats or [None] * record.rules.num_players)
        for seat, (spec, restored) in enumerate(zip(specs, seats_in(record), strict=False)):
            if not (spec or restored):
                label = (record.players or ())[seat]
                raise KorttiError(f"player_{seat} was {label!r}, which a record cannot bring back")
            specs[seat] = spec or restored
        seed = seed if record.seed is None else record.seed
        session = cls(record.game, record.rules, specs, seed, **options)  # type: ignore[arg-type]
        session._course = Course(record.game, record.rules, session.seed, record.reset_options)
        for deal in record.deals:
            for move in deal.moves:
                session.play(move)
        if at is not None:
            session.go_back(*at)
            if any(
                session.labels[n] != (record.players or session.labels)[n] for n in session.policies
            ):
                session._taken_back.clear()  # Other policies give their own answers.
        return session

    def _load(self, spec: PolicySpec) -> Policy:
        return load_policy(spec, self.game, rules=self.rules, network=self._network)

    @property
    def finished(self) -> bool:
        return not self._course.table["_in_play"]

    @property
    def turn(self) -> int | None:
        return None if self.finished else int(self._course.table["turn"])

    @property
    def position(self) -> Position:
        return self._course.position

    @property
    def legal(self) -> list[int]:
        """The moves of the person on turn: none while a policy is."""
        return legal_ids(self._course.table) if self.turn in self.people else []

    def automatic_move(self) -> int | None:
        """A policy's move, or one that a person need not be asked for. It changes nothing."""
        if self.turn in self.policies:
            if self._taken_back:
                return self._taken_back[-1]
            move: int = self._reseeded(self.policies[self.turn])(self.observation())
            return move
        return (
            self.legal[0] if self.legal and not self.ask_always and not self._is_choice() else None
        )

    def _is_choice(self) -> bool:
        """Among several people also a forced move, unless the others can tell that it is one."""
        if len(self.people) > 1:
            return not is_plainly_forced(self.game, self._course.table)
        return len(self.legal) > 1

    def _reseeded(self, policy: Policy, stream: int = 0) -> Policy:
        """Chance depends on the position alone, so no hint, undo or restart changes a move."""
        with blamed(policy.origin):
            policy.reseed(derived_seed(self.seed, Purpose.POLICY, stream, *self.position))
        return policy

    def play(self, move: int) -> Step:
        """Make the move of the seat on turn. The error for an illegal one tells a person why."""
        if self.finished:
            raise IllegalMoveError("The game is over.")
        position, legal = self.position, self.legal
        if legal and as_integer(move) in range(self.game.num_actions) and move not in legal:
            raise IllegalMoveError(self.guide.why_not(self._course.table, move))
        can_undo = self._is_choice() if legal else not self.people
        step = self._course.play(move)
        if can_undo:
            self._choices.append((position, step.seat))
        if self._taken_back and self._taken_back.pop() != move:
            self._taken_back.clear()
        return step

    @property
    def undo_seat(self) -> int | None:
        """Whose move `undo` would take back, if anyone's."""
        return self._choices[-1][1] if self._choices else None

    @property
    def undo_position(self) -> Position:
        """Where `undo` would lead."""
        if not self._choices:
            raise KorttiError("There is no move to take back.")
        return self._choices[-1][0]

    def undo(self) -> int:
        """Go back to before the last choice of a person, or without people by one move.

        It returns the move that was chosen there.
        """
        self.go_back(*self.undo_position)
        return self._taken_back[-1]

    def go_back(self, deal: int, move: int) -> None:
        """To before a move. The later deals stay, and so do the answers to the same moves."""
        course = self._course
        earlier = [made.copy() for made in course.moves[deal - 1 :]] if as_integer(deal) else []
        course.go_back(deal, move)
        self._taken_back += reversed([each for made in earlier for each in made][move - 1 :])
        self._choices = [choice for choice in self._choices if choice[0] < self.position]

    def hint(self) -> Hint:
        if not self.legal:
            raise KorttiError("there is no hint, as it is not your turn")
        self._adviser = adviser = self._load(self._adviser)
        views, legal, _ = pack(self.game, observation := self.observation())
        network = getattr(adviser, "source", adviser)
        if isinstance(network, NetworkPolicy) and not network.knows_payouts(views):
            adviser = ThinkPolicy(network)  # Which plays the moves out under the table's rules.
        ranked = self._reseeded(adviser, stream=1).ranked_moves(observation)
        # Search rates each card by its own playouts, whose noise would part equivalent ones.
        group = equivalents(self.game, views, legal)[0]
        ratings: dict[int, float] = {}
        for move, rating in ranked:
            ratings |= {
                m: rating for m, _ in ranked if group[m] == group[move] and m not in ratings
            }
        is_rated = adviser.rating_unit != Policy.rating_unit
        return Hint(adviser.name, ratings, adviser.rating_unit if is_rated else None)

    def observation(self) -> dict[str, Array]:
        """What the seat on turn observes, with the history."""
        if self.turn is None:
            raise KorttiError("nobody is on turn, as the game is over")
        return self._course.observation(self.turn)

    def scene(self, viewer: int | None, after: Step | None = None) -> Scene:
        """The table now, or `after` a step: at the end of a deal, still that deal's."""
        if after is None and not self._course.steps:
            return self._scene(self._course.table, viewer)
        step = after or self._course.steps[-1]
        return self._scene(step.closing, viewer, step.before)

    def _scene(self, table: Record, viewer: int | None, previous: Record | None = None) -> Scene:
        if viewer == ONLOOKER:
            return public_scene(self.game, self.rules, table, previous, self.names)
        return scene_of(self.game, self.rules, table, viewer, previous, self.names)

    def steps(self, deal: int | None = None) -> list[Step]:
        """Those of the current deal or an earlier one. They hold every hand."""
        return list(self._course.steps_in(deal))

    def played(self, viewer: int | None, deal: int | None = None) -> list[Played]:
        """The moves of the current deal or an earlier one, as a viewer saw them."""
        if viewer != ONLOOKER:
            checked_seat(viewer, self.rules)
        return [
            Played(step.seat, move_seen(step, viewer), self.guide.told(step, self.names, viewer))
            for step in self.steps(deal)
        ]

    def score_sheet(self) -> list[DealScore]:
        """A row for each deal that is over."""
        sheet, earlier = [], [0] * self.rules.num_players
        for step in self._course.closings:
            scene = self.scene(None, step)
            totals = [seat.chips for seat in scene.seats]
            chips = [total - before for total, before in zip(totals, earlier, strict=True)]
            sheet.append(DealScore(scene.middle.goal, chips, totals))
            earlier = totals
        return sheet

    def record(self) -> GameRecord:
        """All that `resume` needs, with the hidden cards and the seed."""
        labels = player_labels(self.labels, self.rules)
        return dataclasses.replace(self._course.record(), players=labels, seed=self.seed)

    def public_record(self) -> GameRecord | None:
        """Only the deals that are over, if any is, and nothing of those to come."""
        if not (over := len(self._course.closings)):
            return None
        record = self.record()
        return dataclasses.replace(
            record,
            deals=record.deals[:over],
            draws=record.draws[:over],
            chips=tuple(self._course.closings[-1].resumed["chips"][: len(self.names)].tolist()),
            seed=None,
            later_hands=(),
        )
