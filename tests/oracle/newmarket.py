"""Newmarket, for a whole evening."""

from oracle.cards import PACK, RANKS, card, lowest_of_each_suit, of_suit, rank, suit
from oracle.table import Table

HAND_SIZE = {3: 15, 4: 12, 5: 9, 6: 8, 7: 7}


class Newmarket(Table):
    def __init__(
        self,
        num_players=4,
        rounds=1,
        fouls=False,
        lead_passes="once",
        boodle=("AH", "KD", "QS", "JC"),
    ):
        super().__init__(num_players)
        self.pack = PACK
        self.hand_size = HAND_SIZE[num_players]
        self.rounds = rounds
        self.num_deals = rounds * num_players
        self.fouls = fouls
        self.lead_passes = lead_passes
        self.boodle = {card(name): 0 for name in boodle}

    def begin_deal(self):
        super().begin_deal()
        self.due = None  # the card that must be played next; None when the mover leads
        self.stopped_suit = self.barred_suit = None
        self.false_leads = {}  # card: seat
        for seat in self.seats:
            for one in self.boodle:
                self.balance[seat] -= 1
                self.boodle[one] += 1

    def chips_on_table(self):
        return sum(self.boodle.values())

    def permitted(self):
        return {one for one in self.hands[self.mover] if suit(one) != self.barred_suit}

    def legal(self):
        if self.due is not None:
            return {self.due}
        return self.permitted() if self.fouls else lowest_of_each_suit(self.permitted())

    def transfer(self, payer, payee, chips):
        self.balance[payer] -= chips
        self.balance[payee] += chips

    def resolve(self, move):
        seat = self.mover
        if self.due is None:
            self.judge_lead(seat, move)
        self.stopped_suit = None
        if move in self.boodle and seat not in self.false_leads.values():
            self.balance[seat] += self.boodle[move]
            self.boodle[move] = 0
        if not self.hands[seat]:
            self.go_out(seat)
            return
        if RANKS[rank(move)] != "A":
            for holder in self.seats:
                if move + 1 in self.hands[holder]:
                    self.mover, self.due = holder, move + 1
                    return
            for anyone in self.seats:
                self.lacks[anyone].add(move + 1)
        self.stop(seat, suit(move))

    def judge_lead(self, seat, lead):
        lower = {one for one in of_suit(PACK, suit(lead)) if rank(one) < rank(lead)}
        if lower & self.hands[seat]:
            self.false_leads[lead] = seat
            for opponent in self.clockwise_from(seat)[1:]:
                self.transfer(seat, opponent, 1)
        else:
            self.lacks[seat] |= lower

    def stop(self, stopper, stopped_suit):
        self.due = None
        self.stopped_suit = stopped_suit
        other_suits = PACK - of_suit(PACK, stopped_suit)
        asked = self.clockwise_from(stopper)
        for seat in asked if self.lead_passes == "around" else asked[:2]:
            if self.hands[seat] & other_suits:
                self.mover, self.barred_suit = seat, stopped_suit
                return
            self.lacks[seat] |= other_suits
        self.mover, self.barred_suit = stopper, None

    def go_out(self, winner):
        for seat in self.seats:
            self.transfer(seat, winner, len(self.hands[seat]))
        self.end_deal()
        if self.over:
            share, rest = divmod(self.chips_on_table(), self.num_players)
            assert rest == 0
            self.balance = [chips + share for chips in self.balance]
            self.boodle = dict.fromkeys(self.boodle, 0)
