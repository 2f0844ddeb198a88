"""The room under the name that the docs give it."""

from kortti_app.room import Room as Session

__all__ = ["Session"]
