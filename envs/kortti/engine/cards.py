"""Card ids, names and sets of cards.

A card is `13 * suit + rank`. A set of cards, or of moves, is an integer with one bit for each.
"""

from kortti.support.errors import KorttiError

SUIT_LETTERS = "CDHS"
SUIT_SYMBOLS = "♣♦♥♠"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
RANK_LETTERS = "23456789TJQKA"

NUM_SUITS = 4
NUM_RANKS = 13
NUM_CARDS = 52
PASS = 52
SET_BITS = 64
MAX_ACTIONS = NUM_CARDS + SET_BITS
NO_CARD = -1
NO_SUIT = -1

TWO, SEVEN, QUEEN, KING, ACE = 0, 5, 10, 11, 12

FULL_PACK = (1 << NUM_CARDS) - 1
CLUBS = (1 << NUM_RANKS) - 1
TWOS = sum(1 << NUM_RANKS * suit for suit in range(NUM_SUITS))
SEVENS = TWOS << SEVEN
QUEENS = TWOS << QUEEN
KINGS = TWOS << KING
ACES = TWOS << ACE


def card_name(move: int) -> str:
    """`"QS"` for 49, and `"pass"` for 52."""
    if move == PASS:
        return "pass"
    if not 0 <= move < NUM_CARDS:
        raise KorttiError(f"{move} is not an action from 0 to {PASS}")
    suit, rank = divmod(move, NUM_RANKS)
    return RANK_LETTERS[rank] + SUIT_LETTERS[suit]


def members(moves: int) -> list[int]:
    """The ids in a set of cards or moves, rising."""
    moves = int(moves) % (1 << SET_BITS)  # Action 63 is the sign bit.
    return [move for move in range(moves.bit_length()) if moves >> move & 1]
