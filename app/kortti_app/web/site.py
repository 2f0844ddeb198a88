"""All that the server offers: each route, who may use it, and what answers it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kortti.engine.registry import all_games
from kortti.records import record_from_json
from kortti.render.guide import Guide
from kortti_app.room import usual_opponent
from kortti_app.saving import new_name
from kortti_app.web import forms, limits, real_hands
from kortti_app.web.links import Links
from kortti_app.web.playing import Playing
from kortti_app.web.roster import Roster
from kortti_app.web.scenes import Json
from kortti_app.web.setting import house_rule_fields
from kortti_app.web.shelf import Shelf
from kortti_app.web.tables import Tables
from kortti_app.web.watching import Watching


class Offer(NamedTuple):
    """Under `games/{name}`, `answer` is first given the visitor and that name."""

    method: str
    path: str
    answer: Callable[..., Any]
    form: type[forms.Form] | type[bytes] | None = None


class Site:
    """`games` is the folder of saved games, and `runs` are those to look for checkpoints in."""

    def __init__(
        self,
        games: Path,
        base: str,
        runs: Sequence[Path] = (),
        network: Any = None,
        new_links: bool = False,
    ) -> None:
        self.shelf, self._roster = shelf, roster = Shelf(games), Roster(runs, network)
        self.links = Links(shelf, base, new_links)
        self._thinkers = limits.Thinkers()
        self.tables = tables = Tables(shelf, roster, self.links)
        playing = Playing(tables, shelf, roster, self.links, self._thinkers)
        watching, game = Watching(shelf, roster, tables, self._thinkers), "games/{name}"
        self.for_friends = [
            Offer("GET", game, tables.look),
            Offer("GET", f"{game}/events", tables.events),
            Offer("POST", f"{game}/move", playing.move, forms.Move),
            Offer("POST", f"{game}/next", playing.next_deal, forms.Form),
            Offer("POST", f"{game}/undo", playing.take_back, forms.TakeBack),
            Offer("POST", f"{game}/answer", playing.answer, forms.Answer),
            Offer("POST", f"{game}/hint", playing.hint, forms.Change),
            Offer("POST", f"{game}/name", playing.rename, forms.Name),
            Offer("POST", f"{game}/stand-in", playing.stand_in, forms.StandIn),
            Offer("GET", f"{game}/about", watching.about),
            Offer("POST", f"{game}/position", watching.position, forms.Moment),
            Offer("POST", f"{game}/review", watching.review, forms.ReviewOf),
        ]
        self.for_the_host = [
            Offer("GET", "catalogue", self._catalogue),
            Offer("POST", "setting", self._setting, forms.Setting),
            Offer("GET", "games", lambda page: shelf.summaries(page.skip, page.count), forms.Page),
            Offer("POST", "games", tables.start, forms.NewGame),
            Offer("POST", "uploads", self._upload, bytes),
            Offer("POST", f"{game}/show", playing.show, forms.Change),
            Offer("POST", f"{game}/customs", playing.agree_on, forms.Customs),
            Offer("POST", f"{game}/again", playing.again, forms.Change),
            Offer("GET", f"{game}/links", playing.links),
            Offer("GET", f"{game}/qr", playing.qr_code, forms.OfSeat),
            Offer("POST", f"{game}/withdraw", playing.withdraw, forms.OfSeat),
            Offer("POST", f"{game}/delete", tables.delete, forms.Form),
            Offer("GET", f"{game}/record", watching.download, forms.Download),
            Offer("GET", f"{game}/scores", watching.scores),
            Offer("POST", f"{game}/opinion", watching.opinion, forms.Opinion),
            Offer("POST", f"{game}/retry", watching.retry, forms.Retry),
            Offer("POST", "questions", real_hands.questions_json, forms.Setting),
            Offer("POST", "hand", real_hands.typed_hand, forms.Typed),
            Offer("POST", "story", self._story, forms.RealHand),
            Offer("POST", "advice", self._advice, forms.RealHand),
        ]

    def _catalogue(self) -> list[Json]:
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
            for game in sorted(all_games(), key=lambda game: usual_opponent(game) != "pretrained")
        ]

    def _setting(self, form: forms.Setting) -> Json:
        game, rules = form.game_and_rules()
        return {
            "rules": Guide(game).rules_text(rules),
            "fields": house_rule_fields(game, rules.num_players),
        }

    def _upload(self, data: bytes) -> Json:
        self.shelf.save(name := new_name(record := record_from_json(data)), record)
        return {"id": name} | self.shelf.summary(name)

    async def _story(self, form: forms.RealHand) -> Json:
        return await self._thinkers.run(lambda _: real_hands.story_json(form))

    async def _advice(self, form: forms.RealHand) -> Json:
        return await self._thinkers.run(lambda stop: real_hands.advice_json(form, stop))
