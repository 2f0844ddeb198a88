"""The usual loss and the backward pass in compiled code: the twin of `compiled_forward.py`."""

import math

import numpy as np

from kortti.compiling.compiled import Array, compiled, kernel
from kortti.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from kortti.engine.moves import first, get, has_any, rest, size
from kortti.networks.compiled_forward import BRIEFING, LOGIT, SUIT, SUMMARY
from kortti.networks.dense import LINEAR, RELU, add_gradient, dense

MEASURES = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction", "magnet_kl")
"""What `learn` adds up."""


@compiled
def _log_total(logits: Array, options: tuple[int, int]) -> float:
    top, total, others = -math.inf, 0.0, options
    while has_any(others):
        top, others = max(top, logits[first(others)]), rest(others)
    while has_any(options):
        total, options = total + math.exp(logits[first(options)] - top), rest(options)
    return top + math.log(total)


@compiled
def _slopes_of_loss(
    row: int,
    options: tuple[int, int],
    logits: Array,
    value: float,
    targets: tuple[Array, ...],
    weighting: tuple[float, ...],
    sums: Array,
    slopes: Array,
) -> float:
    """Those of `ppo_loss` at each candidate's logit, and as the result that at the value."""
    actions, old_log_p, advantages, returns, counts, guides = targets
    share, clip, value_weight, entropy_weight, magnet, rare_actions = weighting
    share *= counts[row] if len(counts) else 1
    log_total, advantage, error = _log_total(logits, options), advantages[row], value - returns[row]
    log_ratio = logits[actions[row]] - log_total - old_log_p[row]
    ratio = math.exp(log_ratio)
    clipped = min(max(ratio, 1 - clip), 1 + clip)
    gain = min(ratio * advantage, clipped * advantage)
    push = gain if ratio * advantage <= clipped * advantage else 0.0
    entropy, pull, left, move, others = 0.0, 0.0, options, 0, 0
    guides_total = _log_total(guides[row], options) if len(guides) else 0.0
    while has_any(left):
        log_p = logits[first(left)] - log_total
        apart = log_p - guides[row, first(left)] + guides_total if len(guides) else 0.0
        chance = math.exp(log_p)
        entropy, pull = entropy - chance * log_p, pull + chance * apart
        slopes[move, 0], slopes[move, 1] = entropy_weight * log_p + magnet * apart, chance
        left, move, others = rest(left), move + 1, others + (first(left) >= NUM_CARDS)
    lift = rare_actions * entropy_weight / max(others, 1)
    for index in range(move):
        slope = slopes[index, 1] * (
            slopes[index, 0] + entropy_weight * entropy - magnet * pull + push
        )
        slope += lift * (others * slopes[index, 1] - (first(options) >= NUM_CARDS))
        slope = share * (slope - push * (first(options) == actions[row]))
        # A move that is never made would bring subnormal numbers, which are very slow.
        slopes[index, 0], slopes[index, 1] = 0 if abs(slope) < 1e-20 else slope, 0
        options = rest(options)
    measured = (
        magnet * pull - gain,
        1.0 * error * error,
        entropy,
        ratio - 1 - log_ratio,
        1.0 * (ratio != clipped),
        pull,
    )
    for index in range(len(measured)):
        sums[index] += share * measured[index]
    return share * value_weight * 2 * error


