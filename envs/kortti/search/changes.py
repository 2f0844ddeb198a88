"""Changes to a *world*: the hands, draws and hidden moves of a deal.

`propose` makes changes that are as likely as their reverse, as Metropolis' rule needs. `mend`
makes the change that seems to bring a replay nearer to what a seat has seen.
"""

import numpy as np

from kortti.compiling.compiled import Array, Record, blank, compiled, kernel, record_type
from kortti.engine.bitsets import count, holds, lowest, nth, only, preferring, without_lowest
from kortti.engine.cards import NUM_CARDS
from kortti.engine.log import ACTOR, DRAW, RECEIVE, SEAT_BITS, SHOW, TURN_UP, VALUE, as_seen
from kortti.engine.shuffle import draw, substream
from kortti.engine.table import MAX_PLAYERS
from kortti.search.replay import ANY_MOVE, HIDDEN

WORLD = record_type(
    {
        "observer": 1,
        "players": 1,
        "movable": 1,  # The cards that may change places.
        "unseen": 1,  # Those of them that the observer has never seen.
        "hand": 1,  # The observer's hand now, or -1 if that is not to be matched.
        "reshuffles": 1,
        "events": 1,  # The length of the observer's history.
        "dealt": MAX_PLAYERS,
        # Where its last replay ended:
        "held": MAX_PLAYERS,
        "lacks": MAX_PLAYERS,
        "turn": 1,
        "legal": 1,
        "logged": 1,
    }
)
_NAMES = np.dtype([("name", "i1", (NUM_CARDS,)), ("holder", "i1", (NUM_CARDS,))])


@compiled
def _any_of(cards: int, stream: int) -> int:
    """-1 if there is none."""
    return nth(cards, draw(stream, count(cards))[1]) if cards else -1


@compiled
def _any_index(values: Array, flag: int, stream: int) -> int:
    """Of an entry that is not negative and has the bits of `flag`, or -1."""
    found, number = -1, 0
    for index in range(len(values)):
        if values[index] >= 0 and values[index] & flag == flag:
            number += 1
            found = index if substream(stream, index) % number == 0 else found
    return found


@compiled
def _exchange_later(a: int, b: int, draws: Array, movers: Array, moves: Array) -> None:
    for index in range(len(draws)):
        draws[index] = b if draws[index] == a else a if draws[index] == b else draws[index]
    for step in range(len(moves)):
        if movers[step] >= 0 and movers[step] & HIDDEN:
            moves[step] = b if moves[step] == a else a if moves[step] == b else moves[step]


@compiled
def _exchange(a: int, b: int, world: Record, draws: Array, movers: Array, moves: Array) -> None:
    if a >= 0 and b >= 0 and holds(world.movable, a) and holds(world.movable, b):
        for seat in range(world.players):
            if holds(world.dealt[seat], a) != holds(world.dealt[seat], b):
                world.dealt[seat] ^= only(a) | only(b)
        _exchange_later(a, b, draws, movers, moves)


@compiled
def _shuffle(
    tries: int, stream: int, world: Record, draws: Array, movers: Array, moves: Array
) -> None:
    """Exchange many unseen cards, but give none to a seat that is known to lack it."""
    names = blank(_NAMES)
    for card in range(NUM_CARDS):
        names.name[card], names.holder[card] = card, -1
        for seat in range(world.players):
            names.holder[card] = seat if holds(world.held[seat], card) else names.holder[card]
    for step in range(tries if world.unseen else 0):
        a = _any_of(world.unseen, substream(stream, 2 * step))
        b = _any_of(world.unseen, substream(stream, 2 * step + 1))
        is_barred = names.holder[a] >= 0 and holds(world.lacks[names.holder[a]], names.name[b])
        is_barred |= names.holder[b] >= 0 and holds(world.lacks[names.holder[b]], names.name[a])
        if not is_barred:
            names.name[a], names.name[b] = names.name[b], names.name[a]
    for seat in range(world.players):
        cards, world.dealt[seat] = world.dealt[seat], 0
        while cards:
            world.dealt[seat] |= only(int(np.int64(names.name[lowest(cards)])))
            cards = without_lowest(cards)
    for index in range(len(draws)):
        draws[index] = names.name[draws[index]] if draws[index] >= 0 else draws[index]
    for step in range(len(moves)):
        if movers[step] >= 0 and movers[step] & HIDDEN and 0 <= moves[step] < NUM_CARDS:
            moves[step] = names.name[moves[step]]


