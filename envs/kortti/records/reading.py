"""Loading a record. Every move is made again, so only a possible game gets through."""

import os
import reprlib
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from kortti.engine.game import Game
from kortti.engine.moves import legal_ids
from kortti.engine.options import refuse
from kortti.engine.registry import find_game
from kortti.engine.script import read_script
from kortti.engine.stock import HASHED
from kortti.engine.table import MAX_PLAYERS
from kortti.engine.tables import Tables, checked_seed
from kortti.records.record import GameRecord, player_labels
from kortti.records.schema import MAX_BYTES, Result, parse_record
from kortti.records.steps import Cursor
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.files import read_bytes
from kortti.text.typed import read_moves
from kortti.text.words import counted


def load_record(path: str | os.PathLike[str]) -> GameRecord:
    data = read_bytes(Path(path), MAX_BYTES)
    try:
        return record_from_json(data)
    except KorttiError as error:
        raise type(error)(f"{path}: {error}") from None


def record_from_json(text: str | bytes) -> GameRecord:
    file = parse_record(text.encode(errors="surrogatepass") if isinstance(text, str) else text)
    seed = None if file.seed is None else checked_seed(file.seed)
    game = find_game(file.game[:100])
    rules = game.options.from_options(file.rules)
    players = player_labels(file.players, rules)
    begun, later, most = len(file.deals), file.later_hands, rules.deals_total
    if not 1 <= begun <= most:
        raise refuse("deals", begun, f"a list of 1 to {most} deals under these rules")
    if begun + len(later) > most:
        raise refuse("later_hands", later, f"a list of at most {most - begun} deals")

    tables = Tables(game, rules, 1)
    hands, draws = [deal.hands for deal in file.deals] + later, [deal.draws for deal in file.deals]
    tables.script = script = read_script(
        {"dealer": file.dealer, "hands": hands, "draws": draws}, game, rules
    )
    # Before version 3, `card_aside` went by the hands, and a record did not name its cards.
    if is_hashed := file.version < 3 and not script.has_draws and not game.has_events:
        tables.script = script._replace(cards=np.insert(script.cards, MAX_PLAYERS, HASHED - 1, 1))
    tables.restart(np.arange(1), scripted=True)
    cursor = Cursor(tables)
    for number, deal in enumerate(file.deals, 1):
        _play_deal(game, cursor, deal.moves, number, last=number == begun)
    record = cursor.record()
    record = replace(record, players=players, seed=seed, later_hands=cursor.later_hands())
    if len(record.deals) > begun:  # The last move has ended a deal, and the next is dealt.
        next_hands = (record.deals[-1].hands,) * bool(later)
        record = replace(
            record,
            deals=record.deals[:begun],
            draws=record.draws[:begun],
            later_hands=next_hands + record.later_hands,
        )
    for number, (row, drawn) in enumerate(zip_longest(script.cards[:begun], record.draws), 1):
        if not is_hashed and [card for card in row[MAX_PLAYERS:] if card >= 0] != list(drawn or ()):
            raise KorttiError(
                f"deal {number}: its draws must be the {counted(len(drawn or ()), 'card')} that "
                "came off the stock by its last move, in order"
            )
    if file.result:
        _check_result(file.result, record)
    return record


def _play_deal(game: Game, cursor: Cursor, given: Any, number: int, last: bool) -> None:
    table = cursor.table
    moves: list[int] = []

    def in_progress() -> bool:
        return bool(table["_in_play"] and table["deal"] == number - 1)

    try:
        for move, seat, _ in read_moves(given, game.actions):
            name, turn = game.move_name(move), table["turn"]
            if not in_progress():
                raise IllegalMoveError(f"{name} comes after the end of the deal")
            if seat not in (None, turn):
                raise IllegalMoveError(
                    f"{name} is given to seat {seat}, but seat {turn} is on turn"
                )
            if move not in (legal := legal_ids(table)):
                raise IllegalMoveError(
                    f"player_{turn} cannot play {name}; "
                    f"the legal moves are {', '.join(map(game.move_name, legal))}"
                )
            cursor.play(move)
            moves.append(move)
    except KorttiError as error:
        # One text is read whole, before its first move is made.
        is_unread = isinstance(given, str) and not isinstance(error, IllegalMoveError)
        place = "moves" if is_unread else f"move {len(moves) + 1}"
        raise type(error)(f"deal {number}, {place}: {error}") from None
    if in_progress() and not last:
        raise KorttiError(
            f"deal {number} is not over after its {len(moves)} moves, but another deal follows"
        )


def _check_result(result: Result, record: GameRecord) -> None:
    if result.finished != record.finished:
        said, found = ("unfinished", "end") if record.finished else ("finished", "do not end")
        raise KorttiError(f"the result says that the game is {said}, but the moves {found} it")
    chips = result.chips
    if chips != list(record.chips) or any(isinstance(balance, bool) for balance in chips):
        raise KorttiError(
            f"the result gives the chips {reprlib.repr(chips)}, "
            f"but the moves give {list(record.chips)}"
        )
