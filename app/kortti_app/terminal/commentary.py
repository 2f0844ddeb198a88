"""Telling the moves of a game as they are made, and the score after each deal."""

from collections.abc import Sequence

from kortti.compiling.compiled import Record
from kortti.engine.game import Game
from kortti.engine.options import Rules, deal_in_words
from kortti.records import Step
from kortti.render.guide import Guide
from kortti.text.words import counted, signed
from kortti_app.room.telling import move_seen
from kortti_app.terminal.screen import Screen


def move_in_words(game: Game, move: int | None) -> str:
    return (
        ("(a hidden move)" if game.has_events and game.actions else "(a card face down)")
        if move is None
        else game.move_label(move)
    )


class Commentary:
    """It says only what the seat `viewer` sees, or everything if that is None."""

    def __init__(
        self, game: Game, rules: Rules, names: Sequence[str], screen: Screen, viewer: int | None
    ) -> None:
        self._game, self._guide, self._viewer = game, Guide(game), viewer
        self._rules, self._names, self._screen = rules, names, screen
        self._untold: list[str] = []
        self._last_seat: int | None = None
        self.balances = [0] * len(names)
        """At the end of the last deal, before the next ante."""

    def tell(self, step: Step) -> None:
        label = move_in_words(self._game, move_seen(step, self._viewer))
        if self._untold and step.seat == self._last_seat:
            self._untold[-1] += f" {label}"
        else:
            self._untold.append(f"{self._names[step.seat]} {label}")
        self._last_seat = step.seat
        events = self._guide.told(step, self._names, self._viewer)
        if events or step.ends_deal:
            self.flush()
        for event in events:
            self._screen.say(f"    {event}")
        if step.ends_deal:
            self._score(step.closing)

    def tell_all(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self.tell(step)
        self.flush()

    def flush(self) -> None:
        """Moves are gathered into lines, so that a trick or a run reads as one."""
        lines: list[str] = []
        for phrase in self._untold:
            if lines and len(lines[-1]) + len(phrase) + 2 <= self._screen.width:
                lines[-1] += f", {phrase}"
            else:
                lines.append(f"  {phrase}")
        self._untold.clear()
        for line in lines:
            self._screen.show(line)

    def _score(self, table: Record) -> None:
        names, screen = self._names, self._screen
        chips = table["chips"][: len(names)].tolist()
        width = max(map(len, names))
        heading = f"Score after {deal_in_words(self._rules, table['deal'])}"
        screen.show("", heading, style="bold")
        screen.show(f"  {'':{width}}   Deal  Total")
        for name, total, earlier in zip(names, chips, self.balances, strict=True):
            screen.show(f"  {name:{width}}  {signed(total - earlier):>5}  {signed(total):>5}")
        self.balances = chips
        if not table["_in_play"]:
            best = [name for name, total in zip(names, chips, strict=True) if total == max(chips)]
            is_team = sum(1 << names.index(name) for name in best) in table["_team"].tolist()
            outcome = f"{' and '.join(best)} {'won' if len(best) == 1 or is_team else 'tied'}"
            screen.say("", f"The game is over: {outcome} with {counted(max(chips), 'chip')}.")
