"""Loading a record. Every move is made again, so only a possible game gets through."""

import os
import reprlib
from pathlib import Path
from typing import Any

from kortti.engine.cards import members
from kortti.engine.game import Game
from kortti.engine.options import refuse
from kortti.engine.registry import find_game
from kortti.engine.tables import Tables, checked_seed
from kortti.records.capture import hands_as_dealt
from kortti.records.record import Deal, GameRecord, player_labels
from kortti.records.schema import MAX_BYTES, Result, parse_record
from kortti.records.steps import Cursor
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.support.files import read_bytes
from kortti.text.typed import read_moves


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
    tables.reset(0, {"dealer": file.dealer, "hands": [deal.hands for deal in file.deals] + later})
    hands = [hands_as_dealt(tables, deal) for deal in range(begun + len(later))]
    cursor = Cursor(tables)
    deals = tuple(
        Deal(hands[n - 1], _play_deal(game, cursor, deal.moves, n, last=n == begun))
        for n, deal in enumerate(file.deals, 1)
    )
    finished, later_hands = not cursor.table["legal"], tuple(hands[begun:])
    record = GameRecord(
        game, rules, file.dealer, deals, cursor.chips, finished, players, seed, later_hands
    )
    if file.result:
        _check_result(file.result, record)
    return record


def _play_deal(game: Game, cursor: Cursor, given: Any, number: int, last: bool) -> tuple[int, ...]:
    table = cursor.table
    moves: list[int] = []

    def in_progress() -> bool:
        return bool(table["legal"] and table["deal"] == number - 1)

    try:
        for move, seat, _ in read_moves(given, game.actions):
            name, turn = game.move_name(move), table["turn"]
            if not in_progress():
                raise IllegalMoveError(f"{name} comes after the end of the deal")
            if seat not in (None, turn):
                raise IllegalMoveError(
                    f"{name} is given to seat {seat}, but seat {turn} is on turn"
                )
            if move not in (legal := members(table["legal"])):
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
    return tuple(moves)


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
