"""The checks themselves: random episodes are played, and every position is looked at."""

import copy
import dataclasses
import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from itertools import count
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from kortti import records
from kortti.adapters.aec import CardGameEnv
from kortti.adapters.batch import BatchEnv
from kortti.compiling.compiled import Array, Record, copy_of, kernel, words
from kortti.compiling.mistakes import COMPILED, explain, is_outside
from kortti.engine import flow
from kortti.engine.cards import NUM_CARDS, members
from kortti.engine.contract import PARTS, members_of
from kortti.engine.game import Game
from kortti.engine.moves import legal_at, legal_ids, legal_of
from kortti.engine.observation import observe_common
from kortti.engine.options import Rules
from kortti.engine.registry import standing_in
from kortti.engine.step import Step
from kortti.engine.table import COMMON_FIELDS
from kortti.engine.views import with_history_at
from kortti.networks.encoding import by_features
from kortti.policies.loading import load_policy
from kortti.render import render_table
from kortti.render.guide import Guide
from kortti.search.policy import SearchPolicy
from kortti.search.positions import restoring_kernel
from kortti.search.worlds import Worlds
from kortti.support.errors import KorttiError
from kortti.testing.leaks import leaks, swapped
from kortti.text.words import card_labels

_UNWRITTEN = 0x5A5A5A5A5A5A5A5A


class Plan(NamedTuple):
    game: Game
    tables: list[Rules]
    moves: int
    seed: int
    hidden_hands: bool


class _Fault(Exception):
    """A broken contract, in words that need no explaining."""


def run_checks(plan: Plan, note: Callable[[object], None]) -> None:
    """`note` is told of every step, with an object that describes it."""
    with standing_in(plan.game):
        for rules in plan.tables:
            trial, left = _Trial(plan, rules, note), plan.moves / len(plan.tables)
            try:
                for seed in count(plan.seed):
                    left -= trial.check_episode(seed, is_first=seed == plan.seed)
                    if left <= 0:
                        break
            except (_Fault, KorttiError) as fault:
                raise KorttiError(f"{plan.game.id}: {fault}\n{trial}") from fault
            except Exception as error:
                reason = explain(error, _own_functions(plan.game))
                raise KorttiError(f"{plan.game.id}: {reason}\n{trial}") from error


def _own_functions(game: Game) -> list[FunctionType]:
    named = [each for kind in PARTS for each in members_of(getattr(game, kind), kind).values()]
    return [function for function in (*named, *COMPILED) if is_outside(function)]


@cache
def _probes(game: Game) -> tuple[Callable[..., None], ...]:
    rules, sight = game.rules, game.observation

    @kernel(game.id)
    def observe(tables: Array, seats: Array, views: Array, common: Array) -> None:
        for row in range(len(tables)):
            sight.observe(tables[row], seats[row], views[row])
            observe_common(tables[row], seats[row], common[row])

    @kernel(game.id)
    def play_on(tables: Array, restored: Array, moves: Array, rows: Array, differ: Array) -> None:
        """Make the rest of the deal's moves at both tables, until they part ways."""
        for row in rows:
            real, other = copy_of(tables[row]), copy_of(restored[row])
            for made in range(row, len(moves)):
                flow.play_in_deal(rules, real, moves[made], False)
                flow.play_in_deal(rules, other, moves[made], False)
                differ[row] = legal_of(real) != legal_of(other)
                differ[row] |= real._in_play != 0 and real.turn != other.turn
                for seat in range(real.players):
                    differ[row] |= real.chips[seat] != other.chips[seat]
                if differ[row] or not real._in_play:
                    break

    return observe, play_on


