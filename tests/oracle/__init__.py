"""A slow, plain second reading of the rules, which shares no code with the engine.

A game is given its first dealer and all its deals, and is then driven by `legal()` and `play()`.
"""

from oracle.cards import PASS, card, cards
from oracle.davoserjazz import Davoserjazz, FanTan
from oracle.newmarket import Newmarket
from oracle.tips import tips

GAMES = {"davoserjazz": Davoserjazz, "fan_tan": FanTan, "newmarket": Newmarket}

__all__ = ["GAMES", "PASS", "Davoserjazz", "FanTan", "Newmarket", "card", "cards", "tips"]
