"""Card ids, held in ordinary sets."""

SUITS = "CDHS"
RANKS = "23456789TJQKA"
PACK = frozenset(range(52))
PASS = 52


def card(name):
    return 13 * SUITS.index(name[1]) + RANKS.index(name[0])


def cards(names):
    return {card(name) for name in names.split()}


def suit(one):
    return one // 13


def rank(one):
    return one % 13


def of_suit(some, wanted):
    return {one for one in some if suit(one) == wanted}


def lowest(some):
    return min(sorted(some), key=rank)


def highest(some):
    """Of equal ranks, the lowest id."""
    return max(sorted(some), key=rank)


def lowest_of_each_suit(some):
    return {lowest(of_suit(some, wanted)) for wanted in {suit(one) for one in some}}
