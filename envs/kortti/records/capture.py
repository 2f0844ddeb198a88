"""From an env to a record, and back."""

import dataclasses
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from kortti.adapters.aec import CardGameEnv
from kortti.engine.moves import legal_ids
from kortti.engine.options import is_list, true_or_false, whole_number
from kortti.engine.script import Script
from kortti.engine.tables import Tables
from kortti.records.record import GameRecord, player_labels
from kortti.records.steps import Cursor
from kortti.support.errors import KorttiError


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
    start, script, steps = _episode_at(source, row, true_or_false("previous", previous))
    tables = Tables(played.game, played.rules, 1)
    tables.array["seed"], tables.array["episode"], tables.script = start[0], start[1] - 1, script
    tables.restart(np.arange(1), scripted=True)
    cursor = Cursor(tables)
    for skips, move in steps:
        cursor.play(move)
        while skips and len(legal := legal_ids(cursor.table)) == 1:
            cursor.play(legal[0])
    return dataclasses.replace(cursor.record(), players=player_labels(players, played.rules))


def _episode_at(env: Any, row: int, previous: bool) -> tuple[Any, Script, list[tuple[int, int]]]:
    """Its seed and number, its script, and each (skips, move) that was made in it."""
    played, is_aec = env.tables, isinstance(env, CardGameEnv)
    if not is_aec and not played.journal:
        advice = (
            "make the env with history=True" if hasattr(env, "reset") else "they began in mid-deal"
        )
        raise KorttiError(f"these tables keep no record: {advice}")
    if not played.started:
        raise KorttiError("there is no game to record: call reset() first")
    if is_aec:
        if previous:
            raise KorttiError("an AEC env has no previous episode: take its record before reset()")
        start = played.array["seed"][0], played.array["episode"][0]
        return start, played.script, [(env.skip_forced, move) for move in env.actions]
    if not (page := played.journal.read(row, previous)):
        raise KorttiError(
            f"table {row} has no {'previous ' * previous}episode that began with a deal"
        )
    return page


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
