"""Reviewing a recorded game, and advice on a real hand. It has no input or output of its own."""

from kortti_app.analysis.advice import Advice, Option, advise
from kortti_app.analysis.comparing import Outcome
from kortti_app.analysis.judging import RatedMove
from kortti_app.analysis.opening import deal_kinds, usual_stakes
from kortti_app.analysis.reviewing import DealTotal, Review, review
from kortti_app.analysis.story import Story, StoryError, read_story

__all__ = [
    "Advice",
    "DealTotal",
    "Option",
    "Outcome",
    "RatedMove",
    "Review",
    "Story",
    "StoryError",
    "advise",
    "deal_kinds",
    "read_story",
    "review",
    "usual_stakes",
]
