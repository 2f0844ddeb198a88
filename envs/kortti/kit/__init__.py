"""What a game is written with. docs/your_own_game.md is the guide."""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import (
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
from kortti.engine.cards import FULL_PACK, NO_CARD, NO_SUIT, NUM_CARDS, SUIT_NAMES, members
from kortti.engine.layout import by_seat, cards, flag, number, one_card, one_hot, one_seat, one_suit
from kortti.engine.observation import layout_with, observe_common, seat_at, seat_from
from kortti.engine.options import Rules, one_of, true_or_false, whole_number
from kortti.engine.scene import Middle, Rows, Stakes, Trick
from kortti.engine.shuffle import card_aside
from kortti.engine.step import Step
from kortti.engine.table import MAX_PLAYERS, NOBODY, lay_down, left_of, table_with
from kortti.kit.features import feature_type, put_bits, put_choice, put_tally
from kortti.text.typed import card_set
from kortti.text.words import card_label, card_labels, counted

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
