"""The network's multiply-adds a second, beside the most that a core makes in a matrix product."""

from collections.abc import Mapping
from statistics import median

import numpy as np

from benchmarks.markdown import table
from benchmarks.speed import portable
from benchmarks.speed.portable import TABLES
from benchmarks.speed.timing import Effort, Work, rates, ratios, rounded, with_spread
from kortti import find_game, load_policy
from kortti.compiling.compiled import Array
from kortti.engine.cards import NUM_SUITS
from kortti.engine.moves import as_mask
from kortti.engine.views import pack

_SIDES = (512, 1024, 2048)


def multiply_adds(weights: Mapping[str, Array], expert: str, decisions: int, moves: int) -> int:
    """Of one expert's layers, without padding. `moves` are the candidates of all the decisions."""
    rows = dict.fromkeys(("suit", "aside"), NUM_SUITS * decisions) | {"move": moves, "logit": moves}
    return sum(
        weight.size * rows.get(name.split(".")[1].rstrip("0123456789"), decisions)
        for name, weight in weights.items()
        if name.startswith(f"{expert}.") and name.endswith(".weight")
    )


def multiply_adds_a_position(game: str) -> float:
    policy = load_policy("pretrained", game)
    views, legal, _ = pack(policy.game, *portable.positions(game, TABLES))
    candidates, (_, _, experts), _ = policy.reading.sort(views, legal)
    total = 0
    for index, encoder in enumerate(policy.reading.encoders):
        judged = candidates[experts == index]  # Without those whose moves are all alike.
        moves = int(as_mask(judged, policy.game.num_actions).sum())
        total += multiply_adds(policy.checkpoint.weights, encoder.name, len(judged), moves)
    return total / TABLES


def _with_history(game: str) -> Work:
    policy, arrays = load_policy("pretrained", game), portable.positions(game, TABLES, history=True)
    batch = dict(zip(portable.PARTS, arrays, strict=True))
    return lambda: len(policy(batch))


def _matrix_product(side: int) -> Work:
    left, right, product = np.random.default_rng(0).random((3, side, side), np.float32)

    def work() -> int:
        np.matmul(left, right, out=product)
        return side**3

    return work


def peak_and(works: list[Work], effort: Effort) -> tuple[Array, list[list[float]]]:
    measured = rates([*works, *map(_matrix_product, _SIDES)], effort)
    return np.max(measured[len(works) :], axis=0), measured[: len(works)]


def share_of_peak(games: list[str], effort: Effort) -> str:
    networks = [portable.WORKLOADS["networks"][1](game) for game in games]
    (peak, measured), rows = peak_and([*networks, *map(_with_history, games)], effort), []
    for game, positions, told in zip(games, measured, measured[len(games) :], strict=False):
        each = multiply_adds_a_position(game)
        done = [each * speed for speed in positions]
        rows.append(
            [
                *(find_game(game).title, rounded(median(positions)), rounded(each)),
                f"{median(done) / 1e9:.1f}",
                with_spread([100 * share for share in ratios(done, peak)], ".0f", " %"),
                with_spread(ratios(told, positions), ".2f", "×"),
            ]
        )
    header = [
        "Game",
        "Decisions a second",
        "Multiply-adds each",
        "Billions a second",
        "Of the peak",
        "Speed with a history",
    ]
    return (
        f"`pretrained` at {TABLES:,} tables, all with a choice. The time is the whole call's, "
        f"from observations to moves.\n\n{table(header, rows)}\n\nThe peak is "
        f"{with_spread(peak / 1e9, '.1f', '')} billion multiply-adds a second: in each turn, the "
        f"best NumPy float32 product of square matrices, of side {', '.join(map(str, _SIDES))}."
    )
