"""A game with people in it. It has no input or output, so any view can drive it."""

from kortti_app.session.course import DealScore, Played, Position
from kortti_app.session.seats import HUMAN, is_human, seating, seats_in, usual_opponent
from kortti_app.session.session import ONLOOKER, Hint, Session

__all__ = [
    "HUMAN",
    "ONLOOKER",
    "DealScore",
    "Hint",
    "Played",
    "Position",
    "Session",
    "is_human",
    "seating",
    "seats_in",
    "usual_opponent",
]
