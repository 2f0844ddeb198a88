"""The gradient of the usual loss for a built-in network on the CPU, without PyTorch.

A batch goes forward and backward while it is in the processor's cache, and without the GIL, for
which PyTorch's many small operations would keep the threads waiting. A test holds the two equal.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from kortti.compiling.compiled import Array
from kortti.networks.compiled_forward import SUIT, SUMMARY, CompiledExpert, batches, layers_of
from kortti.networks.dense import aligned, packed, padded_width
from kortti.networks.hunches import belief_layers_of
from kortti_training.config.keys import Ppo
from kortti_training.ppo.backward import MEASURES, learn, learn_beliefs
from kortti_training.ppo.experience import Measures, Minibatch
from kortti_training.ppo.models import Model
from kortti_training.ppo.threads import network_time

_NO_COUNTS, _NO_GUIDES = np.zeros(0, np.float32), np.zeros((0, 0), np.float32)


class _Packing:
    """Where the packed weights of some layers lie in a model's vector. They are followed by their
    transposes, through which slopes go back."""

    def __init__(self, places: list[tuple[Array, Array]], back_to: Mapping[int, int]) -> None:
        """`places` count from 1. `back_to` says by layer how many of its inputs need a slope."""
        kept = (weight[:, : back_to.get(n)] for n, (weight, _) in enumerate(places))
        transposes = [(weight.T, np.zeros(weight.shape[1], np.int64)) for weight in kept]
        self._sources, self._table = packed(places + transposes)
        self._length = self._table[len(places), 0]
        used = np.flatnonzero(self._sources[: self._length])
        self._order, start = used[self._sources[used].argsort()], self._sources[used].min() - 1
        self._span = slice(start, start + len(used))

    def layers(self, after_a_zero: Array) -> tuple[Array, Array]:
        weights = aligned(len(self._sources))
        return after_a_zero.take(self._sources, out=weights, mode="clip"), self._table

    def no_gradient(self) -> Array:
        return aligned(self._length)

    def add(self, gradient: Array, vector: Array) -> None:
        vector[self._span] += gradient.take(self._order, mode="clip")


class Fused:
    def __init__(self, model: Model) -> None:
        self._model, shape = model, model.shape
        places = model.arrays(torch.arange(1, len(model.vector) + 1))
        back_to = {SUIT: 0, SUMMARY: shape.width, SUMMARY + shape.depth + 1: 0}
        self._experts = {
            each: _Packing(layers_of(each.name, shape.depth, places), back_to)
            for each in model.encoders
        }
        if shape.kind == "general":
            self._head = _Packing(belief_layers_of(places), {0: 0})

    def gradient(
        self, step: list[Minibatch], log: Measures, settings: Ppo, entropy_weight: float
    ) -> Tensor:
        model = self._model
        weights, gradient = np.append(np.float32(0), model.vector), torch.zeros_like(model.vector)
        weighting = (
            settings.clip,
            settings.value_weight,
            entropy_weight,
            settings.magnet,
            settings.rare_actions,
        )
        for each in step:
            lessons = each.lessons()
            with network_time:
                measured = self._add_for_policy(each, weights, weighting, gradient.numpy())
                if lessons:
                    measured["belief_loss"] = self._add_for_head(lessons, weights, gradient.numpy())
            for name, value in measured.items():
                log.add(f"{name}/{each.encoder.name}", value)
        return gradient

    def _add_for_policy(
        self, minibatch: Minibatch, weights: Array, weighting: tuple[float, ...], vector: Array
    ) -> dict[str, float]:
        old, rows, packing = minibatch.decisions, minibatch.rows, self._experts[minibatch.encoder]
        layers, gradient, sums = (
            packing.layers(weights),
            packing.no_gradient(),
            np.zeros(len(MEASURES)),
        )
        encoder = self._model.reading_now(minibatch.encoder)
        expert = CompiledExpert(minibatch.encoder, encoder, self._model.shape, layers)
        counts = _NO_COUNTS if old.counts is None else old.counts
        guides = _NO_GUIDES if old.guides is None else old.guides
        targets = old.actions, old.log_probabilities, old.advantages, old.returns, counts, guides
        weighting = (1 / float(counts[rows].sum() if len(counts) else len(rows)), *weighting)
        logits = np.empty((len(rows), old.game.num_actions), np.float32)
        values, buffers = np.empty(len(rows), np.float32), expert.buffers.arrays
        for part in batches(old.candidates, rows):
            batch = old.candidates, rows[part], logits[part], values[part]
            expert.run(old.views, *batch)
            learn(*layers, buffers, *batch, targets, weighting, sums, gradient)
        packing.add(gradient, vector)
        return dict(zip(MEASURES, sums if len(guides) else sums[:-1], strict=False))

    def _add_for_head(self, lessons: list[Array], weights: Array, vector: Array) -> float:
        (rows, priors, holders), layers = lessons, self._head.layers(weights)
        rows, gradient = rows.reshape(-1, rows.shape[-1]), self._head.no_gradient()
        work = np.empty((3, len(rows), padded_width(layers[1][:, 2].max())), np.float32)
        share = 1 / max(int((holders >= 0).sum()), 1)
        loss = learn_beliefs(*layers, rows, priors, holders, share, work, gradient)
        self._head.add(gradient, vector)
        return loss
