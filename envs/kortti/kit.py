"""What a game is written with. docs/your_own_game.md is the guide."""

from kortti.core.bitsets import (
    above,
    below,
    count,
    highest,
    highest_rank,
    holds,
    lowest,
    lowest_rank,
    nth,
    only,
    rank_of,
    ranks_in,
    several,
    suit_of,
    whole_suit,
    without_lowest,
)
from kortti.core.cards import FULL_PACK, NO_CARD, NO_SUIT, NUM_CARDS, SUIT_NAMES, members
from kortti.core.compiled import Array, Record, compiled
from kortti.core.features import feature_type, put_bits, put_choice, put_tally
from kortti.core.layout import by_seat, cards, flag, number, one_card, one_hot, one_seat, one_suit
from kortti.core.observation import layout_with, observe_common, seat_at, seat_from
from kortti.core.options import Rules, one_of, true_or_false, whole_number
from kortti.core.scene import Middle, Rows, Stakes, Trick
from kortti.core.shuffle import card_aside
from kortti.core.step import Step
from kortti.core.table import MAX_PLAYERS, NOBODY, lay_down, left_of, table_with
from kortti.core.typed import card_set
from kortti.core.words import card_label, card_labels, counted

__all__ = [
    "FULL_PACK",
    "MAX_PLAYERS",
    "NOBODY",
    "NO_CARD",
    "NO_SUIT",
    "NUM_CARDS",
    "SUIT_NAMES",
    "Array",
    "Middle",
    "Record",
    "Rows",
    "Rules",
    "Stakes",
    "Step",
    "Trick",
    "above",
    "below",
    "by_seat",
    "card_aside",
    "card_label",
    "card_labels",
    "card_set",
    "cards",
    "compiled",
    "count",
    "counted",
    "feature_type",
    "flag",
    "highest",
    "highest_rank",
    "holds",
    "lay_down",
    "layout_with",
    "left_of",
    "lowest",
    "lowest_rank",
    "members",
    "nth",
    "number",
    "observe_common",
    "one_card",
    "one_hot",
    "one_of",
    "one_seat",
    "one_suit",
    "only",
    "put_bits",
    "put_choice",
    "put_tally",
    "rank_of",
    "ranks_in",
    "seat_at",
    "seat_from",
    "several",
    "suit_of",
    "table_with",
    "true_or_false",
    "whole_number",
    "whole_suit",
    "without_lowest",
]
