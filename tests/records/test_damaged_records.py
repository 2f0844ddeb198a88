import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kortti import KorttiError, records
from records.games import SAMPLES

TEXT = (SAMPLES / "record-v1.json").read_text()
GOOD = json.loads(TEXT)
WITH_SEED = json.loads((SAMPLES / "record-v2.json").read_text())
OTHER = json.loads((SAMPLES / "record-v1-unfinished.json").read_text())
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def changed(path, value, original=GOOD):
    """The record as JSON with one value replaced, or deleted if it is `...`."""
    data = holder = copy.deepcopy(original)
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return json.dumps(data)


def typed_by_hand():
    deals = [
        {"hands": [" ".join(hand) for hand in deal["hands"]], "moves": ", ".join(deal["moves"])}
        for deal in GOOD["deals"]
    ]
    return json.dumps(GOOD | {"deals": deals, "result": None})


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.lower().encode(),
        TEXT.replace('"T', '"10').replace('S"', '♠"').replace("pass", "PASS").encode(),
        TEXT.replace('"dealer"', '"Dealer"').replace("davoserjazz_v0", "Davosin jazz").encode(),
        json.dumps(json.loads(TEXT, parse_int=float), indent="\t", sort_keys=True).encode(),
        typed_by_hand().encode(),
    ],
    ids=["bom and crlf", "utf-16", "lower", "spellings", "names", "reformatted", "typed"],
)
def test_records_from_other_editors_load(data, tmp_path):
    (tmp_path / "game.json").write_bytes(data)
    assert records.load_record(tmp_path / "game.json") == records.record_from_json(TEXT)


FIRST_MOVES, FIRST_HANDS = GOOD["deals"][0]["moves"], GOOD["deals"][0]["hands"]


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("deals", 1, "moves", 0), "AS", r"deal 2, move 1: player_\d cannot play AS; the legal"),
        (("deals", 0, "moves", 2), "pass", r"deal 1, move 3: player_\d cannot play pass"),
        (("deals", 0, "moves", 4), "ZZ", "deal 1, move 5: 'ZZ' is not a card"),
        (
            ("deals", 0, "moves"),
            [*FIRST_MOVES, "2C"],
            "move 53: 2C comes after the end of the deal",
        ),
        (("deals", 0, "moves"), FIRST_MOVES[:-1], "deal 1 is not over after its 51 moves"),
        (("deals", 0, "hands", 1, 0), FIRST_HANDS[0][0], f"{FIRST_HANDS[0][0]} is dealt twice"),
        (("deals", 1, "hands", 2, 0), ..., "deal 2: the hand of player_2 has 12 cards"),
        (("deals", 0, "hands"), None, "deal 1: hands must be a valid list"),
        (("deals",), [], "deals must be a list of 1 to 2 deals"),
        (("result", "chips", 0), 999, r"the result gives the chips \[999, .* but the moves give"),
        (("result", "finished"), False, "says that the game is unfinished"),
        (("version",), 4, "version 4.*upgrade kortti"),
        (("format",), ..., "not a kortti record"),
        (("dealer",), 4, "dealer must be a whole number from 0 to 3"),
        (("dealer",), ..., "lacks the key 'dealer'"),
        (("reslt",), {}, "unknown key 'reslt' .did you mean 'result'"),
        (("game",), "davoserjazz_v1", "newer than davoserjazz_v0.*upgrade kortti"),
        (("game",), "davoserjazz_vv", "unknown game"),
        (("deals", 1, "move"), [], "deal 2 has an unknown key 'move' .did you mean 'moves'"),
        (("deals", 1), 5, "2 must be an object, not 5"),
        (("seed",), 2.0**62, "seed must be a valid integer"),
        (("rules", "ace_lo"), True, "did you mean 'ace_low'"),
        (("seed",), -1, "seed must be a whole number"),
        (("later_hands",), [FIRST_HANDS], "later_hands must be a list of at most 0 deals"),
        (("players",), ["one"], "players must be a list of 4 names"),
    ],
)
def test_the_fault_is_named(path, value, message):
    with pytest.raises(KorttiError, match=message):
        records.record_from_json(changed(path, value))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "", "it is empty"),
        (lambda: TEXT[:300], r"line \d+, column \d+: not valid JSON"),
        (lambda: TEXT.replace('"dealer"', '"dealer": 0, "dealer"'), "'dealer' is given twice"),
        (lambda: "[" * 10**5, "nested too deeply"),
        (lambda: '{"a":' * 10**5, "nested too deeply"),
        (lambda: "[" + "[]," * 10**6 + "0]", "more lists, objects and keys"),
        (lambda: '"' + '\\"' * 10**6, "not valid JSON"),
        (lambda: "9" * 10**5, "too many digits"),
        (lambda: " " * (2**24 + 1), "larger than the limit"),
    ],
)
def test_files_that_are_no_records(make, message, tmp_path):
    (tmp_path / "bad.json").write_text(make())
    with pytest.raises(KorttiError, match=rf"bad\.json.*{message}"):
        records.load_record(tmp_path / "bad.json")


def loaded_or_refused(load, source):
    try:
        record = load(source)
    except KorttiError as error:
        assert str(error).isprintable()
        assert len(str(error)) < 1000
        return None
    env = records.restore_env(record, seed=0)
    assert (env.chips, any(env.terminations.values())) == (list(record.chips), record.finished)
    assert records.record_from_json(records.record_to_json(record)) == record
    return record


@st.composite
def places(draw, value):
    path = []
    while isinstance(value, dict | list) and value and (not path or draw(st.integers(0, 3))):
        path.append(
            draw(st.sampled_from(list(value) if type(value) is dict else range(len(value))))
        )
        value = value[path[-1]]
    return path


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 53)
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "pass", "7H", "AS", "fan_tan", "\x1b[2J", "\ud800", "x" * 5000]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("moves"), inner),
    max_leaves=5,
)


@seeded
@given(st.data(), st.sampled_from([GOOD, OTHER, WITH_SEED]), st.just(...) | VALUES)
def test_any_changed_value(data, original, value):
    loaded_or_refused(
        records.record_from_json, changed(data.draw(places(original)), value, original)
    )


@seeded
@given(st.integers(0, len(TEXT)), st.integers(0, 6) | st.just(10**6), st.binary(max_size=3))
def test_any_changed_bytes(tmp_path_factory, start, length, inserted):
    path, data = tmp_path_factory.getbasetemp() / "damaged.json", TEXT.encode()
    path.write_bytes(data[:start] + inserted + data[start + length :])
    if record := loaded_or_refused(records.load_record, path):
        assert list(record.chips) == GOOD["result"]["chips"]
