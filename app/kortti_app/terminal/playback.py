"""Showing a recorded game again."""

import json

from kortti.compiling.compiled import Record
from kortti.records import GameRecord
from kortti.records.steps import deals_of
from kortti.render.staging import scene_of
from kortti.render.text import scene_text
from kortti.text.words import counted, signed
from kortti_app.terminal.commentary import Commentary
from kortti_app.terminal.screen import Screen


def show_record(
    record: GameRecord, seat: int | None = None, deal: int | None = None, stepwise: bool = False
) -> None:
    """Each deal's opening table, its moves and its score. `stepwise` waits after every move."""
    screen = Screen()
    names = [f"player_{each}" for each in range(record.rules.num_players)]
    commentary = Commentary(record.game, record.rules, names, screen, seat)

    def show(table: Record, previous: Record | None = None) -> None:
        commentary.flush()
        text = scene_text(scene_of(record.game, record.rules, table, seat, previous))
        screen.show("", *text.splitlines())

    _introduce(record, screen)
    if deal is not None and deal > 1:
        _, earlier = next(deals_of(record, deal - 1))
        commentary.balances = earlier[-1].after["chips"][: len(names)].tolist()
    for opening, steps in deals_of(record, deal):
        show(opening)
        for step in steps:
            if stepwise and not screen.go_on("the next move"):
                return
            commentary.tell(step)
            if not step.ends_deal and (stepwise or step is steps[-1]):
                show(step.after, step.before)
    if not record.finished and deal in (None, len(record.deals)):
        balances = ", ".join(map("{} {}".format, names, map(signed, record.chips)))
        screen.say("", f"The record stops here, before the end of the game. Chips: {balances}.")


def _introduce(record: GameRecord, screen: Screen) -> None:
    moves = counted(sum(len(deal.moves) for deal in record.deals), "move")
    screen.show(f"{record.game.title} for {record.rules.num_players}: {moves}", style="bold")
    if house_rules := record.rules.house_rules():
        settings = (f"{name}={json.dumps(value)}" for name, value in house_rules.items())
        screen.show(f"House rules: {', '.join(settings)}")
    for seat, label in enumerate(record.players or ()):
        screen.show(f"  player_{seat}: {label}")
