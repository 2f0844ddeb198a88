"""Advantages along each seat's own decisions."""

import numpy as np

from kortti.core.compiled import Array, kernel


@kernel()
def _sweep(
    seats: Array,
    leads: Array,
    values: Array,
    gae_lambda: float,
    next_worth: Array,
    next_advantage: Array,
    advantages: Array,
) -> None:
    for index in range(len(seats) - 1, -1, -1):
        seat = seats[index]
        worth = leads[index] + values[index]
        advantages[index] = next_worth[seat] - worth + gae_lambda * next_advantage[seat]
        next_worth[seat], next_advantage[seat] = worth, advantages[index]


def estimate_advantages(
    seats: Array, leads: Array, values: Array, final_leads: Array, gae_lambda: float
) -> Array:
    """GAE with γ = 1 for decisions in the order in which they were made.

    `seats` numbers every seat of every table. A *lead* is a seat's chips above its table's mean:
    `leads` has it at each decision, and `final_leads`, by seat, at the end of the deal. A
    decision's reward is thus all that arrives before the same seat's next one.
    """
    advantages = np.empty(len(seats), np.float32)
    ends = final_leads.astype(np.float64)
    _sweep(seats, leads, values, gae_lambda, ends, np.zeros_like(ends), advantages)
    return advantages
