"""Any position of a game that may be seen, and what a policy makes of it."""

import dataclasses
from contextlib import suppress

import numpy as np

import kortti
from kortti.engine.options import whole_number
from kortti.records import Deal, GameRecord, Step
from kortti.support.errors import KorttiError
from kortti_app.session import Session
from kortti_app.web.forms import Moment, Opinion
from kortti_app.web.lobby import OpenGame
from kortti_app.web.scenes import Json, played_json, scene_json

_BELIEF_SAMPLES = 256


def _wound_to(record: GameRecord, moment: Moment) -> tuple[Session, Step | None]:
    """A session at that moment, and the step that led there within the deal."""
    deal = whole_number("deal", moment.deal, 1, len(record.deals))
    hands, moves = record.deals[deal - 1]
    made = moves[: whole_number("move", moment.move, 1, len(moves) + 1) - 1]
    deals = (*record.deals[: deal - 1], Deal(hands, made[:-1]))
    seats = ["random"] * record.rules.num_players  # They are never asked.
    session = Session.resume(dataclasses.replace(record, deals=deals, later_hands=()), seats)
    return session, session.play(made[-1]) if made else None


def position_json(game: OpenGame, moment: Moment) -> Json:
    record = game.visible_record()
    session, step = _wound_to(record, moment)
    session.names = names = game.session.names
    moves = record.deals[moment.deal - 1].moves
    played = session.played(moment.seat, moment.deal)
    return {
        "deal": moment.deal,
        "move": moment.move,
        "scene": scene_json(session.scene(moment.seat, step)),
        "turn": None if step and step.ends_deal else session.turn,
        "next": moves[moment.move - 1] if moment.move <= len(moves) else None,
        "played": [played_json(record.game, each, names) for each in played],
        "lengths": [len(deal.moves) for deal in record.deals],
        "can_advance": not game.session.people and not record.finished,
        "version": game.version,
    }


def opinion_json(game: OpenGame, form: Opinion) -> Json:
    """A policy's view of the position of the seat on turn, from what that seat knows."""
    session, step = _wound_to(game.visible_record(), form)
    if session.turn is None or (step and step.ends_deal):
        raise KorttiError("nobody is on turn, as the deal is over")
    policy, observation = game.policy(form.player), session.observation()
    policy.reseed(0)  # Coming back to a position shows the same figures.
    shares = policy.probabilities(observation)
    legal = np.flatnonzero(observation["action_mask"]).tolist()
    value = None
    with suppress(KorttiError):  # Bots that follow rules have no value.
        value = policy.value(observation)
    is_inferred = hasattr(policy, "decisions_trained")
    infer = policy if is_inferred else None
    chances = kortti.card_chances(observation, session.game, infer, _BELIEF_SAMPLES)
    beliefs = np.roll(chances, session.turn, axis=0).round(3).tolist()
    return {
        "player": form.player,
        "probabilities": sorted(([m, float(shares[m])] for m in legal), key=lambda pair: -pair[1]),
        "value": value,
        "beliefs": beliefs,
        "is_inferred": is_inferred,
    }
