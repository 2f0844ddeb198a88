"""Loading a record. Every move is made again, so only a possible game gets through."""

import os
import reprlib
from pathlib import Path
from typing import Any

from kortti.core.cards import members
from kortti.core.errors import IllegalMoveError, KorttiError, did_you_mean
from kortti.core.files import read_text
from kortti.core.game import Game
from kortti.core.options import is_integer, refuse, true_or_false, whole_number
from kortti.core.registry import find_game
from kortti.core.tables import Tables, checked_seed
from kortti.records.capture import hands_as_dealt
from kortti.records.parsing import MAX_BYTES, parse_json
from kortti.records.record import FORMAT, VERSION, Deal, GameRecord, player_labels
from kortti.records.steps import Cursor

_REQUIRED = ("format", "version", "game", "rules", "dealer", "deals")
_OPTIONAL = ("players", "seed", "later_hands", "result")


def load_record(path: str | os.PathLike[str]) -> GameRecord:
    text = read_text(Path(path), MAX_BYTES)
    try:
        return record_from_json(text)
    except KorttiError as error:
        raise type(error)(f"{path}: {error}") from None


def record_from_json(text: str) -> GameRecord:
    data = parse_json(text)
    _check_format(data)
    _check_keys(data, "the record", _REQUIRED, _OPTIONAL)
    seed = None if data.get("seed") is None else checked_seed(data["seed"])
    if not isinstance(data["game"], str):
        raise refuse("game", data["game"], "the name of a game")
    game = find_game(data["game"][:100])
    if not isinstance(data["rules"], dict):
        raise refuse("rules", data["rules"], 'an object such as {"num_players": 4}')
    rules = game.options.from_options(data["rules"])
    players = player_labels(data.get("players"), rules)
    dealer = whole_number("dealer", data["dealer"], 0, rules.num_players - 1)
    given = data["deals"]
    if not isinstance(given, list) or not 1 <= len(given) <= rules.deals_total:
        found = len(given) if isinstance(given, list) else given
        raise refuse("deals", found, f"a list of 1 to {rules.deals_total} deals under these rules")

    later, room = data.get("later_hands", []), rules.deals_total - len(given)
    if not isinstance(later, list) or len(later) > room:
        raise refuse("later_hands", later, f"a list of at most {room} deals")
    for number, deal in enumerate(given, 1):
        _check_keys(deal, f"deal {number}", ("hands", "moves"))
    typed = enumerate([*(deal["hands"] for deal in given), *later], 1)

    tables = Tables(game, rules, 1)
    tables.reset(0, {"dealer": dealer, "hands": [_hands(each, number) for number, each in typed]})
    hands = [hands_as_dealt(tables, deal) for deal in range(len(given) + len(later))]
    cursor = Cursor(tables)
    deals = tuple(
        Deal(hands[n - 1], _play_deal(game, cursor, deal["moves"], n, last=n == len(given)))
        for n, deal in enumerate(given, 1)
    )
    finished, later_hands = not cursor.table["legal"], tuple(hands[len(given) :])
    record = GameRecord(
        game, rules, dealer, deals, cursor.chips, finished, players, seed, later_hands
    )
    if data.get("result") is not None:
        _check_result(data["result"], record)
    return record


def _check_format(data: Any) -> None:
    if not isinstance(data, dict) or str(data.get("format")).strip().lower() != FORMAT:
        raise KorttiError(f'not a kortti record: it lacks "format": "{FORMAT}"')
    version = data.get("version", VERSION)
    if not is_integer(version) or version < 1:
        raise refuse("version", version, "a whole number, 1 or more")
    if version > VERSION:
        raise KorttiError(
            f"the record has version {reprlib.repr(version)}, and this kortti reads versions "
            f"up to {VERSION}; upgrade kortti"
        )


def _check_keys(
    data: Any, what: str, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> None:
    if not isinstance(data, dict):
        raise refuse(what, data, f"an object with the keys {', '.join(required)}")
    known = required + optional
    for key in data:
        if key not in known:
            raise KorttiError(
                f"{what} has an unknown key {reprlib.repr(key)}{did_you_mean(key, known)}; "
                f"the keys are {', '.join(known)}"
            )
    for key in required:
        if key not in data:
            raise KorttiError(f"{what} lacks the key {key!r}")


def _cards(value: Any) -> Any:
    """A list of cards may also be typed as one string, such as `"2C 10H QS"`."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _hands(given: Any, number: int) -> list[Any]:
    if not isinstance(given, list):
        raise refuse(f"deal {number}: hands", given, "a list of hands by seat")
    return [_cards(hand) for hand in given]


def _play_deal(game: Game, cursor: Cursor, given: Any, number: int, last: bool) -> tuple[int, ...]:
    if not isinstance(names := _cards(given), list):
        raise refuse(f"deal {number}: moves", given, "a list of moves")
    table = cursor.table
    moves: list[int] = []

    def in_progress() -> bool:
        return bool(table["legal"] and table["deal"] == number - 1)

    for name in names:
        try:
            move = game.parse_move(name)
            if not in_progress():
                raise IllegalMoveError(f"{game.move_name(move)} comes after the end of the deal")
            if move not in (legal := members(table["legal"])):
                raise IllegalMoveError(
                    f"player_{table['turn']} cannot play {game.move_name(move)}; "
                    f"the legal moves are {', '.join(map(game.move_name, legal))}"
                )
        except KorttiError as error:
            raise type(error)(f"deal {number}, move {len(moves) + 1}: {error}") from None
        cursor.play(move)
        moves.append(move)
    if in_progress() and not last:
        raise KorttiError(
            f"deal {number} is not over after its {len(moves)} moves, but another deal follows"
        )
    return tuple(moves)


def _check_result(result: Any, record: GameRecord) -> None:
    _check_keys(result, "result", ("finished", "chips"))
    if true_or_false("result: finished", result["finished"]) != record.finished:
        said, found = ("unfinished", "end") if record.finished else ("finished", "do not end")
        raise KorttiError(f"the result says that the game is {said}, but the moves {found} it")
    chips = result["chips"]
    if chips != list(record.chips) or any(isinstance(balance, bool) for balance in chips):
        raise KorttiError(
            f"the result gives the chips {reprlib.repr(chips)}, "
            f"but the moves give {list(record.chips)}"
        )
