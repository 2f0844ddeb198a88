"""A session in the terminal."""

import reprlib
from pathlib import Path

from kortti.core.cards import NUM_CARDS
from kortti.core.errors import IllegalMoveError, KorttiError, nearest
from kortti.core.words import card_labels
from kortti.records import Step
from kortti.render.text import scene_text
from kortti_app.session import Session
from kortti_app.terminal.commentary import Commentary
from kortti_app.terminal.keeper import Keeper
from kortti_app.terminal.screen import Screen
from kortti_app.terminal.typed import typed_move

_COMMANDS = {
    "hint": "hint       what a policy would play",
    "table": "table      show the table again",
    "rules": "rules      the rules of this game",
    "save": "save FILE  keep the record of this game in a file, from now on too",
    "help": "help       this list",
    "quit": "quit       stop playing",
}
_OTHER_SPELLINGS = {"?": "help", "exit": "quit"}


class Terminal:
    def __init__(self, session: Session) -> None:
        self._session, self._game, self._screen = session, session.game, Screen()
        self._commentary = Commentary(session.game, session.names, self._screen, session.people[0])
        self.keeper = Keeper(self._screen, session.record)

    def run(self) -> None:
        """Play until the game ends or the person leaves."""
        session = self._session
        others = ", ".join(f"player_{n}: {each.name}" for n, each in session.policies.items())
        self._screen.say(
            f"{self._game.title} for {session.rules.num_players}, seed {session.seed}. "
            f"You are player_{session.people[0]}. {others}.",
            "Type a card such as qs or 10h, or help."
            + " When you have no choice, your move is made for you." * (not session.ask_always),
        )
        while not session.finished:
            if not self._play_deal():
                self._screen.show("You left the game.")
                break

    def _play_deal(self) -> bool:
        """Play one deal, and say whether the person stays."""
        session, screen, scene = (
            self._session,
            self._screen,
            self._session.scene(self._session.people[0]),
        )
        heading = f"{scene.title}. {scene.middle.goal}".rstrip()
        screen.show("", f"== {heading} ==", style="bold")
        screen.show(f"Your hand: {card_labels(scene.seats[session.people[0]].cards or [])}")
        while step := self._ask() if (m := session.automatic_move()) is None else session.play(m):
            self._commentary.tell(step)
            if step.ends_deal:
                break
        else:
            return False
        if not screen.interactive or session.finished:
            return True
        self.keeper.update()
        return screen.go_on("the next deal")  # Or the score would scroll away unread.

    def _show_table(self) -> None:
        self._screen.show(
            "", *scene_text(self._session.scene(self._session.people[0])).splitlines()
        )

    def _ask(self) -> Step | None:
        """The person's move, or None if they leave."""
        self._commentary.flush()
        self.keeper.update()  # Before waiting, so that not even a power cut loses a move.
        self._show_table()
        while (answer := self._screen.ask(f"Your move ({self._offer()}): ")) is not None:
            move = typed_move(self._game, answer)
            if move is None or (move not in self._session.legal and answer.lower() in _COMMANDS):
                if answer and not self._obey(answer):
                    break
                continue
            try:
                return self._session.play(move)
            except IllegalMoveError as error:
                self._screen.say(str(error))
        return None

    def _offer(self) -> str:
        legal, hand = (
            self._session.legal,
            self._session.scene(self._session.people[0]).seats[self._session.people[0]].cards,
        )
        cards = [move for move in legal if move < NUM_CARDS]
        offer = "any card" if len(cards) > 1 and cards == hand else card_labels(cards)
        return ", ".join(filter(None, [offer, *map(self._game.move_label, legal[len(cards) :])]))

    def _obey(self, answer: str) -> bool:
        """Carry out a command, and say whether the game goes on."""
        (word, _, argument), screen = answer.partition(" "), self._screen
        match _OTHER_SPELLINGS.get(word.lower(), word.lower()):
            case "quit":
                return False
            case "help":
                named = f", another move ({', '.join(self._game.actions)})" * bool(
                    self._game.actions
                )
                screen.say(f"Type a card (qs, 10h, Q♠ or queen of spades){named} or one of these:")
                screen.show(*(f"  {line}" for line in _COMMANDS.values()))
            case "rules":
                screen.say(*self._session.guide.rules_text(self._session.rules).split("\n"))
            case "table":
                self._show_table()
            case "hint":
                screen.say(self._hint())
            case "save":
                screen.show(self._save(argument.strip().strip("'\"")))
            case _:
                meant = nearest(answer, self._game.actions) or nearest(word, _COMMANDS)
                meant = "quit" if word.lower() == "q" else meant
                advice = f"Did you mean {meant}?" if meant else "Type help for the commands."
                screen.say(
                    f"{reprlib.repr(answer)} is not a card (like qs or 10h) or a command. {advice}"
                )
        return True

    def _hint(self) -> str:
        if not (hint := self._session.hint()):
            return f"{self._game.title} comes with no policy for hints: name one with --hint."
        label = self._game.move_label
        best = f"{hint.adviser} would choose {label(next(iter(hint.ratings)))}."
        if not hint.unit or len(hint.ratings) == 1:
            return best
        ratings = ", ".join(f"{label(move)}={rating:z.2f}" for move, rating in hint.ratings.items())
        return f"{best} Ratings ({hint.unit}): {ratings}"

    def _save(self, name: str) -> str:
        if name and Path(name).absolute() != self.keeper.path:
            try:
                self.keeper.start(Path(name))
            except KorttiError as error:
                return f"Not saved: {error}"
        if self.keeper.path is None:
            return "Name a file, as in: save game.json"
        return f"The record is kept in {self.keeper.path}"
