"""The shape of a record's JSON, whatever its game."""

import json
import reprlib
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from kortti.engine.options import is_integer
from kortti.records.record import FORMAT, VERSION
from kortti.support.errors import KorttiError, did_you_mean

# The longest episode, 6,000 deals, is written in about 5 MB with 72,000 lists, objects and keys.
MAX_BYTES = 16 * 2**20
MAX_PARTS = 500_000


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Deal(_Object):
    hands: list[Any]
    draws: Any = None
    moves: Any


class Result(_Object):
    finished: bool
    chips: Any


class RecordFile(_Object):
    format: str
    version: int
    game: str
    rules: dict[str, Any]
    players: Any = None
    seed: int | None = None
    dealer: int
    deals: list[_Deal]
    later_hands: list[list[Any]] = []
    result: Result | None = None


def parse_record(data: bytes) -> RecordFile:
    fields = _parse_json(data)
    named = fields.get("format") if isinstance(fields, dict) else None
    if not isinstance(named, str) or named.strip().lower() != FORMAT:
        raise KorttiError(f'not a kortti record: it lacks "format": "{FORMAT}"')
    if is_integer(version := fields.get("version")) and not 1 <= version <= VERSION:
        raise KorttiError(
            f"the record has version {reprlib.repr(version)}, and this kortti reads versions "
            f"1 to {VERSION}{'; upgrade kortti' * (version > VERSION)}"
        )
    try:
        return RecordFile.model_validate(fields)
    except ValidationError as error:
        # A misspelt key is also a missing one.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    *path, key = (part + 1 if isinstance(part, int) else part for part in fault["loc"] or ["key"])
    place = " ".join(map(str, path)).replace("deals ", "deal ") or "the record"
    if fault["type"] == "extra_forbidden":
        known = [*RecordFile.model_fields, *_Deal.model_fields, *Result.model_fields]
        advice = did_you_mean(str(key), {*known} - {key})
        raise KorttiError(f"{place} has an unknown key {reprlib.repr(key)}{advice}")
    if fault["type"] == "missing":
        raise KorttiError(f"{place} lacks the key {key!r}")
    wanted = "an object" if fault["type"] == "model_type" else fault["msg"].partition(" be ")[2]
    raise KorttiError(f"{place}: {key} must be {wanted}, not {reprlib.repr(fault['input'])}")


def _parse_json(data: bytes) -> Any:
    """With its keys in lower case."""
    if len(data) > MAX_BYTES:
        raise KorttiError(f"the text is larger than the limit of {MAX_BYTES:,} bytes")
    if not data.strip():
        raise KorttiError("not a kortti record: it is empty")
    if sum(map(data.count, b"[{:")) > MAX_PARTS:
        raise KorttiError(f"there are more lists, objects and keys than the limit of {MAX_PARTS:,}")
    try:
        return json.loads(data, object_pairs_hook=_object, parse_float=_number)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise KorttiError(f"{where}: not valid JSON ({error.msg.removesuffix(' at')})") from None
    except UnicodeDecodeError:
        raise KorttiError("not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise KorttiError("lists and objects are nested too deeply") from None
    except KorttiError:
        raise
    except ValueError:
        raise KorttiError("a number has too many digits") from None


def _number(text: str) -> int | float:
    """Some tools write every number with a point. That rounds a seed, which is then refused."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in fields:
            raise KorttiError(f"the key {reprlib.repr(name)} is given twice")
        fields[name] = value
    return fields
