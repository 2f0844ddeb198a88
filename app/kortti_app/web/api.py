"""What the page can ask for. Each method takes a checked form, and answers with JSON."""

import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kortti.engine.registry import all_games
from kortti.records import record_to_json
from kortti.records.steps import checked_deal
from kortti.render.guide import Guide
from kortti.render.staging import checked_seat
from kortti.support.errors import IllegalMoveError, KorttiError
from kortti_app.session import HUMAN, usual_opponent
from kortti_app.web import forms, limits, real_hands, watching
from kortti_app.web.lobby import Lobby, OpenGame
from kortti_app.web.playing import table_json
from kortti_app.web.reviews import Reviews
from kortti_app.web.roster import Roster
from kortti_app.web.scenes import Json
from kortti_app.web.setting import house_rule_fields
from kortti_app.web.shelf import Shelf, checked_record


class Api:
    """`games` is the folder of saved games, and `runs` are those to look for checkpoints in."""

    def __init__(self, games: Path, runs: Sequence[Path] = (), network: Any = None) -> None:
        self._shelf, self._roster = Shelf(games), Roster(runs, network)
        self._lobby = Lobby(self._shelf, self._roster)
        self._reviews, self._thinkers = Reviews(), limits.Thinkers()
        self._games = sorted(all_games(), key=lambda game: usual_opponent(game) != "pretrained")

    def catalogue(self) -> list[Json]:
        roster = self._roster
        return [
            {
                "id": game.id,
                "title": game.title,
                "seats": list(game.options.seats),
                "usual_seats": game.options.from_options({}).num_players,
                "opponents": [[player.id, player.about] for player in roster.built_in(game)],
                "checkpoints": [player.id for player in roster.checkpoints(game)],
                "usual_opponent": usual_opponent(game),
            }
            for game in self._games
        ]

    def setting(self, form: forms.Setting) -> Json:
        game, rules = form.game_and_rules()
        return {
            "rules": Guide(game).rules_text(rules),
            "fields": house_rule_fields(game, rules.num_players),
            "real_hand": real_hands.questions_json(game, rules),
        }

    def saved_games(self) -> list[Json]:
        return self._shelf.summaries()

    def start(self, form: forms.NewGame) -> Json:
        return {"id": self._lobby.start(*form.game_and_rules(), form.seats)}

    def upload(self, data: bytes) -> Json:
        return {"id": self._shelf.add(checked_record(data))}

    def delete(self, name: str, _form: forms.Form) -> Json:
        self._lobby.remove(name)
        return {}

    def look(self, name: str, form: forms.Look) -> Json:
        with self._lobby.opened(name) as game:
            return table_json(game, form.seat)

    def move(self, name: str, form: forms.Move) -> Json:
        with self._lobby.opened(name) as game:
            game.expect(form.version)
            # The reason against an illegal move tells of the hand of the seat on turn.
            if not game.session.legal or game.session.turn != form.seat:
                raise IllegalMoveError("It is not your turn.")
            return self._play(game, form.move, form)

    def advance(self, name: str, form: forms.Advance) -> Json:
        """A move that no person is asked for. The page sets the pace."""
        with self._lobby.opened(name) as game:
            game.expect(form.version)
            return self._play(game, self._due(game), form)

    def _due(self, game: OpenGame) -> int | None:
        with self._thinkers.one():
            return game.session.automatic_move()

    def _play(self, game: OpenGame, move: int | None, form: forms.Advance) -> Json:
        step, until = None, time.monotonic() + limits.HURRY_SECONDS * form.hurry
        while move is not None:
            step = game.session.play(move)
            game.save()
            move = None if step.ends_deal or time.monotonic() >= until else self._due(game)
        return table_json(game, form.seat, step)

    def undo(self, name: str, form: forms.Change) -> Json:
        with self._lobby.opened(name) as game:
            game.expect(form.version)
            game.session.undo()
            game.save()
            return table_json(game)

    def hint(self, name: str, form: forms.Change) -> Json:
        with self._lobby.opened(name) as game, self._thinkers.one():
            game.expect(form.version)
            hint = game.session.hint() if game.session.turn == form.seat else None
        if hint is None:
            raise KorttiError("there is no hint to give here")
        return hint._asdict() | {"ratings": list(hint.ratings.items())}

    def record(self, name: str) -> str:
        with self._lobby.opened(name) as game:
            return record_to_json(game.visible_record())

    def position(self, name: str, form: forms.Moment) -> Json:
        with self._lobby.opened(name) as game:
            return watching.position_json(game, form)

    def opinion(self, name: str, form: forms.Opinion) -> Json:
        with self._lobby.opened(name) as game, self._thinkers.one():
            return watching.opinion_json(game, form)

    def review(self, name: str, form: forms.ReviewOf) -> Json:
        with self._lobby.opened(name) as game:
            record = game.visible_record()
        checked_seat(form.seat, record.rules)
        return self._reviews.ask(record, form.seat, form.effort)

    def retry(self, name: str, form: forms.Retry) -> Json:
        with self._lobby.opened(name) as game:
            record, players = game.visible_record(), game.players.copy()
        checked_seat(form.seat, record.rules)
        checked_deal(record, form.deal)
        if players.count(HUMAN) == 1:  # Someone who plays alone changes places.
            players[players.index(HUMAN)] = players[form.seat]
        players[form.seat] = HUMAN
        record = dataclasses.replace(record, seed=None)
        return {"id": self._lobby.branch(record, players, (form.deal, form.move))}

    def story(self, form: forms.RealHand) -> Json:
        with self._thinkers.one():
            return real_hands.story_json(form)

    def advice(self, form: forms.RealHand) -> Json:
        with self._thinkers.one():
            return real_hands.advice_json(form)