class _Trial:
    """Episodes under one set of rules. As text, it says how to reach the position in hand."""

    def __init__(self, plan: Plan, rules: Rules, note: Callable[[object], None]) -> None:
        self.game, self.rules, self.plan, self._note = plan.game, rules, plan, note
        self.options = dataclasses.asdict(rules)
        self.names = [f"player_{seat}" for seat in range(rules.num_players)]
        self.env = self.new_env()
        self.seed, self.task, self.made = 0, "", 0
        self.moves: list[int] = []

    def __str__(self) -> str:
        options = {"num_players": self.rules.num_players, **self.rules.house_rules()}
        call = ", ".join(f"{name}={value!r}" for name, value in options.items())
        moves = self.moves[: self.made]
        listed = (
            moves if len(moves) <= 200 else f"[..., {str(moves[-20:])[1:]} ({len(moves)} in all)"
        )
        after = f", after the actions {listed}" if moves else ""
        return f"Found while {self.task}, with env({call}).reset(seed={self.seed}){after}"

    def doing(self, task: str, made: int = 0) -> None:
        self.task, self.made = task, made
        self._note(self)

    def fail_at(self, wrong: Array, fault: str | Callable[[int], str]) -> None:
        """Raise at the first position that is `wrong`."""
        for row in np.flatnonzero(wrong)[:1].tolist():
            self.made = row
            raise _Fault(fault if isinstance(fault, str) else fault(row))

    def new_env(self) -> CardGameEnv:
        return CardGameEnv(self.game, **self.options)

    def check_episode(self, seed: int, is_first: bool) -> int:
        self.seed, self.random = seed, np.random.default_rng(seed)
        tables = self.play()
        for seat in range(self.rules.num_players):
            self.check_views(tables, np.full(len(tables), seat))
        self.check_replay(tables)
        turns = tables[:-1]
        views = self.views(turns, turns["turn"].copy())
        self.check_players(turns, views, legal_at(turns).copy())
        self.check_log(turns)
        self.check_record(tables)
        if is_first:
            self.check_batch(tables)
            self.check_copies(tables)
            self.check_words(tables)
            self.doing("running PettingZoo's api_test")
            with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
                warnings.simplefilter("ignore")
                from pettingzoo.test import api_test  # Its import warns of PettingZoo's own games.

                api_test(self.new_env(), num_cycles=50)
        return len(self.moves)

    def play(self) -> Array:
        """The table before every move of a random episode, and after the last."""
        env, self.moves, began = self.env, [], 0
        self.doing("dealing")
        env.reset(self.seed)
        tables = [_table_at(env)]
        while True:
            table = tables[-1]
            began = began if table["deal"] == tables[began]["deal"] else len(self.moves)
            self.check_table(table, tables[began])
            if not table["_in_play"]:
                return np.array(tables, self.game.rules.TABLE)
            if max(table["_events"], table["_drawn"] - NUM_CARDS) >= self.game.longest_deal:
                raise _Fault(
                    f"a deal goes on past longest_deal={self.game.longest_deal} moves and events: "
                    "set table.deal_over when it ends, or raise longest_deal"
                )
            self.moves.append(int(self.random.choice(legal_ids(table))))
            self.doing("playing", len(self.moves))
            try:
                env.step(self.moves[-1])
            except IndexError:  # The env looks the seat on turn up.
                if env.tables.array["turn"][0] in range(self.rules.num_players):
                    raise
            tables.append(_table_at(env))

    def check_table(self, table: Record, first: Record) -> None:
        game, players = self.game, self.rules.num_players
        if not 0 <= table["turn"] < players:
            raise _Fault(f"table.turn is {table['turn']}, and the seats are 0 to {players - 1}")
        if not table["_in_play"] and not table["deal_over"]:
            raise _Fault(
                f"player_{table['turn']} has no legal move: set table.deal_over if the deal is "
                "over, or give the turn to another seat"
            )
        if table["_in_play"] and table["_out"][0] >> table["turn"] & 1:
            raise _Fault(f"player_{table['turn']} is on turn, and sits out: use kit.next_seat")
        if table["_in_play"] and table["deal_over"]:
            raise _Fault("a deal is over before its first move")
        if (
            not table["_in_play"]
            and self.rules.zero_sum
            and (total := table["chips"][:players].sum())
        ):
            raise _Fault(f"the options declare zero_sum, and the final chips add up to {total}")
        if beyond := [move for move in legal_ids(table) if move >= game.num_actions]:
            raise _Fault(f"legal_moves offers {beyond[0]}, which needs a name in Game's actions")
        if table["stage"] not in game.stages:
            raise _Fault(f"table.stage is {table['stage']}, which is not in Game's stages")
        for name in ("stage", "players", "dealer", "pack", "deals_total"):
            if table[name] != first[name]:
                raise _Fault(f"table.{name} changed within a deal: use a field of your own")
        hands, played, seen = table["hands"].tolist(), table["played"].tolist(), 0
        for cards in (*hands, *played):
            if cards & ~int(table["pack"]):
                raise _Fault("table.hands or table.played has a card that is not in the pack")
            if cards & seen:
                raise _Fault(f"{card_labels(members(cards & seen))} is in two places at once")
            seen |= cards
        if sum(played) != table["all_played"]:
            raise _Fault("table.all_played is not the cards of table.played: use kit.lay_down")
        for seat, lacks in enumerate(table["lacks"].tolist()):
            if held := members(lacks & hands[seat]):
                raise _Fault(f"player_{seat} holds {card_labels(held)}, against table.lacks")

    def views(self, tables: Array, seats: Array, fill: int = 0) -> Array:
        views, common = np.zeros((2, len(tables)), self.game.layout.view_type)
        words(views)[:] = fill
        observed = tables.copy()
        _probes(self.game)[0](observed, seats, views, common)
        self.fail_at(observed != tables, "observe changes the table")
        for name in ("players", "hand", "hand_sizes"):
            wrong = (views[name] != common[name]).reshape(len(views), -1).any(axis=1)
            self.fail_at(wrong, f"view.{name} is wrong: observe must call kit.observe_common")
        return views

    def compare(self, views: Array, others: Array, fault: str) -> None:
        for name in (field.name for field in self.game.layout.fields if field.name != "padding"):
            differ = (views[name] != others[name]).reshape(len(views), -1).any(axis=1)
            self.fail_at(differ, fault.format(f"view.{name}"))

    def check_views(self, tables: Array, seats: Array) -> None:
        self.doing(f"observing as player_{seats[0]}")
        views = self.views(tables, seats)
        fault = (
            "observe must set every entry of {} on every path, whatever it held before "
            "(a field by seat has entries for the empty seats too)"
        )
        self.compare(views, self.views(tables, seats, _UNWRITTEN), fault)
        for field in self.game.layout.fields:
            least, most = 0, (1 << field.width) - 1
            if field.encoding == "one-hot":
                least, most = -1, field.width - 1
            elif field.encoding == "signed binary":
                least, most = -(most + 1) // 2, most // 2
            for values in views[field.name].reshape(len(views), -1).T:
                if (unfit := (values < least) | (values > most)).any():
                    room = "cards" if field.encoding == "cards" else f"{least} to {most}"
                    fault = f"view.{field.name} is {values[unfit][0]}, and its field holds {room}"
                    self.fail_at(unfit, fault)
        if self.plan.hidden_hands:
            others = swapped(tables, seats[0], self.random)
            fault = "{} leaks hidden cards: it changes when the unseen cards change places"
            self.compare(views, self.views(others, seats), fault)
            for wrong, fault in leaks(self.game, tables, seats[0], self.random):
                self.fail_at(wrong, fault)

    def follow(self, env: Any, tables: Array, task: str, fault: str, start: int = 0) -> None:
        """Make the episode's moves at another env, which must show what the first one showed."""
        seen = []
        for made in range(start, len(tables)):
            self.doing(task, made)
            if made > start:
                env.step(self.moves[made - 1])
            seen.append(table := _table_at(env))
            if any(
                (table[n] != tables[made][n]).any() for n in ("turn", "legal", "hands", "chips")
            ):
                raise _Fault(fault.format("the course of the game"))
        again = np.concatenate([tables[:start], np.array(seen, tables.dtype)])
        seats = tables["turn"].copy()
        self.compare(self.views(tables, seats), self.views(again, seats), fault)

    def check_replay(self, tables: Array) -> None:
        fresh = self.new_env()
        fresh.reset(self.seed)
        fault = (
            "{} differs between a new env and a used one, for the same seed and moves: reset "
            "every field in begin_deal or begin_episode, and use no randomness but the deal's"
        )
        self.follow(fresh, tables, "playing the episode again", fault)

    def check_record(self, tables: Array) -> None:
        self.doing("saving the episode's record")
        record = records.record_of(self.env)
        replayed = self.new_env()
        replayed.reset(self.seed + 1, record.reset_options)
        fault = "{} differs for the same hands, draws and moves: for chance, use kit.turn_up"
        self.follow(replayed, tables, "replaying the episode's record", fault)
        if records.record_from_json(records.record_to_json(record)) != record:
            raise _Fault("a record changes when it is saved: JSON must keep the options' values")

    def check_players(self, tables: Array, views: Array, legal: Array) -> None:
        game = self.game
        if game.tips:
            self.doing("asking tips")
            tips = load_policy("tips", game)
            try:
                tips.decide(views, legal)
            except Exception:  # Again one by one, to find the position.
                for self.made in range(len(views)):
                    tips.decide(views[self.made :][:1], legal[self.made :][:1])
                raise
        if game.features:
            self.doing("making features")
            reading = by_features(game)
            candidates, experts = reading.triage(views, legal)
            self.fail_at(candidates == 0, "features.candidates leaves no legal move")
            self.fail_at((experts < 0) | (experts >= len(reading.encoders)), "no such expert")
            for expert, encoder in enumerate(reading.encoders):
                inputs = encoder(views, candidates, np.flatnonzero(experts == expert))
                if not all(np.isfinite(features).all() for features in inputs[:3]):
                    raise _Fault(f"a feature of {encoder.name} is not a finite number")
        if game.restores:
            self.check_restore(tables, views, legal)
        self.doing("searching")
        rows = self.random.permutation(len(tables))[: 100 if game.restores else 4]
        search = SearchPolicy(game, 1, 0)
        for self.made in rows.tolist():
            row = np.array([self.made])
            search.choose(with_history_at(game, views[row], tables, row), legal[row])

    def check_log(self, tables: Array) -> None:
        self.doing("replaying the log")
        again = Worlds.at(self.game, tables, tables["turn"].copy()).replay().tables
        for name in ("turn", "hands", "chips", "_events", "_drawn"):
            differ = (again[name] != tables[name]).reshape(len(tables), -1).any(axis=1)
            self.fail_at(differ, "the log does not replay: the rules must not read table.seed")

    def check_restore(self, tables: Array, views: Array, legal: Array) -> None:
        self.doing("restoring tables for search")
        restored, is_restored = np.zeros(len(tables), tables.dtype), np.zeros(len(tables), np.bool_)
        restoring_kernel(self.game)(views, legal, restored, is_restored)
        fault = "search.restore refuses a real position, or leaves it other legal moves"
        self.fail_at(~is_restored, fault)
        players, rows = self.rules.num_players, np.arange(len(tables))
        for places in range(1, players):
            restored["hands"][:, places] = tables["hands"][
                rows, (tables["turn"] + places) % players
            ]
        self.compare(views, self.views(restored, 0 * rows), "search.restore does not restore {}")
        self.check_playing_on(tables, restored)

    def check_playing_on(self, tables: Array, restored: Array) -> None:
        """A field that the rules read and the view lacks shows only later in the deal."""
        self.doing("playing on from a restored table")
        # Only seat 0 keeps its number when restored, and is given the same chance.
        rows, differ = np.flatnonzero(tables["turn"] == 0), np.zeros(len(tables), np.bool_)
        chance = ("seed", "episode", "deal", "_stock", "_held", "_drawn", "_aside", "_aside_at")
        for name in ("chips", *chance * self.game.has_draws):
            restored[name] = tables[name]
        _probes(self.game)[1](tables, restored, np.array(self.moves), rows, differ)

        def fault(row: int) -> str:
            own = [n for n in tables.dtype.names or () if n not in COMMON_FIELDS and n[0] != "_"]
            lost = [
                f"table.{name}"
                for name in (*own, "deal", "hand_size")
                if (tables[row][name] != restored[row][name]).any()
            ]
            return (
                "the deal goes on differently after search.restore, which must set every field "
                f"that the rules read, options included; it did not restore {', '.join(lost)}"
            )

        self.fail_at(differ, fault)

    def check_batch(self, tables: Array) -> None:
        """A batch's rows against single envs, into a second episode."""
        self.doing("stepping a batch")
        batch = BatchEnv(self.game, num_envs=2, **self.options)
        turn, envs = batch.reset(self.seed), [self.new_env(), self.new_env()]
        for row, env in enumerate(envs):
            env.reset(2 * self.seed + row)
        for _ in range(min(len(tables) * 3 // 2, 1000)):
            self.doing("stepping a batch")
            moves = [self.random.choice(np.flatnonzero(mask)) for mask in turn.action_mask]
            turn = batch.step(moves)
            for row, env in enumerate(envs):
                env.step(moves[row])
                rewards, done = list(env.rewards.values()), any(env.terminations.values())
                if done:
                    env.reset()
                seen = env.observe(env.agent_selection)
                single: tuple[Any, ...] = (seen["observation"], seen["action_mask"], rewards, done)
                of_batch = (turn.observation, turn.action_mask, turn.rewards, turn.done)
                if not all(
                    np.array_equal(a, b[row]) for a, b in zip(single, of_batch, strict=True)
                ):
                    raise _Fault("a batch's table differs from a single env with the same moves")

    def check_copies(self, tables: Array) -> None:
        env, half = self.new_env(), len(self.moves) // 2
        self.doing("copying an env", half)
        env.reset(self.seed)
        for move in self.moves[:half]:
            env.step(move)
        # As Gymnasium and Ray pickle, since a script's classes have no name in this process.
        unpickled = cloudpickle.loads(cloudpickle.dumps(env))
        for each in (copy.deepcopy(env), unpickled, env):
            self.follow(each, tables, "playing on in a copy", "{} differs in a copy", half)

    def check_words(self, tables: Array) -> None:
        game, rules, guide = self.game, self.rules, Guide(self.game)
        self.doing("asking the guide")
        _require_text("rules_text", [guide.rules_text(rules)])
        hidden = swapped(tables, 0, self.random)
        for made in range(min(len(self.moves), 400)):
            self.doing("rendering, and asking the guide", made)
            before, table = tables[made], tables[made + 1]
            for move in members(~before["legal"] & before["hands"][before["turn"]])[:2]:
                _require_text("why_not", [guide.why_not(before, move)])
            for move in range(NUM_CARDS, game.num_actions):
                if move not in legal_ids(before):
                    _require_text("why_not", [guide.why_not(before, move)])
            self.made += 1
            step = Step.between(game, before, self.moves[made], table)
            _require_text("events", guide.events(step, self.names))
            render_table(game, rules, step.after, "ansi", previous=before)
            shown, other = (
                render_table(game, rules, t, "ansi", 0) for t in (table, hidden[made + 1])
            )
            if shown != other and self.plan.hidden_hands:
                raise _Fault("the scene leaks hidden cards: it changes when they change places")
            if made in (0, len(self.moves) // 2):
                render_table(game, rules, table, "rgb_array", previous=before)


def _table_at(env: CardGameEnv) -> Record:
    return env.tables.array[0].copy()


def _require_text(function: str, lines: object) -> None:
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        kind = "a list of strings" if function == "events" else "a string"
        raise _Fault(f"the guide's {function} must return {kind}")
