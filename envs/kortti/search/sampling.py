"""Drawing deals of the unseen cards, so that all that agree with a view are equally likely.

A proposal favours some deals, by a factor that is known, and a Metropolis chain over proposals
cancels that factor. Cards that anyone may hold are shuffled anew for every sample.
"""

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel
from kortti.engine.bitsets import count, lowest, only, without_lowest
from kortti.engine.shuffle import STOCK, draw, substream
from kortti.engine.table import MAX_PLAYERS
from kortti.search.places import PLACES, fill_somehow, lay_out
from kortti.search.proposals import BY_HOLDER, PARTIAL, balance, fraction, propose

_WARM_UP = 16
# Between two samples the chain takes enough steps to stay put at most this often.
_REPEATS = 0.1
_MOST_STEPS = 24


@compiled
def _walk(
    places: Record, cards: int, pull: Array, stream: int, steps: int, deal: Record, weight: float
) -> tuple[float, int]:
    """Take steps from `deal`. Returns the weight of the deal reached, and the steps refused."""
    proposal, refused = blank(PARTIAL), 0
    for step in range(steps):
        proposed = propose(places, cards, pull, substream(stream, 2 * step), proposal)
        if proposed > weight * fraction(stream, 2 * step + 1):
            weight = proposed
            for holder in range(MAX_PLAYERS):
                deal.hands[holder] = proposal.hands[holder]
                deal.room[holder] = proposal.room[holder]
        else:
            refused += 1
    return weight, refused


@compiled
def _steps_between_samples(refusal_rate: float) -> int:
    steps, repeats = 1, refusal_rate
    while repeats > _REPEATS and steps < _MOST_STEPS:
        steps, repeats = steps + 1, repeats * refusal_rate
    return steps


@compiled
def _complete(deal: Record, stock: Array, left: int, stream: int, hands: Array) -> None:
    """Share out the free cards, which are the first `left` of the stock, in any order."""
    for holder in range(MAX_PLAYERS):
        hand = deal.hands[holder]
        for _ in range(deal.room[holder]):
            stream, index = draw(stream, left)
            left -= 1
            stock[index], stock[left] = stock[left], stock[index]
            hand |= only(int(np.int64(stock[left])))
        hands[holder] = hand


@compiled
def _sample(clues: Record, stream: int, deals: Array) -> bool:
    places, deal = blank(PLACES), blank(PARTIAL)
    stock, pull = blank(STOCK).cards, blank(BY_HOLDER).values
    if not lay_out(clues, places):
        return False
    balance(places, clues.unseen, pull)
    bound, free = clues.unseen & ~places.free_cards, places.free_cards
    for index in range(count(free)):
        stock[index], free = lowest(free), without_lowest(free)

    weight, steps = 0.0, _WARM_UP
    for sample in range(-1, len(deals)):
        walk, shuffle = substream(stream, 2 * sample), substream(stream, 2 * sample + 1)
        weight, refused = _walk(places, bound, pull, walk, steps, deal, weight)
        if sample < 0:
            steps = _steps_between_samples(refused / _WARM_UP)
        elif weight:
            _complete(deal, stock, count(places.free_cards), shuffle, deals[sample])
        elif not fill_somehow(places, clues.unseen, shuffle, deals[sample]):
            return False
    return True


@kernel()
def sample_deals(clues: Array, streams: Array, deals: Array) -> bool:
    """Fill in the hidden hands [row, sample, seat]. False if no deal agrees with some row."""
    for row in range(len(clues)):  # noqa: SIM110 (Numba has no generator expressions)
        if not _sample(clues[row], streams[row], deals[row]):
            return False
    return True


@compiled
def _keeps_reserved(places: Record, holder: int, hand: int) -> bool:
    reserved, is_kept = places.reserved, True
    while reserved:
        place, reserved = lowest(reserved), without_lowest(reserved)
        is_kept &= places.holder[place] != holder or hand & places.takes[place] != 0
    return is_kept


@kernel()
def exchange(clues: Array, odds: Array, tries: int, stream: int, deals: Array) -> None:
    """Exchange cards, so that in time a deal is as likely as the product of `odds` [seat, card]."""
    clue, places = clues[0], blank(PLACES)
    cards, holders, size = blank(STOCK).cards, blank(STOCK).cards, count(clue.unseen)
    lay_out(clue, places)
    for sample in range(len(deals)):
        hands, index, own = deals[sample], 0, substream(stream, sample)
        for holder in range(clue.players):
            rest = hands[holder]
            while rest:
                cards[index], holders[index] = lowest(rest), holder
                index, rest = index + 1, without_lowest(rest)
        for step in range(tries if size else 0):
            own, one = draw(own, size)
            own, two = draw(own, size)
            a, b = int(np.int64(cards[one])), int(np.int64(cards[two]))
            left, right = int(np.int64(holders[one])), int(np.int64(holders[two]))
            now, then = odds[left, a] * odds[right, b], odds[left, b] * odds[right, a]
            # Barker's rule, since always accepting would keep a last two cards in step.
            if left != right and then > (now + then) * fraction(own, step):
                both = only(a) | only(b)
                if _keeps_reserved(places, left, hands[left] ^ both) and _keeps_reserved(
                    places, right, hands[right] ^ both
                ):
                    hands[left] ^= both
                    hands[right] ^= both
                    cards[one], cards[two] = b, a
