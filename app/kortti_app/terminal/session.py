"""A person in one seat, against policies in the others."""

import dataclasses
import reprlib
from collections.abc import Mapping
from pathlib import Path

from kortti.adapters.aec import CardGameEnv
from kortti.core.cards import members
from kortti.core.compiled import Record
from kortti.core.errors import KorttiError, nearest
from kortti.core.game import Game
from kortti.core.options import Rules
from kortti.core.words import card_label, card_labels
from kortti.policies.base import Policy
from kortti.records import GameRecord, Step, record_of
from kortti.render import render_table
from kortti.render.guide import Guide
from kortti.render.staging import scene_of
from kortti_app.terminal.commentary import Commentary
from kortti_app.terminal.keeper import Keeper
from kortti_app.terminal.screen import Screen
from kortti_app.terminal.typed import typed_move

HELP = """\
Type a card, such as qs, 10h, Q♠ or queen of spades, or one of these:
  pass       pass, in a game of sevens
  hint       what a policy would play
  table      show the table again
  rules      the rules of this game
  save FILE  keep the record of this game in a file, from now on too
  help       this list
  quit       stop playing"""

_COMMANDS = ("pass", "hint", "table", "rules", "save", "help", "quit")
_OTHER_SPELLINGS = {"?": "help", "exit": "quit"}


class Session:
    def __init__(
        self,
        game: Game,
        rules: Rules,
        seat: int,
        opponents: Mapping[int, Policy],
        adviser: Policy,
        seed: int,
        ask_always: bool = False,
    ) -> None:
        self._env = CardGameEnv(game, **dataclasses.asdict(rules))
        self._env.reset(seed)
        self._seat, self._opponents, self._adviser = seat, opponents, adviser
        self._seed, self._ask_always = seed, ask_always
        seats = range(rules.num_players)
        self._names = ["you" if each == seat else f"player_{each}" for each in seats]
        self._labels = ["person" if each == seat else opponents[each].name for each in seats]
        self._screen, self._guide = Screen(), Guide(game)
        self._commentary = Commentary(game, self._names, self._screen)
        self._keeper = Keeper(self._screen)

    def keep_record(self, path: Path, overwrite: bool = False) -> None:
        self._keeper.start(self._record(), path, overwrite)

    def run(self) -> None:
        """Play until the game ends or the person leaves. The record is saved in any case."""
        try:
            self._welcome()
            while self._table["legal"]:
                if not self._play_deal():
                    self._screen.show("You left the game.")
                    break
        finally:
            if self._keeper.path:
                self._keeper.finish(self._record())

    @property
    def _table(self) -> Record:
        return self._env.tables.array[0]

    def _record(self) -> GameRecord:
        return record_of(self._env, self._labels)

    def _welcome(self) -> None:
        env = self._env
        others = ", ".join(f"player_{seat}: {each.name}" for seat, each in self._opponents.items())
        self._screen.say(
            f"{env.game.title} for {env.rules.num_players}, seed {self._seed}. "
            f"You are player_{self._seat}. {others}.\nType a card such as qs or 10h, or help."
            + ("" if self._ask_always else " When you have no choice, your move is made for you.")
        )

    def _play_deal(self) -> bool:
        """Play one deal, and say whether the person stays."""
        env, screen = self._env, self._screen
        scene = scene_of(env.game, env.rules, self._table, self._seat)
        screen.show()
        screen.show(f"== {scene.title}. {scene.middle.goal} ==", "bold")
        screen.show(f"Your hand: {card_labels(scene.seats[self._seat].cards or [])}")
        while (move := self._next_move()) is not None:
            before = self._table.copy()
            env.step(move)
            step = Step.between(env.game, before, move, self._table.copy())
            self._commentary.tell(step)
            if step.ends_deal:
                break
        else:
            return False
        if not screen.interactive or not self._table["legal"]:
            return True
        self._save_before_waiting()
        return screen.go_on("the next deal")  # Or the score would scroll away unread.

    def _save_before_waiting(self) -> None:
        """So that not even a closed window loses a move."""
        if self._keeper.path:
            self._keeper.update(self._record())

    def _next_move(self) -> int | None:
        turn, legal = int(self._table["turn"]), members(self._table["legal"])
        if turn != self._seat:
            return self._opponents[turn](self._env.observe(self._env.agent_selection))
        if len(legal) == 1 and not self._ask_always:
            return legal[0]
        self._commentary.flush()
        self._save_before_waiting()
        self._show_table()
        return self._ask(legal)

    def _show_table(self) -> None:
        game, rules, names = self._env.game, self._env.rules, self._names
        self._screen.show()
        self._screen.show(render_table(game, rules, self._table, "ansi", self._seat, names=names))

    def _ask(self, legal: list[int]) -> int | None:
        anything = len(legal) > 1 and legal == members(self._table["hands"][self._seat])
        prompt = f"Your move ({'any card' if anything else card_labels(legal)}): "
        while (answer := self._screen.ask(prompt)) is not None:
            move = typed_move(answer)
            if move in legal:
                return move
            if move is not None:
                self._screen.say(self._guide.why_not(self._table, move))
            elif answer and not self._obey(answer):
                break
        return None

    def _obey(self, answer: str) -> bool:
        """Carry out a command, and say whether the game goes on."""
        word, _, argument = answer.partition(" ")
        match _OTHER_SPELLINGS.get(word.lower(), word.lower()):
            case "quit":
                return False
            case "help":
                self._screen.show(HELP)
            case "rules":
                self._screen.say(self._guide.rules_text(self._env.rules))
            case "table":
                self._show_table()
            case "hint":
                self._screen.say(self._hint())
            case "save":
                self._screen.show(self._save(argument.strip().strip("'\"")))
            case _:
                meant = "quit" if word.lower() == "q" else nearest(word, _COMMANDS)
                advice = f"Did you mean {meant}?" if meant else "Type help for the commands."
                self._screen.say(
                    f"{reprlib.repr(answer)} is not a card (like qs or 10h) or a command. {advice}"
                )
        return True

    def _hint(self) -> str:
        adviser = self._adviser
        adviser.reseed(self._seed + len(self._env.actions))  # Asking twice gives one answer.
        ranked = adviser.ranked_moves(self._env.observe(self._env.agent_selection))
        best = f"{adviser.name} would choose {card_label(ranked[0][0])}."
        if adviser.rating_unit == Policy.rating_unit or len(ranked) == 1:
            return best
        ratings = ", ".join(f"{card_label(move)}={rating:.2f}" for move, rating in ranked)
        return f"{best} Ratings ({adviser.rating_unit}): {ratings}"

    def _save(self, name: str) -> str:
        if name and Path(name).absolute() != self._keeper.path:
            try:
                self.keep_record(Path(name))
            except KorttiError as error:
                return f"Not saved: {error}"
        if self._keeper.path is None:
            return "Name a file, as in: save game.json"
        return f"The record is kept in {self._keeper.path}"
