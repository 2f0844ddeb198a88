"""A hand at a real table, as JSON. The page keeps the story, and sends all of it each time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kortti.engine.cards import members
from kortti.engine.game import Game
from kortti.engine.log import UNSEEN
from kortti.support.errors import KorttiError
from kortti.text.typed import parse_card, read_cards
from kortti.text.words import card_label
from kortti_app.analysis import Story, advise, deal_kinds, read_story, usual_stakes
from kortti_app.analysis.opening import Opening, deal_order
from kortti_app.analysis.story import told_in
from kortti_app.web import forms, limits
from kortti_app.web.scenes import Json, scene_json


def questions_json(form: forms.Setting) -> Json:
    """What has to be asked before the first move."""
    game, rules = form.game_and_rules()
    kinds = deal_kinds(game, rules)
    stakes = {deal: usual_stakes(game, rules, deal) for deal in kinds}
    deals = [
        {
            "deal": deal,
            "name": name,
            "stakes": stakes[deal],
            "hand_size": Opening.of(game, rules, deal).hand_size,
        }
        for deal, name in kinds.items()
    ]
    return {
        "title": game.title,
        "actions": game.actions,
        "has_secrets": game.has_events,
        "pack": members(rules.pack),
        "deals": deals,
        "order": deal_order(game, rules),
        "stake_labels": {name: _stake_label(name) for each in stakes.values() for name in each},
    }


def _stake_label(name: str) -> str:
    try:
        return f"Chips on {card_label(parse_card(name))}"
    except KorttiError:
        return name.capitalize()


def typed_hand(form: forms.Typed) -> list[int]:
    return sorted(set(read_cards(form.text, 0)))


class _Telling(NamedTuple):
    story: Story
    """As far as the moves are possible."""
    moves: list[str]
    """All of them, one to an entry."""
    objection: str = ""
    """To the next one."""
    movers: Sequence[int] = ()
    """The seats that may have made it, where that is all that is unclear."""


def _one_by_one(game: Game, typed: list[str]) -> Iterator[str]:
    for text in typed:
        try:
            told = list(told_in(text, game))
        except KorttiError:
            yield text  # It stays, to be corrected.
            continue
        for move, seat, is_marked in told:
            name = "?" if move == UNSEEN else game.move_label(move)
            yield f"{seat}:" * (seat is not None) + name + "!" * is_marked


@lru_cache(16)
def _opening(facts: str) -> Story:
    form = forms.RealHand.model_validate_json(facts)
    game, rules = form.game_and_rules()
    return read_story(
        game, rules, form.hand, deal=form.deal, dealer=form.dealer, stakes=form.stakes
    )


_then = lru_cache(512)(Story.then)  # Each request repeats the moves of the one before.


def _tell(form: forms.RealHand) -> _Telling:
    story = _opening(form.model_dump_json(exclude={"moves", "before"}))
    moves = list(_one_by_one(story.game, form.moves))
    for move in moves[: form.before]:
        try:
            further = _then(story, move)
        except KorttiError as error:
            return _Telling(story, moves, str(error))
        if len(further.last_movers) > 1:
            return _Telling(story, moves, f"who played {move}?", further.last_movers)
        story = further
    return _Telling(story, moves)


def story_json(form: forms.RealHand) -> Json:
    story, moves, objection, movers = _tell(form)
    names = ["you", *(f"Seat {seat}" for seat in range(1, story.rules.num_players))]
    return {
        "moves": moves,
        "told": story.moves,
        "objection": objection,
        "movers": movers,
        "scene": scene_json(story.scene(names)),
        "next_moves": list(story.next_moves.items()),
        "awaited": story.awaits_a_card,
        "is_over": story.is_over,
        "next_stakes": _next_stakes(story, form.stakes),
    }


def _next_stakes(story: Story, at_first: dict[str, int]) -> dict[str, int]:
    """What the next deal begins with, as far as the story tells."""
    game, rules, order = story.game, story.rules, deal_order(story.game, story.rules)
    following = order[(order.index(story.deal) + 1) % len(order)]
    antes, usual, then = (usual_stakes(game, rules, n) for n in (order[0], story.deal, following))
    left, carried = story.stakes_left(), {}
    for name, chips in then.items():
        if name in left and (story.is_over or name != "pot"):
            chips = left[name] + antes.get(name, 0)
        elif chips > usual.get(name, chips):  # However this deal is played, it adds that much.
            chips += at_first.get(name, usual[name]) - usual[name]
        carried[name] = chips
    return carried


def advice_json(form: forms.RealHand, should_stop: Callable[[], bool]) -> Json:
    advice = advise(_tell(form).story, seconds=limits.ADVICE_SECONDS, should_stop=should_stop)
    options = [
        {
            "move": option.move,
            "chips": option.chips,
            "close": option.close,
            "outcomes": {outcome.label: outcome.text for outcome in option.outcomes},
        }
        for option in advice.moves
    ]
    return {"adviser": advice.adviser, "options": options}