@kernel()
def _back(
    x: Array,
    rows: int,
    slopes: Array,
    weights: Array,
    layers: Array,
    layer: int,
    spare: Array,
    gradient: Array,
) -> None:
    """Through a layer and the ReLU before it. The slopes there take the place of `x`."""
    add_gradient(x, rows, slopes, layers[layer], gradient)
    transpose = layers[len(layers) // 2 + layer]
    dense(slopes, rows, weights, transpose, LINEAR, spare)
    for row in range(rows):
        own, given = x[row], spare[row]
        for unit in range(transpose[2]):
            own[unit] = given[unit] * np.float32(own[unit] > RELU)


@kernel()
def learn(
    weights: Array,
    layers: Array,
    buffers: tuple[Array, ...],
    candidates: Array,
    rows: Array,
    logits: Array,
    values: Array,
    targets: tuple[Array, ...],
    weighting: tuple[float, ...],
    sums: Array,
    gradient: Array,
) -> None:
    """Backward through the buffers that the forward pass has left."""
    _, suits, moves, read, wide, narrow = buffers
    count, width, stacked = len(rows), layers[LOGIT, 1], len(wide) - 3
    briefing, total = wide[stacked + 1], 0
    for row in range(count):
        options, slopes = get(candidates, rows[row]), narrow[stacked, total:]
        briefing[row, width] = _slopes_of_loss(
            rows[row], options, logits[row], values[row], targets, weighting, sums, slopes
        )
        total += size(options)
    for layer in range(stacked, 0, -1):
        number = LOGIT if layer == stacked else SUMMARY + stacked + layer
        x, spare = narrow[layer - 1], narrow[stacked + 1]
        _back(x, total, narrow[layer], weights, layers, number, spare, gradient)
    add_gradient(moves, total, narrow[0], layers[SUMMARY + stacked], gradient)

    move, aside_width = 0, layers[SUIT, 2] - width
    for row in range(NUM_SUITS * count):
        aside = read[row, width:]
        for unit in range(aside_width):
            aside[unit] = 0
    for row in range(count):
        options, brief = get(candidates, rows[row]), briefing[row]
        for unit in range(width):
            brief[unit] = 0
        while has_any(options):
            aside = read[NUM_SUITS * row + min(first(options) // NUM_RANKS, NUM_SUITS - 1), width:]
            own, move, options = narrow[0, move], move + 1, rest(options)
            for unit in range(aside_width):
                aside[unit] += own[unit]
            for unit in range(width):
                brief[unit] += own[unit]

    for layer in range(stacked, -1, -1):
        number = BRIEFING if layer == stacked else SUMMARY + layer
        _back(wide[layer], count, wide[layer + 1], weights, layers, number, wide[-1], gradient)
    for row in range(NUM_SUITS * count):
        own, given = read[row], wide[0, row // NUM_SUITS]
        for unit in range(width):
            own[unit] = given[unit] * np.float32(own[unit] > RELU)
    add_gradient(suits, NUM_SUITS * count, read, layers[SUIT], gradient)


@kernel()
def learn_beliefs(
    weights: Array,
    layers: Array,
    rows: Array,
    priors: Array,
    holders: Array,
    share: float,
    work: Array,
    gradient: Array,
) -> float:
    """The cross-entropy of the true holders. Holder 0, no other hand, has only its prior."""
    hidden, out, others, loss = work[0], work[1], priors.shape[1] - 1, 0.0
    dense(rows, len(rows), weights, layers[0], RELU, hidden)
    dense(hidden, len(rows), weights, layers[1], LINEAR, out)
    for view in range(len(priors)):
        for card in range(NUM_CARDS):
            start, rank = NUM_SUITS * others * view + card // NUM_RANKS, card % NUM_RANKS
            holder, logits, scale = holders[view, card], priors[view, :, card], 0.0
            if holder >= 0:
                top, total = logits[0], 0.0
                for seat in range(others):
                    logits[seat + 1] += out[start + NUM_SUITS * seat, rank]
                    top = max(top, logits[seat + 1])
                loss += top - logits[holder]
                for seat in range(others + 1):
                    logits[seat] = math.exp(max(logits[seat] - top, np.float32(-40)))
                    total += logits[seat]
                loss, scale = loss + math.log(total), share / total
            for seat in range(others):
                slope = scale * logits[seat + 1] - share * (holder == seat + 1)
                out[start + NUM_SUITS * seat, rank] = slope
    _back(hidden, len(rows), out, weights, layers, 1, work[2], gradient)
    add_gradient(rows, len(rows), hidden, layers[0], gradient)
    return share * loss
