"""A user's own PyTorch module as a network. Whoever has such a class has imported PyTorch."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kortti.compiling.compiled import Array
from kortti.engine.game import Game
from kortti.engine.options import is_list
from kortti.engine.views import unpack
from kortti.networks.architecture import ABSENT
from kortti.networks.encoding import Padding, Reading
from kortti.support.errors import CheckpointError, KorttiError, OwnCodeError
from kortti.support.own_code import PickledWithItsFiles, blamed, load_named


@dataclass(frozen=True)
class OwnShape:
    """What a checkpoint says of such a network: enough to ask for its class, not to import it."""

    name: str
    options: dict[str, Any]
    history: bool
    architecture: str = "own"

    def reading(self, game: Game) -> Reading:
        return _flat_reading(game, self.history)


class FlatEncoder(NamedTuple):
    game: Game
    name: str = "own"
    packed: bool = False

    def __call__(
        self, views: Array, candidates: Array, rows: Array, padded: Padding = int
    ) -> tuple[Array, ...]:
        """Never padded, since batch normalisation would count the padding."""
        return tuple(unpack(self.game, views.take(rows), candidates[rows], self.packed).values())


@cache
def _flat_reading(game: Game, history: bool) -> Reading:
    return Reading(game, (FlatEncoder(game),), history=history)


def network_class(given: Any) -> Any:
    found = load_named(given) if isinstance(given, str) else given
    torch = sys.modules.get("torch")
    if not (torch and isinstance(found, type) and issubclass(found, torch.nn.Module)):
        raise KorttiError(f"a network must be a subclass of torch.nn.Module, and {given} is not")
    return found


def _specs_of(kind: type) -> tuple[str, str]:
    file = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    return f"{kind.__module__}:{kind.__name__}", f"{file.name}:{kind.__name__}"


def class_for(shape: OwnShape, given: Any, source: object, trained_as: object = None) -> Any:
    """The class that a checkpoint needs, among those that the user has named.

    Between classes of one name, the file's name in `trained_as`, the run's spec, decides.
    """
    named = (network_class(each) for each in (given if is_list(given) else [given]) if each)
    classes = list(dict.fromkeys(named))
    fitting = [found for found in classes if found.__name__ == shape.name]
    if len(fitting) > 1:
        fitting = [found for found in fitting if trained_as in _specs_of(found)]
        if len(fitting) != 1:
            raise CheckpointError(
                f"{source} needs the network class {shape.name}, and several of that name are "
                f"given: keep the one that it was trained as ({trained_as}), in a file of that name"
            )
    if fitting:
        return fitting[0]
    offered = f", not {' or '.join(found.__name__ for found in classes)}" if classes else ""
    raise CheckpointError(
        f"{source} needs the network class {shape.name}{offered}, and a checkpoint never imports "
        f"code: give --network FILE.py:{shape.name}, or network={shape.name} in Python"
    )


class OwnNetwork(PickledWithItsFiles):
    """One instance of the user's class, in eval mode."""

    def __init__(
        self,
        kind: Any,
        game: Game,
        options: Mapping[str, Any],
        weights: Mapping[str, Array] | None = None,
        seed: int = 0,
    ) -> None:
        torch, self.game, self.name = sys.modules["torch"], game, f"the network {kind.__name__}"
        with torch.random.fork_rng(devices=[]), blamed(self.name):
            torch.default_generator.manual_seed(seed)
            self.module = kind(game.layout.size, game.num_actions, **options)
            self.module.float()
            self.module.eval()  # Not chained: an override of `train` may return nothing.
            history = bool(getattr(self.module, "history", False))
            if any(
                map(torch.nn.parameter.is_lazy, self.module.state_dict(keep_vars=True).values())
            ):
                past = [torch.full((2, game.longest_deal, 2), -1)] * history
                self(torch.zeros(2, game.layout.size), torch.ones(2, game.num_actions), *past)
        self.shape = OwnShape(kind.__name__, dict(options), history)
        if weights is not None:
            self.load(weights)

    def load(self, weights: Mapping[str, Array]) -> None:
        expected = {name: tuple(t.shape) for name, t in self.module.state_dict().items()}
        for name in sorted(expected.keys() | weights.keys()):
            stored = weights[name].shape if name in weights else "nothing"
            if stored != expected.get(name):
                raise CheckpointError(
                    f"{self.name} has changed since it was trained: for {name} it has "
                    f"{expected.get(name, 'nothing')}, and the stored weights have {stored}"
                )
        torch = sys.modules["torch"]
        self.module.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})

    def __call__(self, observation: Any, mask: Any, history: Any = None) -> tuple[Any, Any]:
        """Masked logits and values, from tensors of bytes."""
        mask, rows = mask.bool(), len(mask)
        with blamed(self.name):
            extra = {} if history is None else {"history": history.long()}
            outputs = self.module(observation.float(), mask.clone(), **extra)
        is_tensor = sys.modules["torch"].is_tensor
        if not is_list(outputs) or len(outputs) != 2 or not all(map(is_tensor, outputs)):
            raise OwnCodeError(f"{self.name} must return two tensors: the logits and the value")
        wanted = {"logits": [rows, self.game.num_actions], "value": [rows]}
        for (what, shape), output in zip(wanted.items(), outputs, strict=True):
            if list(output.shape) != shape or not output.is_floating_point():
                raise OwnCodeError(
                    f"for a batch of {rows}, the {what} of {self.name} must be floats of shape "
                    f"{shape}, not {output.dtype} of shape {list(output.shape)}"
                )
        return outputs[0].float().masked_fill(~mask, ABSENT), outputs[1].float()

    def luck(self, observation: Any, hands: Any) -> Any:
        """What its method `luck`, a critic, sees in the true hands."""
        with blamed(self.name):
            luck = self.module.luck(observation.float(), hands.float())
        if not sys.modules["torch"].is_tensor(luck) or list(luck.shape) != [len(hands)]:
            raise OwnCodeError(f"the luck of {self.name} must be a tensor of shape [{len(hands)}]")
        return luck.float()

    def judge(self, inputs: tuple[Array, ...], device: Any = "cpu") -> tuple[Array, Array]:
        torch = sys.modules["torch"]
        with torch.no_grad():
            logits, values = self(*(torch.from_numpy(x).to(device) for x in inputs))
        logits, values = logits.cpu().numpy(), values.cpu().numpy()
        if not (np.isfinite(logits).all() and np.isfinite(values).all()):
            raise OwnCodeError(
                f"{self.name} gave a value or a legal move's logit that is not finite"
            )
        return logits, values
