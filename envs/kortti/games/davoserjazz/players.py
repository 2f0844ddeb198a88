"""What `tips`, search and the network need, each by the kind of deal."""

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import count, holds
from kortti.games.sevens import features as sevens_features
from kortti.games.sevens import search as sevens_search
from kortti.games.sevens import tells as sevens_tells
from kortti.games.sevens import tips as sevens_tips
from kortti.games.sevens.rules import SEVENS_DEAL
from kortti.games.tricks import features as tricks_features
from kortti.games.tricks import tells as tricks_tells
from kortti.games.tricks import tips as tricks_tips
from kortti.games.tricks.rules import CHIPS_A_CARD, CHIPS_A_TRICK, PENALTY_CARDS, best_card

EXPERTS = (tricks_features, sevens_features)
TELLS = (tricks_tells, sevens_tells)


@compiled
def expert_for(view: Record) -> int:
    return 1 if view.stage == SEVENS_DEAL else 0


@compiled
def candidates(view: Record, legal: int) -> int:
    return legal if view.stage == SEVENS_DEAL else tricks_features.candidates(view, legal)


@compiled
def choose(view: Record, legal: int) -> int:
    if view.stage == SEVENS_DEAL:
        return sevens_tips.choose(view, legal)
    return tricks_tips.choose(view, legal)


@compiled
def is_settled(view: Record) -> bool:
    return tricks_features.is_settled(view)


@compiled
def restore(view: Record, table: Record) -> bool:
    possible = sevens_search.restore(view, table)
    sevens_search.restore_games(view, table, count(view.stages))
    table.stage, table.stages = view.stage, view.stages
    table.trick, table.suit_led, table.leader = view.trick, view.suit_led, view.leader
    if view.stage < 0 or not holds(view.stages, view.stage):
        return False
    if view.stage == SEVENS_DEAL:
        return possible
    for seat in range(view.players):
        if view.trick and holds(view.played[seat], best_card(view.trick, view.suit_led)):
            table.taker = seat
    return 0 <= view.leader < view.players


def rewind(table: Record, moves: Array) -> None:
    if (kind := table["stage"]) == SEVENS_DEAL:
        sevens_search.rewind(table, moves)
    else:
        tricks = len(moves) // table["players"]
        costly = (PENALTY_CARDS[kind] >> moves[: tricks * table["players"], 1] & 1).sum()
        table["pot"] = max(
            table["pot"] - CHIPS_A_TRICK[kind] * tricks - CHIPS_A_CARD[kind] * costly, 0
        )
    table["stage"] -= 1  # Beginning a deal moves on to the next kind.
