"""What each field of an observation should hold, worked out from the oracle's position."""

import oracle
from oracle.cards import rank, suit
from oracle.davoserjazz import SEVENS


def expected_view(game, observer):
    view = common_fields(game, observer) | {"padding": []}
    if isinstance(game, oracle.Newmarket):
        return view | newmarket_fields(game, observer)
    view |= sevens_fields(game, observer)
    return view if isinstance(game, oracle.FanTan) else view | trick_fields(game, observer)


def padded(values, filler, length=7):
    return [*values, *[filler] * (length - len(values))]


def common_fields(game, observer):
    seats = game.clockwise_from(observer)
    unplayed = game.pack - game.all_played()
    return {
        "hand": sorted(game.hands[observer]),
        "unseen": sorted(unplayed - game.hands[observer]),
        "played": padded([sorted(game.played[seat]) for seat in seats], []),
        "lacks": padded([sorted(game.lacks[seat] & unplayed) for seat in seats], []),
        "hand_sizes": padded([len(game.hands[seat]) for seat in seats], 0),
        "players": game.num_players,
        "dealer": seats.index(game.dealer),
        "deals_left": len(game.deals[game.deal_index + 1 :]),
    }


def sevens_fields(game, observer):
    places = {seat: place for place, seat in enumerate(game.finished, 1)}
    return {
        "pot": game.pot,
        "places": padded([places.get(seat, 0) for seat in game.clockwise_from(observer)], 0),
        "games": game.games,
        "payout": padded(game.payout, 0, length=6),
        "ace_low": game.ace_low,
    }


def trick_fields(game, observer):
    leader = game.trick[0][0] if game.trick else game.mover
    return {
        "stages": sorted({kind - 1 for kind in game.schedule}),
        "stage": game.kind - 1,
        "trick": sorted(card for _, card in game.trick),
        "suit_led": game.suit_led() if game.trick else None,
        "leader": None if game.kind == SEVENS else game.clockwise_from(observer).index(leader),
        "penalty_cards": sorted(game.penalties.keys() & game.pack),
        "chips_a_card": max(game.penalties.values(), default=0),
    }


def newmarket_fields(game, observer):
    last_player, last_card = game.history[-1] if game.history else (None, None)
    return {
        "run_card": last_card if game.stopped_suit is None else None,
        "stopped_suit": game.stopped_suit,
        "last_player": game.clockwise_from(observer).index(last_player) if game.history else None,
        "boodle": sorted(game.boodle),
        "boodle_chips": [chips for _, chips in sorted(game.boodle.items())],
        "false_leads": sorted(game.false_leads),
        "unexplained_leads": sorted(lead for lead in game.false_leads if not explained(game, lead)),
        "rounds": game.rounds,
        "fouls": game.fouls,
        "lead_goes_around": game.lead_passes == "around",
    }


def explained(game, lead):
    leader = game.false_leads[lead]
    since = game.history[game.history.index((leader, lead)) :]
    return any(
        seat == leader and suit(card) == suit(lead) and rank(card) < rank(lead)
        for seat, card in since
    )
