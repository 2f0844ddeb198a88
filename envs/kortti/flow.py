"""The course of an episode in any game: dealing, moving and going on to the next deal.

`rules` is the game's rules module. `script` holds the hands of any scripted deals, by deal and
seat; a deal whose first hand is empty is shuffled.
"""

from types import ModuleType

from kortti.bitsets import holds, lowest, several
from kortti.cards import NUM_ACTIONS
from kortti.compiled import Array, Record, compiled
from kortti.games.table import MAX_PLAYERS, NOBODY, left_of
from kortti.shuffle import deal_hands, draw, substream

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
def is_legal(legal: int, move: int) -> bool:
    return 0 <= move < NUM_ACTIONS and holds(legal, move)


@compiled
def advance(rules: ModuleType, table: Record, script: Array, move: int, skip: int) -> None:
    """Make a legal move, and the forced ones after it that `skip` asks for."""
    while True:
        rules.play(table, move)
        if not table.deal_over:
            table.legal = rules.legal_moves(table)
        elif table.deal + 1 == table.deals_total:
            rules.end_episode(table)
            table.legal = 0
            return
        else:
            table.deal += 1
            table.dealer = left_of(table, table.dealer)
            _begin_deal(rules, table, script)
            if skip == SKIP_WITHIN_DEAL:
                return
        if skip == SKIP_NONE or several(table.legal):
            return
        move = lowest(table.legal)


@compiled
def report(table: Record, rewards: Array) -> None:
    """Give out the chips that have moved since the last report."""
    for seat in range(MAX_PLAYERS):  # Unrolled, where a varying length would be vectorised.
        if seat < table.players:
            rewards[seat] = table.chips[seat] - table.reported[seat]
        table.reported[seat] = table.chips[seat]
