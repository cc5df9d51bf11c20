"""From a metric's name, such as `mcc` or `recall(negative)`, to the metric that a plugin offers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sentiboard.boards.notation import parse_spec
from sentiboard.errors import InputError, located
from sentiboard.plugins.discovery import installed_plugins
from sentiboard.plugins.loading import Entry, entries
from sentiboard.scoring.metric import Metric

_NAME = re.compile(r"\s*([\w.]+)\s*(?:\((.*)\))?\s*", re.DOTALL)


@cache
def builtin_metrics() -> dict[str, Entry]:
    """By their bare names, and by those with `builtins.` before them."""
    plugins = [plugin for plugin in installed_plugins() if plugin.builtin]
    found = [entry for plugin in plugins for entry in entries(plugin) if entry.kind == "metric"]
    return {name: entry for entry in found for name in entry.names}


def bare_name(name: object) -> str:
    """`recall` for `recall(negative)`."""
    match = _NAME.fullmatch(name) if isinstance(name, str) else None
    if not match:
        raise InputError(f"a metric is a name such as mcc or 'recall(negative)', not {name!r}")
    return match[1]


def load_metric(
    entry: Entry, name: str, classes: Sequence[str] | None, order: Sequence[str] = ()
) -> Metric:
    """The metric, ready to score. If no `classes` are known, it can only describe itself."""
    offered: Any = entry.factory()
    metric = offered if isinstance(offered, Metric) else Metric(offered)
    if classes is None:
        return replace(metric, name=name, title=metric.title or name)
    with located(name):
        args, kwargs = _arguments(name, classes if metric.takes_class_names else None)
    return metric.for_classes(name, classes, order, args, kwargs)


def _arguments(name: str, classes: Sequence[str] | None) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A class needs no quotes, whatever is in its name: `f1(very good)`, `f1(1)` and `f1(true)`."""
    inside = name.partition("(")[2].rstrip().removesuffix(")").strip()
    if classes and inside and (inside in classes or not re.search(r"""[=,'"]""", inside)):
        return (inside,), {}
    variants = parse_spec(name)
    if len(variants) > 1:
        raise InputError("a metric takes no list; name each one")
    (call,) = variants[0].value
    return call.args, call.kwargs


@dataclass(frozen=True)
class MetricOnClasses:
    """All that it takes to load a metric, in a form that can be sent to a worker."""

    entry: Entry
    name: str
    classes: tuple[str, ...]
    order: tuple[str, ...]


class StopMetric(str):
    """What a model's `stop_metric` is given: a name for `sentiboard.score`, where higher is better.

    For a metric such as `log_loss` it is `neg_log_loss`, which scores the negative. So a model can
    always keep its highest-scoring epoch.
    """

    source: MetricOnClasses

    @staticmethod
    def of(source: MetricOnClasses) -> StopMetric:
        is_negated = loaded(source).sign < 0
        name = StopMetric(f"neg_{source.name}" if is_negated else source.name)
        name.source = source
        return name


@cache
def loaded(source: MetricOnClasses) -> Metric:
    """Models score every epoch, so each metric is loaded and tried only once."""
    return load_metric(source.entry, source.name, source.classes, source.order)
