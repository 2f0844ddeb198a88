"""Random play in other libraries' card games, each by its quickest ordinary route."""

import random
from importlib import import_module

from benchmarks.speed.portable import aec_loop
from benchmarks.speed.timing import Work

PACKAGES = {"pyspiel": "open-spiel", "rlcard": "pettingzoo[classic]"}

# By game: OpenSpiel's, the ranges of the chance moves before the cards, and the pack.
_IN_OPENSPIEL = {
    "kuhn_poker": ("kuhn_poker", (), 3),
    "leduc_poker": ("leduc_poker", (), 6),
    "hearts": ("hearts", (range(4),), 52),
    "oh_hell": ("oh_hell(players=4,num_tricks_fixed=10)", ((10,), range(4)), 52),
    "spades": ("spades", (), 52),
    "gin_rummy": ("gin_rummy", (), 52),
}
CLASSICS = tuple(_IN_OPENSPIEL)


def pettingzoo(name: str) -> Work:
    return aec_loop(import_module(f"pettingzoo.classic.{name}").env())


def rlcard(name: str) -> Work:
    env, rng = import_module("rlcard").make(name, {"seed": 0}), random.Random(0)

    def work() -> int:
        moves = 0
        while moves < 200:
            state, _ = env.reset()
            while not env.is_over():
                state, _ = env.step(rng.choice([*state["legal_actions"]]))
                moves += 1
        return moves

    return work


def openspiel(name: str) -> Work:
    spec, first, cards = _IN_OPENSPIEL[name]
    pyspiel = import_module("pyspiel")
    game, rng, pack = pyspiel.load_game(spec), random.Random(0), list(range(cards))
    # This writes into one NumPy array, where `observation_tensor()` would build a list. Hearts
    # and Oh Hell have only the tensor with recall.
    kind = pyspiel.IIGObservationType(perfect_recall=name in ("hearts", "oh_hell"))
    observation = import_module("open_spiel.python.observation").make_observation(game, kind)
    terminal = int(pyspiel.PlayerId.TERMINAL)

    def work() -> int:
        moves = 0
        while moves < 500:
            state = game.new_initial_state()
            for outcomes in first:
                state.apply_action(rng.choice(outcomes))
            rng.shuffle(pack)  # Quicker than asking for `chance_outcomes()` at every card.
            stock = iter(pack)
            while (player := state.current_player()) != terminal:
                if player < 0:
                    state.apply_action(next(stock))
                    continue
                observation.set_from(state, player)
                legal = state.legal_actions()
                state.apply_action(legal[int(rng.random() * len(legal))])
                moves += 1
        return moves

    return work
