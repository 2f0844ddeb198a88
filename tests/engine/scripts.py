"""Deals and moves written as text, such as "2C-5C AH"."""

import numpy as np

import oracle
from engine.helpers import legal, rewards, started

ONE_SUIT_EACH = ["2C-AC", "2D-AD", "2H-AH", "2S-AS"]


def ids(text):
    found = []
    for word in text.split():
        if word == "pass":
            found.append(oracle.PASS)
        else:
            first, _, last = word.partition("-")
            found += range(oracle.card(first), oracle.card(last or first) + 1)
    return found


def deal(game, hands, aside=""):
    """Top up each hand, in seat order, with the lowest ids that the script does not name."""
    reference = oracle.GAMES[game](len(hands))
    spare = iter(sorted(reference.pack - set(ids(" ".join([*hands, aside])))))
    return [
        hand + [next(spare) for _ in range(reference.hand_size - len(hand))]
        for hand in map(ids, hands)
    ]


def scripted(game, hands, aside="", **rules):
    """An env whose first deal is `hands`, with seat 0 to move."""
    options = {"dealer": len(hands) - 1, "hands": [deal(game, hands, aside)]}
    return started(game, options=options, num_players=len(hands), **rules)


def play(env, moves):
    """Make the moves; return the chips that each seat got from them."""
    total = np.zeros(len(env.possible_agents))
    for move in ids(moves):
        env.step(move)
        total += rewards(env)
    return total.tolist()


def play_lowest(env, moves):
    """Take the lowest legal action `moves` times; return the rewards, a row a move."""
    rows = []
    for _ in range(moves):
        env.step(legal(env)[0])
        rows.append(rewards(env))
    return np.array(rows)
