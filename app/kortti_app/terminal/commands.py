"""The commands that show or save something, and leave the game as it is."""

from pathlib import Path

from kortti.engine.cards import NUM_CARDS
from kortti.render.text import scene_text
from kortti.support.errors import KorttiError, nearest
from kortti.text.words import card_labels, signed
from kortti_app.room import Room
from kortti_app.terminal.commentary import Commentary
from kortti_app.terminal.keeper import Keeper
from kortti_app.terminal.screen import Screen

COMMANDS = {
    "hint": "hint       what a policy would play",
    "undo": "undo       take back the last move that a person was asked for",
    "redo": "redo       make again what undo took back",
    "played": "played     the cards played so far in this deal",
    "score": "score      the chips by deal",
    "table": "table      show the table again",
    "rules": "rules      the rules of this game",
    "save": "save FILE  keep the record of this game in that file from here on",
    "help": "help       this list",
    "quit": "quit       stop playing",
}
_OTHER_SPELLINGS = {"?": "help", "exit": "quit"}


def command_in(answer: str) -> str:
    word = answer.partition(" ")[0].lower()
    return _OTHER_SPELLINGS.get(word, word)


class Commands:
    def __init__(self, room: Room, screen: Screen, keeper: Keeper) -> None:
        self._room, self._game = room, room.game
        self._screen, self._keeper = screen, keeper

    def obey(self, answer: str, viewer: int) -> None:
        """It shows only what `viewer` may see."""
        room, screen = self._room, self._screen
        match word := command_in(answer):
            case "help":
                actions = self._game.actions
                named = f", another move ({', '.join(actions)})" if actions else ""
                screen.say(f"Type a card (qs, 10h, Q♠ or queen of spades){named} or one of these:")
                screen.show(*(f"  {line}" for line in COMMANDS.values()))
            case "rules":
                screen.say(*room.guide.rules_text(room.rules).split("\n"))
            case "table":
                for line in ("", *scene_text(room.scene(viewer)).splitlines()):
                    (screen.show if len(line) <= screen.width else screen.say)(line)
            case "played":
                self._show_played(viewer)
            case "score":
                self._show_score()
            case "hint":
                screen.say(self._hint())
            case "save":
                screen.show(self._save(answer.partition(" ")[2].strip().strip("'\"")))
            case _:
                meant = nearest(answer, self._game.actions) or nearest(word, COMMANDS)
                meant = "quit" if word == "q" else meant
                advice = f"Did you mean {meant}?" if meant else "Type help for the commands."
                try:
                    self._game.parse_move(answer)
                except KorttiError as error:
                    screen.say(f"{error}. {advice}")

    def _show_played(self, viewer: int) -> None:
        room = self._room
        commentary = Commentary(self._game, room.rules, room.names, self._screen, viewer)
        commentary.tell_all(room.steps())
        moves = (each.move for each in room.played(viewer) if each.move is not None)
        cards = card_labels(sorted(move for move in moves if move < NUM_CARDS))
        self._screen.say(f"Played: {cards}" if cards else "No card has been played in this deal.")

    def _show_score(self) -> None:
        if not (sheet := self._room.score_sheet()):
            self._screen.say("No deal is over yet.")
            return
        rows = [(f"Deal {number}", row.chips) for number, row in enumerate(sheet, 1)]
        self._screen.show(f"{'':9}{''.join(f'{name:>10}' for name in self._room.names)}")
        for title, chips in (*rows, ("Total", sheet[-1].totals)):
            self._screen.show(f"{title:9}{''.join(f'{signed(each):>10}' for each in chips)}")

    def _hint(self) -> str:
        hint = self._room.hint()
        label = self._game.move_label
        best = f"{hint.adviser} would choose {label(next(iter(hint.ratings)))}."
        if not hint.unit or len(hint.ratings) == 1:
            return best
        ratings = ", ".join(f"{label(move)}={rating:z.2f}" for move, rating in hint.ratings.items())
        return f"{best} Ratings ({hint.unit}): {ratings}"

    def _save(self, name: str) -> str:
        if name and Path(name).absolute() != self._keeper.path:
            try:
                self._keeper.start(Path(name))
            except KorttiError as error:
                return f"Not saved: {error}"
        if self._keeper.path is None:
            return "Name a file, as in: save game.json"
        return f"The record is kept in {self._keeper.path}"
