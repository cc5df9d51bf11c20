"""The hooks that a plugin may implement.

Each returns a mapping from a name to a factory that takes keyword parameters, or to a
"module:attribute" string that is imported only when the name is used. Hooks are called in worker
processes, when a command starts and again in each worker that needs the plugin.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import pluggy

hookspec = pluggy.HookspecMarker("sentiboard")
hookimpl = pluggy.HookimplMarker("sentiboard")

Factories = Mapping[str, Callable[..., Any] | str]


@hookspec
def sentiboard_datasets() -> Factories:
    """Factories that return a `sentiboard.Dataset`."""
    raise NotImplementedError


@hookspec
def sentiboard_featurizers() -> Factories:
    """Factories of objects with `fit(X, y)` and `transform(X)`."""
    raise NotImplementedError


@hookspec
def sentiboard_models() -> Factories:
    """Factories of objects with `fit(X, y)` and `predict(X)`."""
    raise NotImplementedError


@hookspec
def sentiboard_metrics() -> Mapping[str, Any]:
    """Functions of gold and predicted classes, as scikit-learn's are, or `sentiboard.Metric`s.

    A metric that is asked for is also loaded by the process that makes the report.
    """
    raise NotImplementedError


class Featurizer(Protocol):
    """A featurizer's parameter with this annotation takes another's spec, and gets it built."""

    def fit(self, X: Any, y: Any) -> object: ...

    def transform(self, X: Any) -> Any: ...


def depends_on[Factory: Callable[..., Any]](*files: object) -> Callable[[Factory], Factory]:
    """Decorate a factory with the paths and `Download`s that it reads beyond its parameters.

    If they vary with its arguments, give a function that takes those arguments and returns them.
    """

    def decorate(factory: Factory) -> Factory:
        factory.depends_on = files  # type: ignore[attr-defined]
        return factory

    return decorate
