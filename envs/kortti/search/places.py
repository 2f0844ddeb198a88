"""Where the unseen cards can be: one *place* for each card that a hidden hand must hold.

A deal that agrees with a view is a way to put every unseen card in a place that is open to it.
"""

from kortti.compiling.compiled import Array, Record, blank, compiled, record_type
from kortti.engine.bitsets import below, count, holds, lowest, nth, only, whole_suit, without_lowest
from kortti.engine.cards import FULL_PACK, NUM_CARDS, NUM_SUITS
from kortti.engine.shuffle import draw
from kortti.engine.table import MAX_PLAYERS, MIN_PLAYERS

# The observer's hand is known, so its index stands for the cards that nobody holds.
ASIDE = 0

CLUES = record_type(
    {
        "players": 1,
        "unseen": 1,
        "hand_sizes": MAX_PLAYERS,
        "lacks": MAX_PLAYERS,
        "unexplained_leads": MAX_PLAYERS,
    }
)
PLACES = record_type(
    {
        "size": 1,
        "players": 1,
        "holder": NUM_CARDS,  # By place.
        "takes": NUM_CARDS,  # By place: the cards that it is open to.
        "reserved": 1,  # The places for the lower cards that false leads have given away.
        "room": MAX_PLAYERS,  # By holder: the number of its other, ordinary places.
        "open_to": MAX_PLAYERS,  # By holder: the cards that those take.
        "free_cards": 1,  # Those that every ordinary place takes, and no reserved one.
    }
)
_MATCHING = record_type({"card_at": NUM_CARDS, "place_of": NUM_CARDS, "wanted_by": NUM_CARDS})


@compiled
def _add(places: Record, holder: int, cards: int, number: int) -> None:
    first = places.size
    places.size += number
    for place in range(first, min(places.size, NUM_CARDS)):
        places.holder[place], places.takes[place] = holder, cards


@compiled
def lay_out(clues: Record, places: Record) -> bool:
    """Fill in blank `places`. False if the hands have more places than there are cards."""
    if not MIN_PLAYERS <= clues.players <= MAX_PLAYERS or not 0 <= clues.unseen <= FULL_PACK:
        return False
    places.players = clues.players
    places.free_cards = clues.unseen
    for holder in range(clues.players - 1, ASIDE - 1, -1):
        if holder == ASIDE:
            cards, size = clues.unseen, count(clues.unseen) - places.size
        else:
            cards, size = clues.unseen & ~clues.lacks[holder], clues.hand_sizes[holder]
            for suit in range(NUM_SUITS):
                leads = clues.unexplained_leads[holder] & whole_suit(suit)
                if leads:
                    lower = cards & below(lowest(leads))
                    places.reserved |= only(places.size)
                    _add(places, holder, lower, 1)
                    places.free_cards &= ~lower
                    size -= 1
        if not 0 <= size <= NUM_CARDS:
            return False
        if size:
            _add(places, holder, cards, size)
            places.room[holder], places.open_to[holder] = size, cards
            places.free_cards &= cards
    return True


@compiled
def fill_somehow(places: Record, unseen: int, stream: int, hands: Array) -> bool:
    """Find a deal if there is one, by bipartite matching. Not every deal is equally likely."""
    matching, undealt = blank(_MATCHING), unseen
    for empty in range(places.size):
        # Search outward for an undealt card that some chain of exchanges can bring in.
        to_visit, seen = only(empty), 0
        while not seen & undealt:
            if not to_visit:
                return False
            place, to_visit = lowest(to_visit), without_lowest(to_visit)
            reached = places.takes[place] & ~seen
            seen |= reached
            while reached:
                card, reached = lowest(reached), without_lowest(reached)
                matching.wanted_by[card] = place
                if not holds(undealt, card):
                    to_visit |= only(matching.place_of[card])
        stream, index = draw(stream, count(seen & undealt))
        card, place = nth(seen & undealt, index), -1
        undealt &= ~only(card)
        while place != empty:
            place = matching.place_of[card] = matching.wanted_by[card]
            card, matching.card_at[place] = matching.card_at[place], card
    for holder in range(MAX_PLAYERS):
        hands[holder] = 0
    for place in range(places.size):
        hands[places.holder[place]] |= only(matching.card_at[place])
    return True
