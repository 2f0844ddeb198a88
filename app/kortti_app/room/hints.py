"""What a policy would do in a person's place."""

from typing import NamedTuple

from kortti.compiling.compiled import Array
from kortti.engine.views import pack
from kortti.networks.encoding import equivalents
from kortti.networks.network import NetworkPolicy
from kortti.policies.base import Policy
from kortti.search.think import ThinkPolicy
from kortti.support.own_code import blamed


class Hint(NamedTuple):
    adviser: str
    ratings: dict[int, float]
    """By move, from the one that the adviser plays. Equivalent cards lie together, rated alike."""
    unit: str | None
    """None if the adviser only chooses."""


def reseeded(policy: Policy, seed: int) -> Policy:
    with blamed(policy.origin):
        policy.reseed(seed)
    return policy


def hint_of(adviser: Policy, observation: dict[str, Array], seed: int) -> Hint:
    views, legal, _ = pack(adviser.game, observation)
    network = getattr(adviser, "source", adviser)
    if isinstance(network, NetworkPolicy) and not network.knows_payouts(views):
        adviser = ThinkPolicy(network)  # Which plays the moves out under the table's rules.
    ranked = reseeded(adviser, seed).ranked_moves(observation)
    # Search rates each card by its own playouts, whose noise would part equivalent ones.
    group = equivalents(adviser.game, views, legal)[0]
    ratings: dict[int, float] = {}
    for move, rating in ranked:
        ratings |= {m: rating for m, _ in ranked if group[m] == group[move] and m not in ratings}
    is_rated = adviser.rating_unit != Policy.rating_unit
    return Hint(adviser.name, ratings, adviser.rating_unit if is_rated else None)
