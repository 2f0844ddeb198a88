"""A game with people in it, which the terminal and the browser share."""

from kortti_app.room.room import Room
from kortti_app.room.seats import HUMAN, seating, seats_in, usual_opponent
from kortti_app.room.telling import ONLOOKER, Played, Position

__all__ = [
    "HUMAN",
    "ONLOOKER",
    "Played",
    "Position",
    "Room",
    "seating",
    "seats_in",
    "usual_opponent",
]
