"""The course of an episode in any game: dealing, moving and going on to the next deal.

`rules` is the game's rules module. `script` holds the hands of any scripted deals, by deal and
seat; a deal whose first hand is empty is shuffled.
"""

from types import ModuleType

from kortti.compiling.compiled import Array, Record, compiled
from kortti.engine.bitsets import holds, lowest, several
from kortti.engine.cards import MAX_ACTIONS
from kortti.engine.shuffle import deal_hands, draw, substream
from kortti.engine.table import MAX_PLAYERS, NOBODY, left_of

# Which forced moves are played automatically.
SKIP_NONE, SKIP_WITHIN_DEAL, SKIP_ALL = range(3)


@compiled
def _stream(table: Record, number: int) -> int:
    return substream(substream(substream(table.seed, -1), table.episode + 1), number + 1)


@compiled
def _begin_deal(rules: ModuleType, table: Record, script: Array) -> None:
    scripted = table.deal < table.scripted_deals and script[table.deal, 0] != 0
    if not scripted:
        deal_hands(table, _stream(table, table.deal + 1))
    for seat in range(table.players):
        if scripted:
            table.hands[seat] = script[table.deal, seat]
        table.played[seat] = table.lacks[seat] = 0
    table.all_played = 0
    table.deal_over = False
    table.turn = left_of(table, table.dealer)
    rules.begin_deal(table)
    table.legal = rules.legal_moves(table)


@compiled
def begin_episode(rules: ModuleType, table: Record, script: Array, dealer: int) -> None:
    """Deal the first hands of `table.episode`. A dealer of NOBODY is drawn at random."""
    table.dealer = draw(_stream(table, 0), table.players)[1] if dealer == NOBODY else dealer
    table.deal = 0
    for seat in range(table.players):
        table.chips[seat] = table.reported[seat] = 0
    rules.begin_episode(table)
    _begin_deal(rules, table, script)


@compiled
def next_episode(rules: ModuleType, table: Record, script: Array) -> None:
    table.episode += 1
    table.scripted_deals = 0
    begin_episode(rules, table, script, NOBODY)


@compiled
def in_last_deal(table: Record) -> bool:
    return table.deal + 1 == table.deals_total


@compiled
def next_deal(rules: ModuleType, table: Record, script: Array) -> None:
    table.deal += 1
    table.dealer = left_of(table, table.dealer)
    _begin_deal(rules, table, script)


@compiled
def is_legal(legal: int, move: int) -> bool:
    return 0 <= move < MAX_ACTIONS and holds(legal, move)


@compiled
def play_in_deal(rules: ModuleType, table: Record, move: int, skip_forced: bool) -> None:
    """Make a legal move, and perhaps the forced ones after it. A deal's end leaves none legal."""
    while True:
        rules.play(table, move)
        if table.deal_over:
            if in_last_deal(table):
                rules.end_episode(table)
            table.legal = 0
            return
        table.legal = rules.legal_moves(table)
        if not skip_forced or several(table.legal) or not table.legal:
            return
        move = lowest(table.legal)


@compiled
def advance(rules: ModuleType, table: Record, script: Array, move: int, skip: int) -> None:
    """Like `play_in_deal`, but going on to the next deal."""
    while True:
        play_in_deal(rules, table, move, skip != SKIP_NONE)
        if not table.deal_over or in_last_deal(table):
            return
        next_deal(rules, table, script)
        if skip != SKIP_ALL or several(table.legal) or not table.legal:
            return
        move = lowest(table.legal)


@compiled
def report(table: Record, rewards: Array) -> None:
    """Give out the chips that have moved since the last report."""
    for seat in range(MAX_PLAYERS):  # Unrolled, where a varying length would be vectorised.
        if seat < table.players:
            rewards[seat] = table.chips[seat] - table.reported[seat]
        table.reported[seat] = table.chips[seat]


@compiled
def lead_of(table: Record, seat: int) -> int:
    """A seat's chips above the table's mean, times the players, so that ties are exact."""
    lead = table.players * table.chips[seat]
    for other in range(MAX_PLAYERS):
        lead -= table.chips[other]
    return lead
