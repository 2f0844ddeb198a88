"""Compiled operations on sets of cards.

A shift by less than 0 or more than 63 differs between processors, and between a loop and its
vector form. Hence each `& 63`, which costs nothing where the instruction does it anyway.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from kortti.compiling.compiled import compiled, instruction
from kortti.engine.cards import CLUBS, NUM_RANKS, TWOS


@instruction
def count(typing_context: Any, cards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


@instruction
def lowest(typing_context: Any, cards: Any) -> Any:
    """The lowest id in a set; 64 if it is empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@instruction
def highest(typing_context: Any, cards: Any) -> Any:
    """The highest id in a set; -1 if it is empty."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate


@compiled
def only(card: int) -> int:
    return 1 << (card & 63)


@compiled
def holds(cards: int, card: int) -> bool:
    return cards >> (card & 63) & 1 != 0


@compiled
def several(cards: int) -> bool:
    return cards & (cards - 1) != 0


@compiled
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@compiled
def preferring(cards: int, preferred: int) -> int:
    """Those that are preferred, or all if none is."""
    return cards & preferred or cards


@compiled
def suit_of(card: int) -> int:
    return card * 79 >> 10  # card // 13, without the cost of a signed division


@compiled
def rank_of(card: int) -> int:
    return card - NUM_RANKS * suit_of(card)


@compiled
def whole_suit(suit: int) -> int:
    """Empty for `NO_SUIT`."""
    return (CLUBS if suit >= 0 else 0) << (NUM_RANKS * suit & 63)


@compiled
def ranks_in(cards: int, suit: int) -> int:
    """The cards of one suit, as a set of ranks."""
    return cards >> (NUM_RANKS * suit & 63) & (CLUBS if suit >= 0 else 0)


@compiled
def below(card: int) -> int:
    """The lower cards of the same suit."""
    return whole_suit(suit_of(card)) & (only(card) - 1)


@compiled
def above(card: int) -> int:
    """The higher cards of the same suit."""
    return whole_suit(suit_of(card)) & -only(card) << 1


@compiled
def lowest_of_each_suit(cards: int) -> int:
    found = 0
    for suit in range(4):
        in_suit = cards & whole_suit(suit)
        found |= in_suit & -in_suit
    return found


@compiled
def _ranks_present(cards: int) -> int:
    return ranks_in(cards, 0) | ranks_in(cards, 1) | ranks_in(cards, 2) | ranks_in(cards, 3)


@compiled
def highest_rank(cards: int) -> int:
    """The card of the highest rank; the lowest id among equals."""
    return lowest(cards & TWOS << (highest(_ranks_present(cards)) & 63))


@compiled
def lowest_rank(cards: int) -> int:
    """The card of the lowest rank; the lowest id among equals."""
    return lowest(cards & TWOS << (lowest(_ranks_present(cards)) & 63))


@instruction
def nth(typing_context: Any, cards: Any, index: Any) -> Any:
    """The member that has `index` members below it; 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (cards, index), word = args, args[0].type
        features = context.codegen().magic_tuple()[-1]
        if "+bmi2" in features.split(","):  # Most x86 processors have an instruction for this.
            deposit = builder.module.declare_intrinsic(
                "llvm.x86.bmi.pdep.64", fnty=ir.FunctionType(word, [word, word])
            )
            member = builder.call(deposit, [builder.shl(word(1), index), cards])
            found = builder.cttz(member, cgutils.false_bit)
            return builder.select(builder.icmp_unsigned("<", index, word(64)), found, word(64))
        position = word(0)
        for width in (32, 16, 8, 4, 2, 1):  # A binary search that never branches.
            further = builder.add(position, word(width))
            lower = builder.not_(builder.shl(word(-1), further))
            passed = builder.ctpop(builder.and_(cards, lower))
            position = builder.select(builder.icmp_signed("<=", passed, index), further, position)
        is_there = builder.icmp_unsigned("<", index, builder.ctpop(cards))
        return builder.select(is_there, position, word(64))

    return types.int64(types.int64, types.int64), generate