@compiled
def _redraw(card: int, stream: int, draws: Array, movers: Array, moves: Array) -> None:
    """Change one draw and what follows, which a card that was shuffled back in needs."""
    index, step = _any_index(draws, 0, stream), substream(stream, -1) % (len(moves) + 1)
    if index >= 0 and card >= 0:
        _exchange_later(draws[index], card, draws[index:], movers[step:], moves[step:])


@compiled
def _nudge(stream: int, world: Record, draws: Array, movers: Array, moves: Array) -> None:
    kind, hidden = draw(stream, 8)[1], _any_index(movers, HIDDEN, substream(stream, 0))
    has_draws, first, second = draws[0] >= 0, substream(stream, 1), substream(stream, 2)
    if kind < 4 and hidden >= 0:
        moves[hidden] = ANY_MOVE - 1 - max(moves[hidden], -1)
    elif (kind == 4 or (world.reshuffles and kind < 7)) and has_draws:
        _redraw(_any_of(world.movable, first), second, draws, movers, moves)
    elif kind in (0, 1, 5, 6) and (has_draws or hidden >= 0):
        a, b = _any_of(world.movable, first), _any_of(world.unseen or world.movable, second)
        _exchange(a, b, world, draws, movers, moves)
    else:
        a, others = _any_of(world.unseen, first), world.unseen
        for seat in range(world.players):
            others &= ~world.held[seat] if holds(world.held[seat], a) else -1
        b = _any_of(others, second)
        _exchange(a, b, world, draws, movers, moves)
        if kind == 7:  # Where seats lack much, only a ring of three cards may be open.
            _exchange(b, _any_of(world.unseen, substream(stream, 3)), world, draws, movers, moves)


@kernel()
def propose(
    tries: int, seed: int, worlds: Array, draws: Array, movers: Array, moves: Array
) -> None:
    """A shuffle of so many exchanges in each world, or for none a small change of any kind."""
    for row in range(len(worlds)):
        if tries:
            _shuffle(tries, substream(seed, row), worlds[row], draws[row], movers[row], moves[row])
        else:
            _nudge(substream(seed, row), worlds[row], draws[row], movers[row], moves[row])


@kernel()
def compare(worlds: Array, logs: Array, told: Array, alike: Array) -> None:
    """Count the first events of each replay that the observer sees as they were told."""
    for row in range(len(worlds)):
        world, log, same = worlds[row], logs[row], 0
        while same < min(world.events, world.logged, len(log)):
            actor, value = as_seen(log, same, world.observer, world.players)
            if told[row, same, 1] >= NUM_CARDS:  # A secret action may be revealed later.
                value = int(np.int64(log[same, VALUE]))
            if actor != told[row, same, 0] or value != told[row, same, 1]:
                break
            same += 1
        alike[row] = same


@compiled
def _in_one_go(events: Array, at: int, end: int) -> int:
    """The cards of an event, and of the next ones with the same actor."""
    cards = 0
    for row in range(at, min(end, len(events))):
        if events[row, ACTOR] != events[at, ACTOR] or not 0 <= events[row, VALUE] < NUM_CARDS:
            break
        cards |= only(int(np.int64(events[row, VALUE])))
    return cards


