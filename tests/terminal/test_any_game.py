"""Games that have only rules."""

import os
import re
import signal
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from forks import KORTTI, Fork
from games import bidding
from kortti import Game, kit, parse_card, records
from kortti_app.room import ONLOOKER, Room
from kortti_app.terminal.play import Terminal
from kortti_app.terminal.playback import show_record
from terminal.typing_in import kept_in

CARD = r"(?:10|[2-9JQKA])[♣♦♥♠]"
BOT = """
import kortti, signal
def stop(observation):
    if kortti.parse_card("3H") in observation["history"]:
        signal.raise_signal(signal.{})
    return kortti.load_policy("tips", "davoserjazz")(observation)
stop.history = True
"""


def test_named_moves_are_typed_and_shown_by_name(kortti):
    opening = iter(["help", "hint", "rules", "pass", "bdi 11", "BID-11"])

    def answer(output):
        offer = output.rpartition("Your move")[2]
        if "bid" in offer:
            return next(opening, "bid 0")
        return re.search(CARD, output.rpartition("> you")[2] if "any" in offer else offer)[0]

    ran = kortti("play", bidding.GAME.name, "--seed=1", "--record=game.json", typed=answer)
    record, out = records.load_record("game.json"), " ".join(ran.out.split())
    assert (ran.status, record.finished, record.players) == (0, True, ("person", "random"))
    assert 63 in record.deals[0].moves
    for said in ("Your move (bid 0, bid 1,", "another move (bid 0,", "Did you mean bid 11?"):
        assert said in out
    assert "you bid 11" in out and "search:64 would choose" in out and "'pass' is not a card" in out
    assert "player_0 bid 11" in kortti("replay", "game.json").out


def test_several_people_are_asked_for_their_bids():
    room = Room(bidding.GAME, bidding.BiddingRules(num_players=2), ["human"] * 2)
    assert room.legal[-1] == 63 and room.automatic_move() is None


@kit.compiled
def begin_deal(table):
    pass


@kit.compiled
def legal_moves(table):
    return table.hands[table.turn]


@kit.compiled
def discard(table, move):
    table.hands[table.turn] &= ~kit.only(move)
    table.turn = 1 - table.turn
    table.deal_over = not table.hands[table.turn]


@kit.compiled
def observe(table, observer, view):
    kit.observe_common(table, observer, view)


@dataclass(frozen=True)
class TwoSeats(kit.Rules):
    seats = (2,)
    hand_size = 1


def test_a_card_played_face_down_is_told_only_to_its_player(capsys):
    parts = SimpleNamespace(
        TABLE=kit.table_with(),
        LAYOUT=kit.layout_with(),
        begin_deal=begin_deal,
        legal_moves=legal_moves,
        play=discard,
        observe=observe,
    )
    game = Game(name="discards", rules=parts, options=TwoSeats, observation=parts)
    room = Room(game, TwoSeats(2), ["human", "random"], seed=0)

    def cards_told(show, *arguments):
        show(*arguments)
        out = capsys.readouterr().out
        return set(map(parse_card, re.findall(CARD, re.sub("Set aside.*", "", out)))), out

    told, out = cards_told(Terminal(room).run)
    record = room.record()
    (own,), (other,) = record.deals[0].hands
    assert told == {own} and "player_1 (a card face down)" in out
    assert cards_told(show_record, record, 1)[0] == {other}
    told, out = cards_told(show_record, record)
    assert told == {own, other} and "face down" not in out
    seen = {viewer: {each.move for each in room.played(viewer)} for viewer in (0, None, ONLOOKER)}
    assert seen == {0: {own, None}, None: {own, other}, ONLOOKER: {None}}
    room.go_back(1, 2)
    assert room.observation()["history"][:2].tolist() == [[1, -1], [-1, -1]]


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_moves_since_the_last_prompt(tmp_path, name):
    (tmp_path / "bot.py").write_text(BOT.format(name))
    line = "play davoserjazz --seed=3 --against=bot.py:stop"
    start = "import io, signal, sys; sys.stdin = io.StringIO('3h')\n"
    start += "signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Also under nohup.\n"
    ran = Fork(start + KORTTI, *line.split(), cwd=tmp_path).wait()
    assert (ran.status, ran.err) == (128 + getattr(signal, name), "")
    assert parse_card("3H") in records.load_record(kept_in(ran.out)).deals[0].moves
