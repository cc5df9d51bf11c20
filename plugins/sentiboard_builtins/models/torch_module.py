"""Any `nn.Module` on the built-in training loop."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from inspect import Parameter
from typing import Any, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Array, Device, Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.own_optimizer import OwnOptimizerTrainer
from sentiboard_builtins.training.torch_devices import beside, chosen_device, seeded
from sentiboard_builtins.training.torch_net import TorchEncoder, TorchNet
from sentiboard_builtins.training.trainer import Trainer, UpdateRules

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def torch_model(module: type[nn.Module], **defaults: Any) -> Callable[..., TorchModule]:
    """A model factory from a module class, with the parameters of both it and the loop.

    The module is built as `module(dim, classes, ...)`. Its `forward` takes word vectors of shape
    (examples, longest, dim), padded with zeros, and `mask` or `lengths` if it names them. It
    returns logits. `defaults` changes the default of any parameter.

    The module may also have `loss(logits, targets)` and `configure_optimizers()`.
    """
    return _Factory(module, defaults)


@dataclass
class _Factory:
    """Looks like a function with the module's name and docstring, and makes a `TorchModule`."""

    module: type[nn.Module]
    defaults: dict[str, Any]

    def __post_init__(self) -> None:
        self.__name__ = self.module.__name__
        self.__module__ = self.module.__module__
        self.__doc__ = self.module.__doc__
        self.__signature__.bind_partial(**self.defaults)  # refuses a name that is no parameter

    @property
    def __signature__(self) -> inspect.Signature:
        """The module's parameters, then the loop's. One that both have is shown as the module's."""
        parameters = _module_parameters(self.module)
        for name, parameter in _loop_parameters().items():
            parameters.setdefault(name, parameter)
        keywords = []
        for name, parameter in parameters.items():
            default = self.defaults.get(name, parameter.default)
            keywords.append(parameter.replace(kind=Parameter.KEYWORD_ONLY, default=default))
        return inspect.Signature(keywords)

    def __call__(self, **given: Any) -> TorchModule:
        bound = self.__signature__.bind(**given)
        bound.apply_defaults()
        for_module = {name: bound.arguments[name] for name in _module_parameters(self.module)}
        for_loop = {name: bound.arguments[name] for name in _loop_parameters()}
        return TorchModule(self.module, for_module, **for_loop)


def _module_parameters(module: type[nn.Module]) -> dict[str, Parameter]:
    """Those that a user may set: all that have a name, after `dim` and `classes`."""
    signature = inspect.signature(module, annotation_format=Format.FORWARDREF)
    parameters = list(signature.parameters.values())[2:]
    return {each.name: each for each in parameters if each.kind not in _VARIADIC}


def _loop_parameters() -> dict[str, Parameter]:
    parameters = dict(inspect.signature(TorchModule).parameters)
    del parameters["module"], parameters["options"]
    return parameters


@dataclass(eq=False, repr=False)
class TorchModule(Network):
    """The estimator that trains `module(dim, classes, **options)`."""

    module: type[nn.Module]
    options: dict[str, Any] = field(default_factory=dict)
    device: Device = "auto"

    def fit(self, X: Any, y: Any, dev: Any = None, node_labels: Any = None) -> Self:
        # The module's own dropout draws from torch's generator.
        with seeded(np.random.default_rng(self.random_state), chosen_device(self.device)):
            return super().fit(X, y, dev)

    @property
    def remarks_(self) -> list[str]:
        operation = cast(TorchNet, self.net_).unrepeatable_operation
        if not operation:
            return []
        return [f"A seed may not repeat, since {operation} has no deterministic version on a GPU."]

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        def make_encoder() -> TorchEncoder:
            return Padded(self.module(dim, classes, **self.options), classes)

        return TorchNet(make_encoder, classes, self.dropout, self.device, rng)

    def trainer(self, table: Array, rules: UpdateRules, steps_per_epoch: int) -> Trainer:
        net = cast(TorchNet, self.net_)
        configure = getattr(net.encoder.module, "configure_optimizers", None)
        if configure is None:
            return super().trainer(table, rules, steps_per_epoch)
        offered = {"epochs": self.epochs, "steps": self.epochs * steps_per_epoch}
        configured = configure(**{name: offered[name] for name in _named_by(configure, offered)})
        return OwnOptimizerTrainer(net, table, rules, configured, lambda: self.history_)


def _named_by(method: Callable[..., Any], names: Iterable[str]) -> set[str]:
    """Those of `names` that are parameters of the method."""
    signature = inspect.signature(method, annotation_format=Format.FORWARDREF)
    return set(names) & set(signature.parameters)


class Padded(TorchEncoder):
    """Pads a batch into a rectangle for a user's module, and gives that module's logits."""

    gives_logits = True

    def __init__(self, module: nn.Module, classes: int) -> None:
        super().__init__()
        if any(nn.parameter.is_lazy(parameter) for parameter in module.parameters()):
            raise ValueError("the loop needs every weight from the start; give lazy layers a size")
        self.module = module
        self.size = classes
        self.wanted = _named_by(module.forward, ["mask", "lengths"])

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        lengths = batch.examples.lengths
        mask = np.arange(lengths.max()) < lengths[:, None]  # (examples, longest)
        table = torch.cat([vectors, vectors.new_zeros(1, vectors.shape[1])])
        rows = np.full(mask.shape, len(vectors))  # padding reads the row of zeros
        rows[mask] = batch.tokens
        padded = table.index_select(0, beside(table, rows.ravel())).view(*mask.shape, -1)

        offered = {"mask": beside(table, mask), "lengths": torch.from_numpy(lengths)}
        logits: Tensor = self.module(padded, **{name: offered[name] for name in self.wanted})
        expected = (len(lengths), self.size)
        if logits.shape != expected:
            raise ValueError(f"forward returned shape {tuple(logits.shape)}, not {expected}")
        return logits

    def loss(self, logits: Tensor, targets: Ints, importance: Floats) -> Tensor:
        """A loss for each example is weighted by its class. One for the batch is used as it is."""
        own_loss = getattr(self.module, "loss", None)
        if not callable(own_loss):
            return super().loss(logits, targets, importance)
        losses: Tensor = own_loss(logits, beside(logits, targets))
        if losses.ndim == 0:
            return losses
        if losses.shape != targets.shape:
            shape = tuple(losses.shape)
            raise ValueError(f"loss returned shape {shape}, not one number or {targets.shape}")
        return losses @ beside(losses, importance)
