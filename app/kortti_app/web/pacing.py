"""How long a move takes that nobody is asked for. It must not depend on the cards."""

import time
from contextlib import suppress

from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.policies.base import Policy
from kortti.support.errors import KorttiError
from kortti_app.room import HUMAN, Room

LEAST_BEAT, _MOST_BEAT = 0.02, 3.0
_MARGIN = 4
_POSITIONS, _MOST_MOVES = 4, 200
_beats: dict[tuple[Game, int, str], float] = {}


def least_beat(game: Game, rules: Rules, policy: Policy | None) -> float:
    """A time within which a policy answers, whether it has a choice or not.

    It is measured in a game of its own, which also compiles what a real one will need.
    """
    if (key := (game, rules.num_players, policy.name if policy else "")) not in _beats:
        decoy, choices, times = Room(game, rules, [HUMAN] * rules.num_players, 0), [], [0.0]
        while not decoy.closings and decoy.position.move < _MOST_MOVES:
            choices += [decoy.observation()] * (len(decoy.legal) > 1)
            decoy.play(decoy.legal[decoy.position.move % len(decoy.legal)])
        decoy.scene(None), decoy.played(None, 1), decoy.score_sheet()
        tried = choices[:: -(-len(choices) // _POSITIONS) or 1]
        for observation in tried * 2 if policy else ():
            start = time.thread_time()
            with suppress(KorttiError):  # The real game will tell of it.
                policy(observation)  # type: ignore[misc]
            times.append(time.thread_time() - start)
        _beats[key] = min(_MARGIN * max(times[-len(tried) :]), _MOST_BEAT)
    return max(_beats[key], LEAST_BEAT)
