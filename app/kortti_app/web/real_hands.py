"""A hand at a real table, as JSON. The page keeps the story, and sends all of it each time."""

from kortti.engine.cards import members
from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.support.errors import KorttiError
from kortti.text.typed import parse_card
from kortti.text.words import card_label
from kortti_app.analysis import Story, advise, deal_kinds, read_story, usual_stakes
from kortti_app.analysis.opening import Opening
from kortti_app.web import limits
from kortti_app.web.forms import RealHand
from kortti_app.web.scenes import Json, scene_json


def questions_json(game: Game, rules: Rules) -> Json:
    """What has to be asked before the first move."""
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
        "pack": members(rules.pack),
        "deals": deals,
        "stake_labels": {name: _stake_label(name) for each in stakes.values() for name in each},
    }


def _stake_label(name: str) -> str:
    try:
        return f"Chips on {card_label(parse_card(name))}"
    except KorttiError:
        return name.capitalize()


def _story(form: RealHand) -> Story:
    game, rules = form.game_and_rules()
    return read_story(
        game, rules, form.hand, form.moves, deal=form.deal, dealer=form.dealer, stakes=form.stakes
    )


def story_json(form: RealHand) -> Json:
    story = _story(form)
    names = ["you", *(f"Player {seat}" for seat in range(1, story.rules.num_players))]
    return {
        "scene": scene_json(story.scene(names)),
        "moves": story.moves,
        "next_moves": list(story.next_moves.items()),
        "awaited": story.awaits_a_card,
        "is_over": story.is_over,
    }


def advice_json(form: RealHand) -> Json:
    advice = advise(_story(form), seconds=limits.ADVICE_SECONDS)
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
