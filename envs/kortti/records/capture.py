"""From an env to a record, and back."""

import dataclasses
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from kortti.adapters.aec import CardGameEnv
from kortti.core.cards import members
from kortti.core.errors import KorttiError
from kortti.core.tables import Tables
from kortti.records.record import Deal, GameRecord, player_labels
from kortti.records.steps import Cursor


def record_of(env: Any, players: Sequence[str] | None = None) -> GameRecord:
    """The episode so far of an AEC env, wrapped or not. `players` labels the seats."""
    source = getattr(env, "unwrapped", env)
    if not isinstance(source, CardGameEnv):
        raise KorttiError(
            f"a record is taken from an AEC env such as fan_tan_v0.env(), not {reprlib.repr(env)}"
        )
    if not source.tables.started:
        raise KorttiError("there is no game to record: call reset() first")
    rules, cursor = source.rules, _rewound(source.tables)
    table = cursor.table
    dealer = int(table["dealer"])
    deals: list[tuple[list[int], list[int]]] = []

    def note_any_new_deal() -> None:
        if table["deal"] == len(deals):
            deals.append((table["hands"][: rules.num_players].tolist(), []))

    def play(move: int) -> None:
        deals[-1][1].append(move)
        cursor.play(move)
        note_any_new_deal()

    note_any_new_deal()
    for action in source.actions:
        play(action)
        while source.skip_forced and len(legal := members(table["legal"])) == 1:
            play(legal[0])
    return GameRecord(
        source.game,
        rules,
        dealer,
        tuple(Deal(tuple(tuple(members(h)) for h in hands), tuple(ms)) for hands, ms in deals),
        cursor.chips,
        finished=not table["legal"],
        players=player_labels(players, rules),
    )


def _rewound(played: Tables) -> Cursor:
    """The same episode at its start: the seed, the episode's number and the script fix it."""
    tables = Tables(played.game, played.rules, 1)
    tables.array[:] = played.array
    tables.engine.begin(tables.array, np.arange(1), played.script.hands, played.script.dealer)
    tables.script = played.script
    return Cursor(tables)


def restore_env(
    record: GameRecord, seed: int | None = None, render_mode: str | None = None
) -> CardGameEnv:
    """An AEC env after the record's last move. `seed` shuffles the deals that it lacks."""
    env = CardGameEnv(record.game, render_mode=render_mode, **dataclasses.asdict(record.rules))
    shown, env.render_mode = env.render_mode, None  # Or "human" would print every past move.
    env.reset(seed, record.reset_options)
    for deal in record.deals:
        for move in deal.moves:
            env.step(move)
    env.render_mode = shown
    return env
