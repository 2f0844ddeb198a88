"""Why a move cannot have been made, from what seat 0 knows and nothing that was made up."""

import numpy as np

from kortti.compiling.compiled import Record
from kortti.engine.cards import NUM_CARDS
from kortti.engine.log import UNSEEN
from kortti.render.guide import Guide
from kortti.text.typed import Told
from kortti.text.words import card_label, card_labels
from kortti_app.analysis.events import EventReading
from kortti_app.analysis.reading import Reading, has_false_leads

_MOST_LISTED = 13


def seat_name(seat: int) -> str:
    return f"seat {seat}" if seat else "you"


def either(seats: list[int]) -> str:
    return " or ".join(map(seat_name, seats))


def objection(reading: Reading | EventReading, told: Told) -> str:
    seat, move, game = told.seat, told.move, reading.opening.game
    players = reading.opening.rules.num_players
    if seat is not None and seat >= players:
        return f"The seats are 0 (you) to {players - 1}."
    if told.is_marked and not has_false_leads(reading.opening):
        return f"The ! marks a false lead, and {game.title} has none: leave it out."
    if isinstance(reading, EventReading):
        return _objection_to_event(reading)
    if move < NUM_CARDS:
        if fault := _fault_of_card(reading, seat, move):
            return fault
        if reading.shown[0] >> move & 1:
            seat = 0
    turns = {each: moves for each in range(players) if (moves := reading.moves_of(each))}
    if not turns:
        return "The deal is over by then."
    if told.is_marked and any(move in turns[each] for each in turns if seat in (None, each)):
        return "The ! marks a false lead, and under these rules it cannot have been one."
    if seat is not None and seat not in turns:
        held = f"{card_label(move)} is in your hand, but it" if told.seat is None else "It"
        if list(turns) == [0]:
            return f"It is your turn, and you can play {_listed(reading, turns[0])}."
        whose = f"seat {seat}'s" if seat else "your"
        return f"{held} is not {whose} turn: {either(list(turns))} must play next."
    if seat is None:
        if len(turns) > 1:
            return f"None of those who may be next, {either(list(turns))}, can play it there."
        (seat,) = turns
    table = _table_at_turn(reading, seat, turns[seat][0])
    if seat == 0:
        return f"It is your turn. {Guide(game).why_not(table, move)}"
    if move < NUM_CARDS and not reading.open_to[-1, seat] >> move & 1:
        number = int(np.argmin(reading.open_to[:, seat] >> move & 1))
        who, made, _ = reading.steps[number - 1].tolist()
        return (
            f"Seat {seat} does not hold {card_label(move)}: "
            f"move {number} ({game.move_label(made)} by {seat_name(who)}) showed that it lacks it."
        )
    table["legal"] = np.bitwise_or.reduce(np.int64(1) << np.array(turns[seat]))
    rule = Guide(game).rule_against(table, move)
    open_moves = f"only {_listed(reading, turns[seat])}"
    verdict = open_moves if len(turns[seat]) <= _MOST_LISTED else "only other moves"
    return f"{rule} However the unseen cards lie, seat {seat} can play {verdict}.".lstrip()


def _objection_to_event(reading: EventReading) -> str:
    if reading.awaited:
        return f"Next comes {reading.awaited}, and it cannot have been that."
    seats = range(reading.opening.rules.num_players)
    turns = [(seat, moves) for seat in seats if (moves := reading.moves_of(seat))]
    if len(turns) != 1:
        return f"Next is {either([seat for seat, _ in turns])}." if turns else "The deal is over."
    seat, moves = turns[0]
    if moves == [UNSEEN]:
        return f"Seat {seat} makes a move that you do not see: write ? for it."
    return (
        f"However the unseen cards lie, {seat_name(seat)} can play only {_listed(reading, moves)}."
    )


def _fault_of_card(reading: Reading, seat: int | None, card: int) -> str | None:
    rules, label = reading.opening.rules, card_label(card)
    if not rules.pack >> card & 1:
        return f"{label} is not in the pack for {rules.num_players} players."
    if len(earlier := np.flatnonzero(reading.steps[:, 1] == card)):
        return f"{label} was played already, as move {earlier[0] + 1}."
    is_mine = bool(reading.shown[0] >> card & 1)
    if seat is not None and is_mine != (seat == 0):
        return f"{label} is in your hand." if is_mine else f"You do not hold {label}."
    return None


def _table_at_turn(reading: Reading, seat: int, possible: int) -> Record:
    further = reading.then(seat, possible)
    assert further
    return reading.opening.replay(further.deals[:1], reading.steps).tables[0]


def _listed(reading: Reading | EventReading, moves: list[int]) -> str:
    cards = card_labels(move for move in moves if 0 <= move < NUM_CARDS)
    others = [reading.opening.game.move_label(move) for move in moves if move >= NUM_CARDS]
    return " or ".join(filter(None, [cards, *others, "?" * (UNSEEN in moves)]))
