"""A game as a player's browser may see it."""

from kortti.records import Step
from kortti_app.session import ONLOOKER, Session
from kortti_app.web.lobby import OpenGame
from kortti_app.web.scenes import Json, played_json, scene_json


def table_json(game: OpenGame, claimed: int | None = None, step: Step | None = None) -> Json:
    """`claimed` is the seat of the person at the screen, and `step` the move just made."""
    session = game.session
    ended = step if step and step.ends_deal else None
    asked = session.turn if _waits_for_a_person(session) else None
    if len(session.people) == 1:
        viewer = session.people[0]
    else:
        # Everyone looks at the score, so a new deal begins with a hand-over too.
        viewer = asked if asked is not None and asked == claimed and not ended else ONLOOKER
    scene = session.scene(None if session.finished else viewer)
    closing = ended and {
        "scene": scene_json(session.scene(None, ended)),
        "played": _played(session, viewer, int(ended.before["deal"]) + 1),
    }
    return {
        "id": game.name,
        "version": game.version,
        "game": session.game.id,
        "actions": session.game.actions,
        "rules": session.guide.rules_text(session.rules),
        "labels": session.labels,
        "players": game.players,
        "stand_ins": game.stand_ins,
        "people": session.people,
        "viewer": None if viewer == ONLOOKER else viewer,
        "asked": asked,
        "finished": session.finished,
        "can_undo": session.undo_seat is not None,
        "scene": scene_json(scene, hide_turn=asked is None and not session.finished),
        "played": _played(session, viewer),
        "closing": closing,
        "scores": [row._asdict() for row in session.score_sheet()],
    }


def _waits_for_a_person(session: Session) -> bool:
    return bool(session.legal) and session.automatic_move() is None


def _played(session: Session, viewer: int, deal: int | None = None) -> list[Json]:
    return [played_json(session.game, each, session.names) for each in session.played(viewer, deal)]
