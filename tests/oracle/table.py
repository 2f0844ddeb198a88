"""What the three games share: seats, hands, chips and the rotating deal."""

from oracle.cards import PASS


class Table:
    """`pack`, `hand_size` and `num_deals` are known before `start` is given the deals."""

    def __init__(self, num_players):
        self.num_players = num_players
        self.seats = range(num_players)
        self.balance = [0] * num_players
        self.over = False

    def shuffled_deals(self, rng):
        deals = []
        for _ in range(self.num_deals):
            pack = rng.sample(sorted(self.pack), len(self.pack))
            deals.append([[pack.pop() for _ in range(self.hand_size)] for _ in self.seats])
        return deals

    def start(self, dealer, deals):
        self.deals = deals
        self.deal_index = 0
        self.dealer = dealer
        self.begin_deal()
        return self

    def begin_deal(self):
        self.hands = [set(hand) for hand in self.deals[self.deal_index]]
        self.played = [set() for _ in self.seats]
        self.history = []  # (seat, move), in this deal
        self.lacks = [set() for _ in self.seats]
        self.mover = self.left_of(self.dealer)

    def end_deal(self):
        if self.deal_index + 1 == self.num_deals:
            self.over = True
        else:
            self.deal_index += 1
            self.dealer = self.left_of(self.dealer)
            self.begin_deal()

    def left_of(self, seat):
        return (seat + 1) % self.num_players

    def clockwise_from(self, seat):
        return [(seat + step) % self.num_players for step in self.seats]

    def all_played(self):
        return set().union(*self.played)

    def play(self, move):
        assert not self.over
        assert move in self.legal()
        self.history.append((self.mover, move))
        if move != PASS:
            self.hands[self.mover].remove(move)
            self.played[self.mover].add(move)
        self.resolve(move)