@compiled
def _suspects(
    stream: int, world: Record, log: Array, told: Array, at: int, fresh: int
) -> tuple[int, int]:
    """A card, and another that should have been in its place. `at` is the first event that is not
    as it was told, and the observer has seen none of the `fresh` cards before it."""
    first, second = substream(stream, 1), substream(stream, 2)
    pool = (
        preferring(world.movable, world.unseen if second & 2 else fresh)
        if second & 60
        else world.movable
    )
    if at == world.events:
        own = world.held[world.observer]
        return _any_of(own & ~world.hand, first), _any_of(world.hand & ~own, second)
    actor, wanted = int(np.int64(told[at, 0])), int(np.int64(told[at, 1]))
    seat, is_card = ((actor & SEAT_BITS) + world.observer) % world.players, 0 <= wanted < NUM_CARDS
    blamed = world.turn
    if at < min(world.logged, len(log)):
        kind, card = log[at, ACTOR] & ~SEAT_BITS, int(np.int64(log[at, VALUE]))
        if kind >= TURN_UP and kind == actor & ~SEAT_BITS and is_card and card != wanted:
            # Rules often pass or show a set in rising order, which each single change would upset.
            came, due = _in_one_go(log, at, world.logged), _in_one_go(told, at, world.events)
            if kind > DRAW and came & ~due and due & ~came:
                return lowest(came & ~due), lowest(due & ~came)
            return card, wanted
        if kind > DRAW and first & 3:  # That card should not have moved, or been shown.
            return card, _any_of(pool, second)
        blamed = draw(substream(stream, 3), world.players)[1]
    elif actor < TURN_UP and is_card:
        blamed = seat if not holds(world.held[seat], wanted) else blamed
    if actor >= RECEIVE:
        blamed = seat if actor >= SHOW else draw(substream(stream, 3), world.players)[1]
    held = world.held[blamed] & world.movable
    if (
        is_card
        and not holds(world.held[blamed], wanted)
        and (actor >= RECEIVE or (actor < TURN_UP and blamed == seat))
    ):
        return _any_of(preferring(held, pool), first), wanted
    # The cards that the seat on turn could play instead are what bars a move.
    held = preferring(held & ~(only(wanted) * is_card), world.legal if first & 12 else -1)
    return _any_of(preferring(held, pool if first & 3 else -1), first), _any_of(
        pool & ~world.held[blamed], second
    )


@compiled
def _mend(
    stream: int,
    world: Record,
    log: Array,
    told: Array,
    at: int,
    draws: Array,
    movers: Array,
    moves: Array,
) -> bool:
    """False if it sees no likely cause."""
    fresh = world.movable
    for row in range(at):
        fresh &= ~only(int(np.int64(told[row, 1]))) if 0 <= told[row, 1] < NUM_CARDS else -1
    a, b = _suspects(stream, world, log, told, at, fresh)
    if a < 0 or b < 0 or (at == world.events and world.hand < 0):
        return False
    if not holds(fresh, a) or not holds(fresh, b):  # Renaming them would undo earlier events.
        for step in range(len(moves) - 1, -1, -1):
            is_hidden = movers[step] >= 0 and movers[step] & HIDDEN != 0
            if is_hidden and moves[step] == b and substream(stream, step) & 1:
                moves[step] = ANY_MOVE - 1 - b
                return True
        for index in range(len(draws) - 1, -1, -1):
            if draws[index] == a and stream & 48:
                step = substream(stream, -2) % (len(moves) + 1)
                _exchange_later(a, b, draws[index:], movers[step:], moves[step:])
                return True
    _exchange(a, b, world, draws, movers, moves)
    return True


@kernel()
def mend(
    seed: int,
    worlds: Array,
    logs: Array,
    told: Array,
    alike: Array,
    draws: Array,
    movers: Array,
    moves: Array,
) -> None:
    for row in range(len(worlds)):
        world, stream, own = (
            worlds[row],
            substream(seed, row),
            (draws[row], movers[row], moves[row]),
        )
        if stream & 7 == 0 or not _mend(stream, world, logs[row], told[row], alike[row], *own):
            _nudge(substream(stream, -1), world, *own)
