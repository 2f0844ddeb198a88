"""Hypothesis strategies for every combination of rule options."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from oracle.cards import RANKS, SUITS

CARD_NAMES = [rank + suit for suit in SUITS for rank in RANKS]

seeds = st.integers(0, 2**32 - 1)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )


@st.composite
def rule_options(draw, game):
    num_players = draw(st.integers(3, 7))
    rules = {"num_players": num_players}
    if game == "newmarket":
        rules["rounds"] = draw(st.integers(1, 2))
        rules["fouls"] = draw(st.booleans())
        rules["lead_passes"] = draw(st.sampled_from(["once", "around"]))
        if draw(st.booleans()):
            boodle = st.lists(st.sampled_from(CARD_NAMES), min_size=4, max_size=4, unique=True)
            rules["boodle"] = tuple(draw(boodle))
        return rules
    rules["games"] = draw(st.integers(1, 3))
    rules["ace_low"] = draw(st.booleans())
    if draw(st.booleans()):
        weights = st.lists(st.integers(1, 9), min_size=1, max_size=num_players - 1)
        rules["payout"] = tuple(draw(weights))
    if game == "davoserjazz":
        rules["deals"] = tuple(sorted(draw(st.sets(st.integers(1, 6), min_size=1))))
    return rules
