"""A scene as plain text, without terminal escapes."""

import sys
from itertools import islice

from kortti.engine.cards import NUM_RANKS, SUIT_LETTERS, SUIT_SYMBOLS
from kortti.engine.scene import Piles, Rows, Scene, Seat, Stakes, Trick
from kortti.text.words import card_label, card_labels, counted, rank_label, signed

AS_LETTERS = str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS)


def scene_text(scene: Scene) -> str:
    middle = scene.middle
    width = max(len(seat.name) for seat in scene.seats)
    lines = [f"{scene.title}. {middle.goal}".rstrip(), f"  {'':{width}}  Chips  Hand"]
    lines += [_seat_line(seat, width) for seat in scene.seats]
    if scene.set_aside:
        lines.append(f"Set aside: {card_labels(scene.set_aside)}")
    if middle.pot is not None:
        lines.append(f"Pot: {middle.pot}")
    lines += middle.facts
    match middle.cards:
        case Trick() as trick:
            lines += _trick_lines(trick, scene.seats)
        case Rows() as rows:
            lines += _row_lines(rows)
        case Stakes(label, chips, rows):
            stakes = (f"{card_label(card)} {counted(n, 'chip')}" for card, n in chips.items())
            lines += [f"{label}: {', '.join(stakes)}", "Played:", *_row_lines(rows)]
        case Piles(piles):
            for pile in piles:
                backs = [counted(pile.face_down, "card")] * bool(pile.face_down)
                shown = " ".join([*map(card_label, pile.cards), *backs])
                lines.append(f"{pile.label}: {shown or '-'}")
    return "\n".join([*lines, scene.status]) + "\n"


def fit_for_stdout(text: str) -> str:
    """The text, with letters for suits if standard output cannot encode their symbols."""
    try:
        SUIT_SYMBOLS.encode(getattr(sys.stdout, "encoding", None) or "utf-8")
    except UnicodeEncodeError:
        return text.translate(AS_LETTERS)
    return text


def hand_text(seat: Seat) -> str:
    if not seat.cards:
        return counted(seat.cards_held, "card")
    labels = map(card_label, seat.cards)
    return " | ".join(" ".join(islice(labels, n)) for n in seat.groups) or card_labels(seat.cards)


def _seat_line(seat: Seat, width: int) -> str:
    notes = f"  ({', '.join(seat.notes)})" if seat.notes else ""
    marker = ">" if seat.on_turn else " "
    return f"{marker} {seat.name:{width}}  {signed(seat.chips):>5}  {hand_text(seat)}{notes}"


def _trick_lines(trick: Trick, seats: list[Seat]) -> list[str]:
    if not trick.plays:
        return []
    plays = ", ".join(f"{seats[seat].name} {card_label(card)}" for seat, card in trick.plays)
    if trick.complete:
        return [f"Last trick: {plays}; taken by {seats[trick.taker].name}"]
    return [f"Trick: {plays}"]


def _row_lines(rows: Rows) -> list[str]:
    def place(card: int) -> str:
        if rows.played >> card & 1:
            return rank_label(card)
        return "." if rows.pack >> card & 1 else ""

    return [
        f"  {symbol}{''.join(f'{place(NUM_RANKS * suit + rank):>3}' for rank in rows.ranks)}"
        for suit, symbol in enumerate(SUIT_SYMBOLS)
    ]
