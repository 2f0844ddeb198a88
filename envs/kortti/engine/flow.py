"""The course of an episode in any game: dealing, moving and going on to the next deal.

`rules` is the game's rules module. `script` has a row for each scripted deal: the hands by seat,
which are shuffled if the first is empty, and then the draws.
"""

from types import ModuleType

from kortti.compiling.compiled import Array, Record, compiled, copy_start
from kortti.engine.bitsets import holds, only
from kortti.engine.cards import FULL_PACK, NUM_CARDS, NUM_SUITS
from kortti.engine.log import EVERYONE, SEEN_BY, note
from kortti.engine.moves import as_pair, first, has_any, has_choice, legal_of
from kortti.engine.shuffle import deal_hands, deal_stream, draw
from kortti.engine.stock import plan_draws, take_stock
from kortti.engine.table import MAX_PLAYERS, NOBODY, left_of

# Which forced moves are played automatically.
SKIP_NONE, SKIP_WITHIN_DEAL, SKIP_ALL = range(3)
SAME_EPISODE = -2


@compiled
def offer_moves(rules: ModuleType, table: Record) -> None:
    if len(table._draws) > 1:
        take_stock(table)
    moves, actions = as_pair(rules.legal_moves(table))
    if len(table._legal_actions) > 1:
        table.legal = moves & FULL_PACK
        table._legal_actions[0] = actions | moves >> NUM_CARDS & 0xFFF
    else:
        table.legal = moves | actions << NUM_CARDS
    table._in_play = has_any(legal_of(table))


@compiled
def clear_deal(table: Record) -> None:
    """Forget the last deal, but for the game's own fields."""
    table._stock, table._held = table.pack, 0
    for seat in range(MAX_PLAYERS):
        table.played[seat] = table.lacks[seat] = table._partners[seat] = 0
    for observer in range(len(table._seen)):
        table._seen[observer] = 0
        for seat in range(len(table._seen)):
            table._known[observer, seat] = 0
    table.all_played = table.deal_over = table._is_last = table._events = table._out[0] = 0
    table._drawn = table._aside_at = table._trumps[0] = table._promoted = 0
    table._trump_suit = NUM_SUITS
    if len(table._draws) > 1:
        take_stock(table)


@compiled
def begin_play(rules: ModuleType, table: Record) -> None:
    """Begin a deal whose hands are dealt and whose draws are planned."""
    clear_deal(table)
    table.turn = left_of(table, table.dealer)
    copy_start(table, table._opening)
    rules.begin_deal(table)
    offer_moves(rules, table)


@compiled
def _deal_hands(table: Record, script: Array) -> None:
    if table._sizes:
        table.hand_size = table._hand_sizes[table.deal % table._sizes]
    is_scripted, pack, table._planned = table.deal < table.scripted_deals, table.pack, 0
    if is_scripted:
        plan_draws(table, script[table.deal, MAX_PLAYERS:])
    if is_scripted and script[table.deal, 0]:
        for seat in range(table.players):
            table.hands[seat] = script[table.deal, seat]
    else:
        for index in range(table._planned):
            pack &= ~only(table._draws[index])
        deal_hands(table, pack, deal_stream(table, table.deal + 1))


@compiled
def deal_next(rules: ModuleType, table: Record, script: Array, dealer: int) -> None:
    """The next deal, or with a `dealer` the first of `table.episode`. NOBODY draws one."""
    if dealer == SAME_EPISODE:
        table.deal, table.dealer = table.deal + 1, left_of(table, table.dealer)
    else:
        drawn = draw(deal_stream(table, 0), table.players)[1]
        table.deal, table.dealer, table._misdrawn = 0, drawn if dealer == NOBODY else dealer, 0
        for seat in range(table.players):
            table.chips[seat] = table.reported[seat] = 0
        rules.begin_episode(table)
    _deal_hands(table, script)
    begin_play(rules, table)


@compiled
def make_last_deal(table: Record) -> None:
    """The episode ends when this deal does."""
    table._is_last = True


@compiled
def in_last_deal(table: Record) -> bool:
    return table._is_last != 0 or table.deal + 1 == table.deals_total


@compiled
def make_move(rules: ModuleType, table: Record, move: int) -> None:
    """A card that is not laid face up is seen by its player alone."""
    seat, row = table.turn, table._events
    note(table, seat, move, EVERYONE)
    table._shown_now = 0
    rules.play(table, move)
    is_hidden = move < NUM_CARDS and not holds(table.all_played | table._shown_now, move)
    if is_hidden and row < len(table._log):
        table._log[row, SEEN_BY] = only(seat)


@compiled
def after_move(rules: ModuleType, table: Record) -> None:
    if not table.deal_over:
        offer_moves(rules, table)
        return
    if in_last_deal(table):
        rules.end_episode(table)
    table.legal = table._legal_actions[0] = table._in_play = 0


@compiled
def play_in_deal(rules: ModuleType, table: Record, move: int, skip_forced: bool) -> None:
    """Make a legal move, and perhaps the forced ones after it. A deal's end leaves none legal."""
    while True:
        make_move(rules, table, move)
        after_move(rules, table)
        if not skip_forced or has_choice(legal_of(table)) or not table._in_play:
            return
        move = first(legal_of(table))


@compiled
def advance(rules: ModuleType, table: Record, script: Array, move: int, skip: int) -> None:
    """Like `play_in_deal`, but going on to the next deal."""
    while True:
        play_in_deal(rules, table, move, skip != SKIP_NONE)
        if not table.deal_over or in_last_deal(table):
            return
        deal_next(rules, table, script, SAME_EPISODE)
        if skip != SKIP_ALL or has_choice(legal_of(table)) or not table._in_play:
            return
        move = first(legal_of(table))


@compiled
def report(table: Record, rewards: Array) -> bool:
    """Give out the chips that have moved since the last report. False if none have."""
    has_paid = False
    for seat in range(MAX_PLAYERS):  # Unrolled, where a varying length would be vectorised.
        if seat < table.players:
            rewards[seat] = table.chips[seat] - table.reported[seat]
        has_paid |= table.reported[seat] != table.chips[seat]
        table.reported[seat] = table.chips[seat]
    return has_paid
