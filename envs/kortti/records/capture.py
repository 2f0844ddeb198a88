"""From an env to a record, and back."""

import dataclasses
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from kortti.adapters.aec import CardGameEnv
from kortti.compiling.compiled import Array, kernel
from kortti.engine import flow
from kortti.engine.cards import members
from kortti.engine.options import is_list, true_or_false, whole_number
from kortti.engine.script import Script
from kortti.engine.shuffle import deal_hands
from kortti.engine.table import NOBODY, table_with
from kortti.engine.tables import Tables
from kortti.records.record import Deal, GameRecord, Hands, player_labels
from kortti.records.steps import Cursor
from kortti.support.errors import KorttiError

_ANY_TABLE = table_with()


def record_of(
    env: Any, players: Sequence[str] | None = None, *, table: int = 0, previous: bool = False
) -> GameRecord:
    """The episode so far at a table of any env, wrapped or not. `players` labels the seats.

    Envs other than the AEC one need `history=True`. With `previous`, they give the episode that
    the table had before its latest restart or reset.
    """
    source = getattr(env, "unwrapped", env)
    if is_list(inner := getattr(source, "envs", None)):  # SyncVectorEnv or DummyVecEnv.
        single = source.envs[whole_number("table", table, 0, len(source.envs) - 1)]
        return record_of(single, players, previous=previous)
    source = getattr(inner, "unwrapped", source)
    if not isinstance(played := getattr(source, "tables", None), Tables):
        raise KorttiError(
            f"a record is taken from a kortti env in this process, not {reprlib.repr(env)}"
        )
    row = whole_number("table", table, 0, len(played) - 1)
    tables = Tables(played.game, played.rules, 1)
    steps = _rewind(source, row, true_or_false("previous", previous), tables)
    cursor, dealer = Cursor(tables), int(tables.array["dealer"][0])
    moves: list[list[int]] = [[]]
    for skip, move in steps:
        legal = [move]
        while len(legal) == 1:
            moves[-1].append(legal[0])
            cursor.play(legal[0])
            if cursor.table["deal"] == len(moves):
                moves.append([])
            legal = members(cursor.table["legal"]) if skip == flow.SKIP_ALL else []
    return GameRecord(
        played.game,
        played.rules,
        dealer,
        tuple(Deal(hands_as_dealt(tables, deal), tuple(made)) for deal, made in enumerate(moves)),
        cursor.chips,
        finished=not cursor.table["legal"],
        players=player_labels(players, played.rules),
    )


def _rewind(env: Any, row: int, previous: bool, tables: Tables) -> list[tuple[int, int]]:
    """Set `tables` to the start of an env's episode, and return each (skip, move) made in it."""
    played, is_aec = env.tables, isinstance(env, CardGameEnv)
    if not is_aec and not played.journal:
        advice = "they began in mid-deal" if env.history else "make the env with history=True"
        raise KorttiError(f"these tables keep no record: {advice}")
    if not played.started:
        raise KorttiError("there is no game to record: call reset() first")
    if is_aec:
        if previous:
            raise KorttiError("an AEC env has no previous episode: take its record before reset()")
        tables.array["seed"] = played.array["seed"]
        tables.array["episode"] = played.array["episode"] - 1
        tables.script = played.script
        tables.restart(np.arange(1), scripted=True)
        return [(flow.SKIP_ALL * env.skip_forced, move) for move in env.actions]
    if not (page := played.journal.read(row, previous)):
        raise KorttiError(
            f"table {row} has no {'previous ' * previous}episode that began with a deal"
        )
    tables.array.view(np.uint8)[:], hands, steps = page
    tables.script = Script(NOBODY, hands)
    return steps


@kernel()
def _shuffle(tables: Array, deal: int) -> None:
    deal_hands(tables[0], flow._stream(tables[0], deal + 1))


def hands_as_dealt(tables: Tables, deal: int) -> Hands:
    """Not read from the table, where the rules may already have moved cards."""
    script, dealt = tables.script.hands, np.zeros(1, _ANY_TABLE)
    if deal < len(script) and script[deal, 0]:
        dealt["hands"] = script[deal]
    else:
        for name in ("players", "pack", "hand_size", "seed", "episode"):
            dealt[name] = tables.array[name]
        _shuffle(dealt, deal)
    return tuple(tuple(members(hand)) for hand in dealt["hands"][0, : tables.rules.num_players])


def restore_env(
    record: GameRecord,
    seed: int | None = None,
    render_mode: str | None = None,
    *,
    history: bool = False,
) -> CardGameEnv:
    """An AEC env after the record's last move. `seed`, or its own, shuffles the other deals."""
    rules = dataclasses.asdict(record.rules)
    env = CardGameEnv(record.game, render_mode=render_mode, history=history, **rules)
    shown, env.render_mode = env.render_mode, None  # Or "human" would print every past move.
    env.reset(record.seed if seed is None else seed, record.reset_options)
    for deal in record.deals:
        for move in deal.moves:
            env.step(move)
    env.render_mode = shown
    return env
