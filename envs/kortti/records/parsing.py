"""JSON from anywhere, within limits that are checked before it is parsed."""

import json
import re
import reprlib
from itertools import accumulate, islice
from typing import Any

from kortti.core.errors import KorttiError

# The longest episode, 6,000 deals, is written in about 5 MB with 72,000 lists, objects and keys.
MAX_BYTES = 16 * 2**20
MAX_PARTS = 100_000
MAX_DEPTH = 16

# It matches an unclosed string too, so that no text is scanned twice.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def parse_json(text: str) -> Any:
    """The value of a JSON text, with its keys in lower case."""
    if len(text) > MAX_BYTES:
        raise KorttiError(f"the text is larger than the limit of {MAX_BYTES:,} bytes")
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise KorttiError("not a kortti record: it is empty")
    _check_shape(_STRING.sub("", text))
    try:
        return json.loads(text, object_pairs_hook=_object, parse_float=_number)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise KorttiError(f"{where}: not valid JSON ({error.msg.removesuffix(' at')})") from None
    except KorttiError:
        raise
    except ValueError:
        raise KorttiError("a number has too many digits") from None


def _check_shape(skeleton: str) -> None:
    brackets = islice(re.finditer(r"[][{}]", skeleton), 2 * MAX_PARTS)
    if any(depth > MAX_DEPTH for depth in accumulate(1 if b[0] in "[{" else -1 for b in brackets)):
        raise KorttiError(f"lists and objects are nested deeper than the limit of {MAX_DEPTH}")
    if sum(map(skeleton.count, "[{:")) > MAX_PARTS:
        raise KorttiError(f"there are more lists, objects and keys than the limit of {MAX_PARTS:,}")


def _number(text: str) -> int | float:
    """Some tools write every number with a point."""
    return int(number) if (number := float(text)).is_integer() else number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in fields:
            raise KorttiError(f"the key {reprlib.repr(name)} is given twice")
        fields[name] = value
    return fields
