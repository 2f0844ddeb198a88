"""The rules of Gin Rummy, and what a seat sees."""

from dataclasses import dataclass, field

from kortti import kit
from kortti.games.gin_rummy import melds
from kortti.kit import NO_CARD, NOBODY, Record, compiled, only

STOCK, UPCARD, PASS, KNOCK = range(52, 56)
OFFER, SECOND_OFFER, STOCK_ONLY, DRAW, DISCARD, KNOCKING, WALL = range(7)
WALL_SIZE, MOST_UPCARDS = 2, 50

TABLE = kit.table_with(
    **dict.fromkeys(("target", "knock_card", "gin_bonus", "undercut_bonus"), 1),
    **dict.fromkeys(("phase", "upcard", "taken", "put_back", "upcards", "knocker"), 1),
    unmelded=2,  # By seat after a knock, as are the cards in sets.
    sets=2,
)
LAYOUT = kit.layout_with(
    kit.one_hot("phase", 7, "First offer, second offer, stock only, draw, discard, knock, wall."),
    kit.one_card("upcard", "The card on offer."),
    kit.one_card("taken", "The upcard that the seat on turn has just taken."),
    kit.flag("put_back", "Whether the last turn put back the upcard that it took."),
    kit.number("upcards", MOST_UPCARDS, "The upcards taken after the first offers."),
    kit.number("stock", 31, "The cards in the stock."),
    kit.cards("known", "The cards that the opponent has taken face up, and holds."),
    kit.cards("unmelded", "The observer's cards that are in no meld, at its best."),
    kit.number("deadwood", 110, "Their value."),
    kit.cards("wanted", "The cards that would make or extend a meld with the observer's."),
    kit.flag("upcard_melds", "Whether the upcard is one of those."),
    kit.number("knock_card", 10, "The most deadwood with which one may knock."),
    kit.number("bonuses", 100, "For gin, and for an undercut.", 2),
    kit.match_view(2),
)


@dataclass(frozen=True)
class GinRules(kit.MatchRules):
    seats, hand_size = (2,), 10

    knock_card: int = field(default=10, metadata={"help": "The most deadwood for a knock."})
    gin_bonus: int = field(default=25, metadata={"help": "For a knock with no deadwood."})
    undercut_bonus: int = field(default=25, metadata={"help": "For having less than the knocker."})

    def __post_init__(self) -> None:
        super().__post_init__()
        self.keep(
            knock_card=kit.whole_number("knock_card", self.knock_card, 0, 10),
            gin_bonus=kit.whole_number("gin_bonus", self.gin_bonus, 0, 100),
            undercut_bonus=kit.whole_number("undercut_bonus", self.undercut_bonus, 0, 100),
        )

    @property
    def zero_sum(self) -> bool:
        return self.target is None

    def pays_alike(self, views: kit.Array) -> bool:
        return bool((views["bonuses"] == (self.gin_bonus, self.undercut_bonus)).all())


@compiled
def begin_deal(table: Record) -> None:
    table.phase, table.upcard = OFFER, kit.turn_up(table)
    table.taken, table.knocker = NO_CARD, NOBODY
    table.put_back = table.upcards = 0


@compiled
def legal_moves(table: Record) -> int:
    phase, hand = table.phase, table.hands[table.turn]
    if phase <= SECOND_OFFER:
        return only(UPCARD) | only(PASS)
    if phase <= DRAW:
        return only(STOCK) | only(UPCARD) * (phase == DRAW)
    eleven = hand | only(table.upcard) if phase == WALL else hand
    discards = melds.knocking_discards(eleven, table.knock_card)
    if phase == KNOCKING:
        return discards
    return (only(PASS) if phase == WALL else hand) | only(KNOCK) * (discards != 0)


@compiled
def score_knock(table: Record, seat: int) -> None:
    kit.show_hands(table)
    own, own_sets, other, other_sets = melds.showdown(table.hands[seat], table.hands[1 - seat])
    table.knocker, table.unmelded[seat], table.unmelded[1 - seat] = seat, own, other
    table.sets[seat], table.sets[1 - seat] = own_sets, other_sets
    lead = melds.value(other) - melds.value(own)
    points = lead + table.gin_bonus * (own == 0) if lead >= 0 else table.undercut_bonus - lead
    winner = seat if lead >= 0 else 1 - seat
    table.chips[winner] += points
    table.chips[1 - winner] -= points * (table.target == 0)  # In a match, each has its own score.
    kit.end_deal(table, 1)


@compiled
def discard(table: Record, card: int) -> None:
    kit.lay_down(table, card)
    if table.phase == KNOCKING:
        score_knock(table, table.turn)
    elif card == table.taken and table.put_back:
        kit.end_deal(table, 1)
    table.upcard, table.put_back, table.taken = card, card == table.taken, NO_CARD
    table.phase = WALL if kit.stock_size(table) == WALL_SIZE else DRAW
    table.turn = 1 - table.turn


@compiled
def play(table: Record, move: int) -> None:
    phase = table.phase
    table.upcards += move == UPCARD and phase == DRAW
    if move < kit.NUM_CARDS:
        discard(table, move)
    elif table.upcards == MOST_UPCARDS or (move == PASS and phase == WALL):
        kit.end_deal(table, 1)
    elif move == PASS:
        table.phase, table.turn = phase + 1, 1 - table.turn
    else:
        if move == STOCK:
            kit.draw_card(table, table.turn)
        elif phase != DISCARD:
            kit.take_card(table, table.turn, table.upcard)
            table.taken = table.upcard
        table.phase, table.upcard = KNOCKING if move == KNOCK else DISCARD, NO_CARD


@compiled
def observe(table: Record, observer: int, view: Record) -> None:
    kit.observe_common(table, observer, view)
    kit.observe_match(table, observer, view, 1)
    view.phase, view.upcard, view.taken = table.phase, table.upcard, table.taken
    view.put_back, view.upcards, view.stock = table.put_back, table.upcards, kit.stock_size(table)
    view.known = kit.known_cards(table, observer, 1 - observer)
    view.unmelded, view.wanted = melds.unmelded(view.hand), melds.wanted(view.hand)
    view.deadwood, view.knock_card = melds.value(view.unmelded), table.knock_card
    view.upcard_melds = kit.holds(view.wanted, table.upcard)
    view.bonuses[0], view.bonuses[1] = table.gin_bonus, table.undercut_bonus
