"""A record as JSON that a person can read: a hand a line, and the moves in short lines."""

import dataclasses
import json
import os
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from kortti.engine.game import Game
from kortti.records.record import FORMAT, VERSION, GameRecord, Hands
from kortti.records.targets import write_file

_MOVES_A_LINE = 12


def save_record(record: GameRecord, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    write_file(path, record_to_json(record).encode(), overwrite)


def record_to_json(record: GameRecord) -> str:
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "game": record.game.id,
        "rules": dataclasses.asdict(record.rules),
        "players": record.players,
        "seed": record.seed,
        "dealer": record.dealer,
    }
    lines = [
        f'  "{key}": {json.dumps(value, ensure_ascii=False)}'
        for key, value in fields.items()
        if value is not None
    ]
    # Whole rounds of the table on each line, so that tricks line up.
    per_line = _MOVES_A_LINE - _MOVES_A_LINE % record.rules.num_players
    pairs = zip_longest(record.deals, record.draws[: len(record.deals)], fillvalue=())
    deals = ",\n".join(_deal_json(record.game, *pair, per_line) for pair in pairs)
    result = json.dumps({"finished": record.finished, "chips": record.chips})
    lines.append(f'  "deals": [\n{deals}\n  ]')
    if later := ",\n".join(f"      {_hands(record.game, hands)}" for hands in record.later_hands):
        lines.append(f'  "later_hands": [\n{later}\n  ]')
    lines.append(f'  "result": {result}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _deal_json(game: Game, deal: Any, draws: Sequence[int], per_line: int) -> str:
    hands = _hands(game, deal.hands) + f',\n      "draws": [{_names(game, draws)}]' * bool(draws)
    starts = range(0, len(deal.moves), per_line)
    moves = _block([_names(game, deal.moves[start : start + per_line]) for start in starts])
    return f'    {{\n      "hands": {hands},\n      "moves": {moves}\n    }}'


def _hands(game: Game, hands: Hands) -> str:
    return _block([f"[{_names(game, hand)}]" for hand in hands])


def _names(game: Game, moves: Sequence[int]) -> str:
    return ", ".join(f'"{game.move_name(move)}"' for move in moves)


def _block(lines: list[str]) -> str:
    return "[\n" + ",\n".join(f"        {line}" for line in lines) + "\n      ]" if lines else "[]"
