"""A room in the terminal, for one person or for several who take turns at the keyboard."""

from contextlib import suppress
from typing import Any

from kortti.engine.cards import NUM_CARDS
from kortti.records import Step
from kortti.render.text import hand_text
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti.text.typed import Told
from kortti.text.words import card_labels
from kortti_app.room import ONLOOKER, Position, Room
from kortti_app.terminal.commands import COMMANDS, Commands, command_in
from kortti_app.terminal.commentary import Commentary, move_in_words
from kortti_app.terminal.keeper import Keeper
from kortti_app.terminal.screen import Screen


class _Left(Exception):
    pass


class Terminal:
    def __init__(self, room: Room) -> None:
        self._room, self._game, self._screen = room, room.game, Screen()
        self._is_shared = len(room.people) > 1
        self._viewer = ONLOOKER if self._is_shared else room.people[0]
        """The seat whose secrets may be on the screen."""
        self._ahead: list[Any] = []
        """A seat, a position, and the moves that were typed for it in advance."""
        self._last_look: dict[int, Position] = {}
        self._commentary = Commentary(room.game, room.rules, room.names, self._screen, self._viewer)
        self.keeper = Keeper(self._screen, room.record)
        self._commands = Commands(room, self._screen, self.keeper)

    def run(self) -> None:
        """Play until the game ends or the people leave."""
        self._introduce()
        try:
            while not self._room.finished:
                self._play_deal()
        except _Left:
            self._conceal()
            self._screen.show("You left the game.")
        finally:
            self._conceal()

    def _introduce(self) -> None:
        room, title = self._room, f"{self._game.title} for {self._room.rules.num_players}"
        others = [f"player_{seat}: {policy.name}" for seat, policy in room.policies.items()]
        if self._is_shared:  # The seed would give every hand away.
            people = ", ".join(room.names[seat] for seat in room.people)
            opening = f"{title}. People at this keyboard: {people}."
            remark = " This screen cannot be cleared, so hands stay in view."
            remark *= not self._screen.can_clear
        else:
            opening = f"{title}, seed {room.seed}. You are player_{self._viewer}."
            remark = " When you have no choice, your move is made for you."
            remark *= not room.ask_always
        self._screen.say(
            f"{opening} {', '.join(others)}." if others else opening,
            f"Type a card such as qs or 10h, or help.{remark}",
        )

    def _play_deal(self) -> None:
        """From wherever the room is, until the deal ends or an undo leads out of it."""
        room, deal = self._room, self._room.position.deal
        self._open_deal()
        while not room.finished and room.position.deal == deal:
            move = room.automatic_move()
            if not (step := self._ask() if move is None else room.play(move)):
                continue
            if step.ends_deal and self._conceal():
                self._recap(room.steps(deal)[:-1], deal, room.people)
            self._commentary.tell(step)
        # Or the score would scroll away unread. Among several people a hand-over comes next.
        if room.position.deal > deal and self._screen.interactive and not self._is_shared:
            self._wait("Enter for the next deal, or undo or quit: ")

    def _open_deal(self) -> None:
        room, scene = self._room, self._room.scene(self._viewer)
        heading = f"{scene.title}. {scene.middle.goal}".rstrip()
        self._screen.show("", f"== {heading} ==", style="bold")
        if not self._is_shared:
            self._screen.show(f"Your hand: {hand_text(scene.seats[self._viewer])}")
        self._commentary.balances = (
            sheet[-1].totals if (sheet := room.score_sheet()) else [0] * len(room.names)
        )
        self._commentary.tell_all(room.steps())

    def _conceal(self) -> bool:
        """Take a person's secrets off a shared screen, and say whether that emptied it."""
        if not self._is_shared or self._viewer == ONLOOKER:
            return False
        self._commentary.flush()
        self._viewer = ONLOOKER
        self._screen.clear()
        return self._screen.can_clear

    def _recap(self, steps: list[Step], deal: int, seats: list[int]) -> None:
        """Tell again the moves of a deal since any of these seats last had the screen."""
        since = min(self._last_look.get(seat, Position(0, 1)) for seat in seats)
        for step in steps[since.move - 1 if since.deal == deal else 0 :]:
            self._commentary.tell(step)

    def _ask(self) -> Step | None:
        """The move of the person on turn, or None after an undo or a redo."""
        room, seat = self._room, self._room.turn
        assert seat is not None
        if seat != self._viewer:
            if self._conceal():
                self._recap(room.steps(), room.position.deal, [seat])
            self._screen.drop_typed_ahead()  # One Enter too many would show the wrong hand.
            prompt = f"Over to {room.names[seat]}. Press Enter when nobody else can see: "
            if not self._wait(prompt):
                return None
            self._viewer = seat
        self._last_look[seat] = room.position
        self._catch_up()
        if self._ahead[:2] == [seat, room.position] and self._ahead[2] in room.legal:
            return self._play(seat, *self._ahead[2:])
        self._commands.obey("table", seat)
        while True:
            answer = self._read(f"Your move ({self._offer()}): ")
            moves = self._moves_in(answer)
            if not moves or (moves[0] not in room.legal and answer.lower() in COMMANDS):
                if answer and not self._obey(answer):
                    return None
                continue
            try:
                return self._play(seat, *moves)
            except IllegalMoveError as error:
                self._screen.say(str(error))

    def _play(self, seat: int, move: int, *more: int) -> Step:
        step = self._room.play(move)
        self._ahead = [seat, self._room.position, *more] if more and not step.ends_deal else []
        return step

    def _moves_in(self, answer: str) -> list[int]:
        """Several only in a game in which a seat may move again, as when it passes cards."""
        with suppress(KorttiError):
            told = [*self._game.typed_moves(answer)]
            is_plain = all(each == Told(each.move) for each in told)
            if is_plain and (len(told) == 1 or self._game.has_events):
                return [each.move for each in told]
        return []

    def _wait(self, prompt: str) -> bool:
        """Until Enter, or else False once a move is taken back."""
        self._catch_up()
        while answer := self._read(prompt):
            if command_in(answer) == "hint" or self._moves_in(answer):
                self._screen.say("Press Enter first.")
            elif not self._obey("quit" if answer.lower() == "q" else answer):
                return False
        return True

    def _catch_up(self) -> None:
        self._commentary.flush()
        self.keeper.update()  # Before waiting, so that not even a power cut loses a move.

    def _read(self, prompt: str) -> str:
        if (answer := self._screen.ask(prompt)) is None:
            raise _Left
        return answer

    def _offer(self) -> str:
        legal = self._room.legal
        hand = self._room.scene(self._viewer).seats[self._viewer].cards
        cards = [move for move in legal if move < NUM_CARDS]
        offer = "any card" if len(cards) > 1 and cards == sorted(hand or ()) else card_labels(cards)
        return ", ".join(filter(None, [offer, *map(self._game.move_label, legal[len(cards) :])]))

    def _obey(self, answer: str) -> bool:
        """Carry out a command, and say whether the position is still the same."""
        if command_in(answer) == "quit":
            raise _Left
        if command_in(answer) == "undo":
            return not self._undo()
        if command_in(answer) == "redo":
            return not self._redo()
        self._commands.obey(answer, self._viewer)
        return True

    def _undo(self) -> bool:
        room = self._room
        if not (turn := room.last_turn()):
            self._screen.say("There is no move to take back.")
            return False
        (deal, number), seat, _ = turn
        if seat != self._viewer:
            self._conceal()
        move = move_in_words(self._game, room.played(self._viewer, deal)[number - 1].move)
        room.undo()
        self._ahead = []
        self._last_look = {n: min(look, room.position) for n, look in self._last_look.items()}
        self._screen.say(f"Taken back: {room.names[seat]} {move}.")
        return True

    def _redo(self) -> bool:
        if not self._room.can_redo:
            self._screen.say("There is no move to make again.")
            return False
        self._conceal()
        self._commentary.tell_all(self._room.redo())
        return True
