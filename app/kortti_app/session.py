"""One person's game against policies. It has no input or output, so any view can drive it."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kortti.adapters.aec import CardGameEnv
from kortti.core.cards import members
from kortti.core.compiled import Record
from kortti.core.errors import CheckpointError, IllegalMoveError, KorttiError
from kortti.core.game import Game
from kortti.core.options import Rules, whole_number
from kortti.core.own_code import blamed
from kortti.core.scene import Scene
from kortti.core.views import pack
from kortti.policies.base import Policy
from kortti.policies.encoding import equivalents
from kortti.policies.loading import PolicySpec, default_opponent, load_policy, seat_specs
from kortti.policies.network import pretrained_path
from kortti.records import GameRecord, Step, record_of
from kortti.render.guide import Guide
from kortti.render.staging import scene_of
from kortti_training.seeds import Purpose, derived_seed


class Hint(NamedTuple):
    adviser: str
    ratings: dict[int, float]
    """By move, from the one that the adviser plays. Equivalent cards lie together, rated alike."""
    unit: str | None
    """None if the adviser only chooses."""


class Session:
    """`against` is one spec, or one for each other seat from the person's left.

    A view calls `play` with `automatic_move()`, or with the person's move where that is None.
    """

    def __init__(
        self,
        game: Game,
        rules: Rules,
        seed: int,
        *,
        seat: int = 0,
        against: Sequence[PolicySpec] = (),
        hint: PolicySpec | None = None,
        network: Any = None,
        ask_always: bool = False,
    ) -> None:
        def load(spec: PolicySpec, stream: int) -> Policy:
            own_seed = derived_seed(seed, Purpose.POLICY, stream)
            return load_policy(spec, game, own_seed, rules=rules, network=network)

        seats = rules.num_players
        self.game, self.rules, self.seed, self.ask_always = game, rules, seed, ask_always
        self.seat = whole_number("seat", seat, 0, seats - 1)
        self.names = ["you" if each == seat else f"player_{each}" for each in range(seats)]
        specs = seat_specs(against or _usual_opponent(game), rules, "against")
        self.opponents = {(seat + n) % seats: load(spec, n) for n, spec in enumerate(specs, 1)}
        # The adviser has its own random stream, so that asking for a hint changes no later move.
        hint = hint or _usual_adviser(game, specs)
        self._adviser = load(hint, 0) if hint else None
        history = any(each and each.history for each in (self._adviser, *self.opponents.values()))
        self._env = CardGameEnv(game, history=history, **dataclasses.asdict(rules))
        self._env.reset(seed)
        self.guide = Guide(game)

    @property
    def _table(self) -> Record:
        return self._env.tables.array[0]

    @property
    def finished(self) -> bool:
        return not self._table["legal"]

    @property
    def legal(self) -> list[int]:
        """The person's moves: none while another seat is on turn."""
        return members(self._table["legal"]) if self._table["turn"] == self.seat else []

    def scene(self) -> Scene:
        """The table as the person sees it."""
        return scene_of(self.game, self.rules, self._table, self.seat, names=self.names)

    def record(self) -> GameRecord:
        seats = map(self.opponents.get, range(self.rules.num_players))
        return record_of(self._env, [policy.name if policy else "person" for policy in seats])

    def automatic_move(self) -> int | None:
        """An opponent's move, or the only one that the person has."""
        if not self.finished and (policy := self.opponents.get(int(self._table["turn"]))):
            return policy(self._env.observe(self._env.agent_selection))
        return self.legal[0] if len(self.legal) == 1 and not self.ask_always else None

    def play(self, move: int) -> Step:
        """Make the move of the seat on turn. The error for an illegal one tells the person why."""
        if self.legal and move in range(self.game.num_actions) and move not in self.legal:
            raise IllegalMoveError(self.guide.why_not(self._table, move))
        before = self._table.copy()
        self._env.step(move)
        return Step.between(self.game, before, move, self._table.copy())

    def hint(self) -> Hint | None:
        """None if no policy was named for it, and the game has none that is better than chance."""
        if not self.legal:
            raise KorttiError("there is no hint, as it is not your turn")
        if not (adviser := self._adviser):
            return None
        observation = self._env.observe(self._env.agent_selection)
        with blamed(adviser.origin):
            adviser.reseed(self.seed + len(self._env.actions))  # Asking twice gives one answer.
        ranked = adviser.ranked_moves(observation)
        # Search rates each card by its own playouts, whose noise would part equivalent ones.
        group = equivalents(self.game, *pack(self.game, observation)[:2])[0]
        ratings: dict[int, float] = {}
        for move, rating in ranked:
            ratings |= {
                m: rating for m, _ in ranked if group[m] == group[move] and m not in ratings
            }
        is_rated = adviser.rating_unit != Policy.rating_unit
        return Hint(adviser.name, ratings, adviser.rating_unit if is_rated else None)


def _usual_opponent(game: Game) -> str:
    with suppress(CheckpointError):
        pretrained_path(game)
        return "pretrained"
    return default_opponent(game)


def _usual_adviser(game: Game, opponents: Sequence[PolicySpec]) -> PolicySpec | None:
    specs = (*opponents, game.tips and "tips", game.search and "search")
    return next((spec for spec in specs if spec and str(spec).strip().lower() != "random"), None)
