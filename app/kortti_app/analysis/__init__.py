"""Reviewing a recorded game, and advice on a real hand. It has no input or output of its own."""

from kortti_app.analysis.advice import Advice, advise
from kortti_app.analysis.opening import deal_kinds, usual_stakes
from kortti_app.analysis.reviewing import Review, review
from kortti_app.analysis.story import Story, StoryError, read_story

__all__ = [
    "Advice",
    "Review",
    "Story",
    "StoryError",
    "advise",
    "deal_kinds",
    "read_story",
    "review",
    "usual_stakes",
]
