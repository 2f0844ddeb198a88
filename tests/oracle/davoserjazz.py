"""Davoserjazz, and Fan-Tan, which is its last deal."""

from oracle.cards import PACK, PASS, RANKS, SUITS, card, cards, highest, of_suit, suit
from oracle.table import Table

REMOVED = {3: "2D", 4: "", 5: "2D 2H", 6: "2C 2D 2H 2S", 7: "2D 2H 2S"}
HAND_SIZE = {3: 17, 4: 13, 5: 10, 6: 8, 7: 7}
SHARES = {3: (1,), 4: (1,), 5: (2, 1), 6: (3, 2, 1), 7: (3, 2, 1)}
CARD_PENALTIES = {
    2: dict.fromkeys(of_suit(PACK, SUITS.index("C")), 1),
    3: dict.fromkeys(cards("QC QD QH QS"), 5),
    4: {card("KC"): 15},
}
SEVENS = 6


class Davoserjazz(Table):
    def __init__(
        self, num_players=4, games=1, deals=(1, 2, 3, 4, 5, 6), payout=None, ace_low=False
    ):
        super().__init__(num_players)
        self.pack = PACK - cards(REMOVED[num_players])
        self.hand_size = HAND_SIZE[num_players]
        self.games = games
        self.schedule = list(deals) * games
        self.num_deals = len(self.schedule)
        self.payout = payout or SHARES[num_players]
        self.ace_low = ace_low
        self.pot = 0

    def begin_deal(self):
        super().begin_deal()
        self.kind = self.schedule[self.deal_index]
        self.penalties = CARD_PENALTIES.get(self.kind, {})
        self.trick = []  # (seat, card), in the order played
        self.finished = []

    def chips_on_table(self):
        return self.pot

    def legal(self):
        hand = self.hands[self.mover]
        if self.kind == SEVENS:
            return hand & self.playable() or {PASS}
        if self.trick:
            return of_suit(hand, self.suit_led()) or set(hand)
        return set(hand)

    def resolve(self, move):
        if self.kind == SEVENS:
            self.resolve_sevens(move)
        else:
            self.resolve_trick(move)

    def pay(self, seat, chips):
        self.balance[seat] -= chips
        self.pot += chips

    def suit_led(self):
        return suit(self.trick[0][1])

    def best_of_trick(self):
        return highest(of_suit({one for _, one in self.trick}, self.suit_led()))

    def resolve_trick(self, move):
        self.trick.append((self.mover, move))
        if suit(move) != self.suit_led():
            self.lacks[self.mover] |= of_suit(PACK, self.suit_led())
        if len(self.trick) < self.num_players:
            self.mover = self.left_of(self.mover)
            return
        winner = next(seat for seat, one in self.trick if one == self.best_of_trick())
        last_trick = not self.hands[winner]
        if self.kind == 1:
            self.pay(winner, 1)
        elif self.kind == 5:
            self.pay(winner, 20 if last_trick else 0)
        else:
            self.pay(winner, sum(self.penalties.get(one, 0) for _, one in self.trick))
        self.trick = []
        self.mover = winner
        if last_trick:
            self.end_deal()

    def playable(self):
        """The cards that would extend the table, whoever holds them."""
        ranks = "A23456789TJQK" if self.ace_low else RANKS
        down = self.all_played()
        found = set()
        for letter in SUITS:
            row = [one for one in (card(r + letter) for r in ranks) if one in self.pack]
            laid = [place for place, one in enumerate(row) if one in down]
            if not laid:
                found.add(card("7" + letter))
                continue
            ends = (laid[0] - 1, laid[-1] + 1)
            found |= {row[place] for place in ends if 0 <= place < len(row)}
        return found

    def resolve_sevens(self, move):
        if move == PASS:
            self.pay(self.mover, 1)
            self.lacks[self.mover] |= self.playable()
        elif not self.hands[self.mover]:
            self.finished.append(self.mover)
        if len(self.finished) == len(self.payout):
            final_pot = self.pot
            for seat, weight in zip(self.finished, self.payout, strict=True):
                self.pay(seat, -(final_pot * weight // sum(self.payout)))
            self.end_deal()
            return
        self.mover = self.left_of(self.mover)
        while self.mover in self.finished:
            self.mover = self.left_of(self.mover)


class FanTan(Davoserjazz):
    def __init__(self, num_players=4, games=1, payout=None, ace_low=False):
        super().__init__(num_players, games, (SEVENS,), payout, ace_low)
