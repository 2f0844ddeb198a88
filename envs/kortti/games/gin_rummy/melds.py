"""Melds and deadwood. Aces are low, so these sets have each suit's ace moved below its two.

A hand has at most three ranks that could make a set. Once the sets are chosen, all runs in the
rest are a few shifts, so a hand is arranged by trying each choice of sets.
"""

from kortti.kit import compiled, count, lowest, only, without_lowest

_LOWEST = 1 | 1 << 13 | 1 << 26 | 1 << 39  # A bit in each suit.
_ACES, _SUIT = _LOWEST << 12, (1 << 13) - 1
_RUN_STARTS = _LOWEST * (_SUIT >> 2)
_VALUE_BITS = tuple(
    _LOWEST * sum(1 << rank for rank in range(13) if min(rank + 1, 10) >> bit & 1)
    for bit in range(4)
)


@compiled
def aces_low(cards: int) -> int:
    return (cards & ~_ACES) << 1 | (cards & _ACES) >> 12


@compiled
def aces_high(cards: int) -> int:
    return (cards & ~_LOWEST) >> 1 | (cards & _LOWEST) << 12


@compiled
def _value(cards: int) -> int:
    ones, twos, fours, eights = _VALUE_BITS
    low = count(cards & ones) + 2 * count(cards & twos)
    return low + 4 * count(cards & fours) + 8 * count(cards & eights)


@compiled
def _runs(cards: int) -> int:
    starts = cards & cards >> 1 & cards >> 2 & _RUN_STARTS
    return starts | starts << 1 | starts << 2


@compiled
def _ranks_held(cards: int) -> tuple[int, int]:
    """All four suits of each rank of which there are at least two cards; and at least three."""
    a, b, c, d = cards & _SUIT, cards >> 13 & _SUIT, cards >> 26 & _SUIT, cards >> 39
    pairs = a & b | c & d | (a | b) & (c | d)
    return _LOWEST * pairs, _LOWEST * (a & b & (c | d) | c & d & (a | b))


@compiled
def _next_sets(cards: int, sets: int) -> int:
    """Counts through the choices of sets, rank by rank, from 0 and back to 0."""
    ranks = _ranks_held(cards)[1] & _SUIT
    while ranks:
        held = cards & _LOWEST << lowest(ranks)
        chosen = (sets & held) - held & held
        while 0 < count(chosen) < 3:
            chosen = chosen - held & held
        sets, ranks = sets & ~held | chosen, without_lowest(ranks)
        if chosen:
            break
    return sets


@compiled
def _least_left(cards: int, their_runs: int, their_sets: int) -> tuple[int, int]:
    """The cheapest cards to be left with after melding and laying off, and the sets for that."""
    best, sets = (cards, 0), 0
    while True:
        rest = cards & ~sets
        left = rest & ~_runs(rest | their_runs) & ~_ranks_held(their_sets)[1]
        best = (left, sets) if _value(left) < _value(best[0]) else best
        sets = _next_sets(cards, sets)
        if not sets:
            return best


@compiled
def value(cards: int) -> int:
    return _value(aces_low(cards))


@compiled
def runs_in(cards: int) -> int:
    return aces_high(_runs(aces_low(cards)))


@compiled
def arranged(hand: int) -> tuple[int, int]:
    """The cards in no meld, and those in sets, at the hand's best."""
    left, sets = _least_left(aces_low(hand), 0, 0)
    return aces_high(left), aces_high(sets)


@compiled
def unmelded(hand: int) -> int:
    return arranged(hand)[0]


@compiled
def deadwood(hand: int) -> int:
    return value(unmelded(hand))


@compiled
def wanted(hand: int) -> int:
    """The cards that would make or extend a meld with those of a hand."""
    cards = aces_low(hand)
    gaps = cards & cards >> 2 & _RUN_STARTS
    ends = (cards & cards >> 1 & _RUN_STARTS) << 2 | cards >> 1 & cards >> 2 & _RUN_STARTS
    return aces_high((gaps << 1 | ends | _ranks_held(cards)[0]) & ~cards)


@compiled
def knocking_discards(hand: int, most: int) -> int:
    """Those of eleven cards that leave no more than so much deadwood."""
    found, cards = 0, hand if deadwood(hand) <= most + 10 else 0
    while cards:
        card, cards = only(lowest(cards)), without_lowest(cards)
        found |= card * (deadwood(hand & ~card) <= most)
    return found


@compiled
def showdown(knocker: int, defender: int) -> tuple[int, int, int, int]:
    """Both hands as `arranged` gives them, but with the defender's lay-offs.

    Of the knocker's ways to its least deadwood, this is the one that leaves the defender most.
    """
    cards, least, sets = aces_low(knocker), deadwood(knocker), 0
    best, most = (0, 0, 0, 0), -1
    while True:
        runs = _runs(cards & ~sets)
        if _value(cards & ~sets & ~runs) == least:
            left, theirs = _least_left(aces_low(defender), runs * (least > 0), sets * (least > 0))
            if _value(left) > most:
                own, most = aces_high(cards & ~sets & ~runs), _value(left)
                best = own, aces_high(sets), aces_high(left), aces_high(theirs)
        sets = _next_sets(cards, sets)
        if not sets:
            return best
