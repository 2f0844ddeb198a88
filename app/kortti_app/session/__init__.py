"""A game with people in it. It has no input or output, so any view can drive it."""

from kortti_app.session.course import Played, Position
from kortti_app.session.seats import HUMAN, seating, seats_in, usual_opponent
from kortti_app.session.session import ONLOOKER, Session

__all__ = [
    "HUMAN",
    "ONLOOKER",
    "Played",
    "Position",
    "Session",
    "seating",
    "seats_in",
    "usual_opponent",
]
