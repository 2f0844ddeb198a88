"""A hand at a real table, as JSON. The page keeps the story, and sends all of it each time."""

from kortti.core.cards import members
from kortti.core.game import Game
from kortti.core.options import Rules
from kortti_app.analysis import Story, advise, deal_kinds, read_story, usual_stakes
from kortti_app.web import limits
from kortti_app.web.forms import RealHand
from kortti_app.web.scenes import Json, scene_json


def questions_json(game: Game, rules: Rules) -> Json:
    """What has to be asked before the first move."""
    deals = [
        {"deal": deal, "name": name, "stakes": usual_stakes(game, rules, deal)}
        for deal, name in deal_kinds(game, rules).items()
    ]
    return {
        "title": game.title,
        "actions": game.actions,
        "pack": members(rules.pack),
        "hand_size": rules.hand_size,
        "deals": deals,
    }


def _story(form: RealHand) -> Story:
    given = {"deal": form.deal, "dealer": form.dealer, "stakes": form.stakes}
    return read_story(*form.game_and_rules(), form.hand, form.moves, **given)  # type: ignore[arg-type]


def story_json(form: RealHand) -> Json:
    story = _story(form)
    names = ["you", *(f"Player {seat}" for seat in range(1, story.rules.num_players))]
    return {
        "scene": scene_json(story.scene(names)),
        "moves": story.moves,
        "next_moves": list(story.next_moves.items()),
        "is_over": story.is_over,
    }


def advice_json(form: RealHand) -> Json:
    advice = advise(_story(form), seconds=limits.ADVICE_SECONDS)
    options = [
        {
            "move": option.move,
            "chips": option.chips,
            "close": option.close,
            "outcomes": [f"{outcome.label} {outcome.text}" for outcome in option.outcomes],
        }
        for option in advice.moves
    ]
    return {"adviser": advice.adviser, "samples": advice.samples, "options": options}
