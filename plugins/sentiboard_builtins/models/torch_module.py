"""Any `nn.Module` on the built-in training loop."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.torch_net import (
    Device,
    TorchEncoder,
    TorchNet,
    beside,
    chosen_device,
    seeded,
)

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def torch_model(module: type[nn.Module], **defaults: Any) -> Callable[..., "TorchModule"]:
    """A model factory from a module class, with the parameters of both it and the loop.

    The module is built as `module(dim, classes, ...)`. Its `forward` takes word vectors of shape
    (examples, longest, dim), padded with zeros, and `mask` or `lengths` if it names them. It
    returns logits. `defaults` changes the default of any parameter.
    """
    return _Factory(module, defaults)


@dataclass
class _Factory:
    module: type[nn.Module]
    defaults: dict[str, Any]

    def __post_init__(self) -> None:
        self.__doc__, self.__module__ = self.module.__doc__, self.module.__module__
        self.__name__ = self.module.__name__
        self.__signature__.bind_partial(**self.defaults)

    @property
    def _own(self) -> dict[str, inspect.Parameter]:
        parameters = list(inspect.signature(self.module).parameters.values())[2:]
        return {p.name: p for p in parameters if p.kind not in _VARIADIC}

    @property
    def _of_loop(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(TorchModule).parameters
        return {name: p for name, p in parameters.items() if name not in ("module", "options")}

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(
            [
                p.replace(kind=p.KEYWORD_ONLY, default=self.defaults.get(name, p.default))
                for name, p in (self._own | self._of_loop | self._own).items()
            ]
        )

    def __call__(self, **given: Any) -> "TorchModule":
        bound = self.__signature__.bind(**given)
        bound.apply_defaults()
        own, of_loop = ({n: bound.arguments[n] for n in p} for p in (self._own, self._of_loop))
        return TorchModule(self.module, own, **of_loop)


@dataclass(eq=False, repr=False)
class TorchModule(Network):
    module: type[nn.Module]
    options: dict[str, Any] = field(default_factory=dict)
    device: Device = "auto"

    def fit(self, X: Any, y: Any, dev: Any = None, node_labels: Any = None) -> Self:
        # The module's own dropout draws from torch's generator.
        with seeded(np.random.default_rng(self.random_state), chosen_device(self.device)):
            return super().fit(X, y, dev)

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        def make_encoder() -> TorchEncoder:
            return Padded(self.module(dim, classes, **self.options), classes)

        return TorchNet(make_encoder, classes, self.dropout, self.device, rng)


class Padded(TorchEncoder):
    gives_logits = True

    def __init__(self, module: nn.Module, classes: int) -> None:
        super().__init__()
        if any(map(nn.parameter.is_lazy, module.parameters())):
            raise ValueError("the loop needs every weight from the start; give lazy layers a size")
        self.module, self.size = module, classes
        self.wanted = {"mask", "lengths"} & inspect.signature(module.forward).parameters.keys()

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        lengths = batch.examples.lengths
        mask = np.arange(lengths.max()) < lengths[:, None]
        rows = np.full(mask.shape, len(vectors))
        rows[mask] = batch.tokens
        table = nn.functional.pad(vectors, (0, 0, 0, 1))
        padded = table.index_select(0, beside(table, rows.ravel())).view(*mask.shape, -1)
        extras = {"mask": beside(table, mask), "lengths": torch.from_numpy(lengths)}
        logits: Tensor = self.module(padded, **{name: extras[name] for name in self.wanted})
        if logits.shape != (expected := (len(lengths), self.size)):
            raise ValueError(f"forward returned shape {tuple(logits.shape)}, not {expected}")
        return logits
