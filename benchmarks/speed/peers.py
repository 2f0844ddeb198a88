"""Random play in other libraries' card games, each by its quickest ordinary route."""

import random
from importlib import import_module

from benchmarks.speed.portable import aec_loop
from benchmarks.speed.timing import Work

PACKAGES = {
    "pyspiel": "open-spiel",
    "rlcard": "pettingzoo[classic]",
    "kortti_hearts": "examples/hearts",
}

_PASS_DIRECTIONS, _CARDS = 4, 52
# Hearts begins with chance moves: the direction of the pass, and then each card of the deal.
_CHANCE_MOVES = 1 + _CARDS


def texas_holdem() -> Work:
    return aec_loop(import_module("pettingzoo.classic.texas_holdem_v4").env())


def hearts_from_python(pass_cards: bool = True) -> Work:
    pyspiel = import_module("pyspiel")
    game = pyspiel.load_game("hearts", {"pass_cards": pass_cards})
    rng, pack = random.Random(0), list(range(_CARDS))
    # This writes into one NumPy array; `information_state_tensor()` would build a list.
    observation = import_module("open_spiel.python.observation").make_observation(
        game, pyspiel.IIGObservationType(perfect_recall=True)
    )

    def work() -> int:
        moves = 0
        for _ in range(10):
            state = game.new_initial_state()
            state.apply_action(rng.randrange(_PASS_DIRECTIONS) if pass_cards else 0)
            rng.shuffle(pack)  # Quicker than asking for `chance_outcomes()` at every card.
            for card in pack:
                state.apply_action(card)
            while not state.is_terminal():
                observation.set_from(state, state.current_player())
                legal = state.legal_actions()
                state.apply_action(legal[int(rng.random() * len(legal))])
                moves += 1
        return moves

    return work


def hearts_in_cpp() -> Work:
    pyspiel = import_module("pyspiel")
    game, rng = pyspiel.load_game("hearts"), random.Random(0)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]

    def work() -> int:
        moves = 0
        for _ in range(100):
            state = game.new_initial_state()
            pyspiel.evaluate_bots(state, bots, rng.getrandbits(31))
            moves += state.move_number() - _CHANCE_MOVES
        return moves

    return work
