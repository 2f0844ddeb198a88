"""The `tips` player. `min` and `max` keep the first of equals, so sorting breaks ties by id."""

from oracle.cards import highest, lowest, lowest_of_each_suit, of_suit, rank, suit
from oracle.davoserjazz import SEVENS
from oracle.newmarket import Newmarket


def tips(game):
    legal = game.legal()
    hand = game.hands[game.mover]
    if len(legal) == 1:
        return min(legal)
    if isinstance(game, Newmarket):
        return newmarket_lead(game, hand)
    if game.kind == SEVENS:
        return max(sorted(legal), key=lambda one: length(hand, one))
    if game.kind == 5:
        return highest(legal)
    if not game.trick:
        leads = sorted(lowest_of_each_suit(hand))
        return min(leads, key=lambda one: 2 * length(hand, one) + rank(one))
    penalty_cards = set(game.penalties)
    if not of_suit(hand, game.suit_led()):
        return highest(hand & penalty_cards or hand)
    losing = {one for one in legal if rank(one) < rank(game.best_of_trick())}
    if losing:
        return highest(losing & penalty_cards or losing)
    winning = legal - penalty_cards or legal
    return highest(winning) if len(game.trick) == game.num_players - 1 else lowest(winning)


def length(hand, one):
    return len(of_suit(hand, suit(one)))


def newmarket_lead(game, hand):
    def worth(lead):
        chips = sum(game.boodle.get(one, 0) for one in of_suit(hand, suit(lead)))
        return chips, length(hand, lead)

    return max(sorted(lowest_of_each_suit(game.permitted())), key=worth)
