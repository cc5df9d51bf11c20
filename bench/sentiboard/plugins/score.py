"""`sentiboard.score`: one metric of one set of predictions."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sentiboard.errors import InputError, unknown
from sentiboard.plugins.metrics import (
    MetricOnClasses,
    StopMetric,
    bare_name,
    builtin_metrics,
    loaded,
)
from sentiboard.scoring.prediction import Floats, Ints, Prediction

_LARGEST_INDEX = 1000  # a larger number is a label


def score(
    metric: str, gold: ArrayLike, predicted: ArrayLike, *, classes: Iterable[Any] | None = None
) -> float:
    """A built-in metric, or a model's `stop_metric`, of label names or of class indices.

    `predicted` may instead be a matrix of probabilities, whose column j is class index j unless
    `classes` gives each column's label, as a model's `classes_` does. Macro-F1 averages over the
    classes in `gold`, and any other prediction is simply wrong.
    """
    known = metric.source.classes if isinstance(metric, StopMetric) else ()
    gold = _labels("gold", gold)
    probabilities = _probabilities(predicted)
    columns = np.array([] if classes is None else list(classes), dtype=object)
    if probabilities is None:
        predicted = _labels("predicted", predicted)
    else:
        columns = _columns(columns, probabilities.shape[1], gold)
        if classes is None and not known and gold.max() >= len(columns):
            raise InputError(f"no column is for class {gold.max()}; name each one in classes=[...]")
        predicted = columns[probabilities.argmax(axis=1)]
    if len(gold) != len(predicted):
        raise InputError(f"there are {len(gold):,} gold labels but {len(predicted):,} predictions")

    # Columns labelled 1 and 2 are two classes, and not the last two of three.
    may_be_indices = bool(known) or classes is None or probabilities is None
    names, (gold, predicted, columns) = _numbered([gold, predicted, columns], known, may_be_indices)
    source = metric.source if isinstance(metric, StopMetric) else _builtin(metric, names)
    found = loaded(source)
    if found.needs_probabilities:
        if probabilities is None or (probabilities < 0).any():
            raise InputError(f"{source.name} needs probabilities; pass those of predict_proba")
        probabilities = _widened(probabilities, columns, len(source.classes))
    value = found.score(gold, Prediction(predicted, probabilities))
    if not isinstance(metric, StopMetric):
        return value
    if math.isnan(value):
        raise InputError(f"{source.name} has no value on the examples to stop on; choose another")
    return found.sign * value


def _builtin(name: str, classes: list[str]) -> MetricOnClasses:
    if bare_name(name) not in builtin_metrics():
        raise unknown("metric", name, [known for known in builtin_metrics() if "." not in known])
    padded = classes if len(classes) > 1 else [*classes, ""]  # no metric expects a lone class
    return MetricOnClasses(builtin_metrics()[bare_name(name)], name, tuple(padded), ())


def _labels(side: str, given: ArrayLike) -> NDArray[Any]:
    labels = np.asarray(given)
    if labels.ndim != 1 or len(labels) == 0:
        raise InputError(f"{side} should be a list of one or more labels, one for each example")
    if labels.dtype.kind in "iu":
        return labels
    labels = np.asarray(given, dtype=object)  # or a number among names would become a name
    for position, label in enumerate(labels):
        is_number = isinstance(label, Real | np.bool_) and float(label).is_integer()
        if not (is_number or isinstance(label, str)):
            raise InputError(f"{side}[{position}] is {label!r}, which is no label name or index")
    return labels


def _probabilities(given: ArrayLike) -> Floats | None:
    matrix = np.asarray(given)
    if matrix.ndim != 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "fiu":
        return None
    return matrix.astype(float)


def _columns(given: NDArray[Any], count: int, gold: NDArray[Any]) -> NDArray[Any]:
    """The label of each column of probabilities."""
    if len(given) == count:
        return _labels("classes", given)
    if len(given):
        raise InputError(f"{len(given)} classes were named for {count} columns")
    if isinstance(gold[0], str):
        raise InputError("the gold labels are names, so give each column's name in classes=[...]")
    return np.arange(count)


def _numbered(
    lists: list[NDArray[Any]], known: Sequence[str], may_be_indices: bool
) -> tuple[list[str], list[Ints]]:
    """The names of the classes, and each list of labels as indices. The first list is the gold."""
    ends = np.cumsum([len(labels) for labels in lists])[:-1]
    labels = np.concatenate([labels for labels in lists if len(labels)])
    are_names = {isinstance(label, str) for label in labels} if labels.dtype.kind != "i" else set()
    if len(are_names) > 1:
        raise InputError("the labels mix names and class indices; give both lists in one form")
    if True not in are_names:
        labels = labels.astype(np.int64)
        if may_be_indices and lists[0].min() >= 0 and labels.max() <= _LARGEST_INDEX:
            names = list(known) or [str(index) for index in range(labels.max() + 1)]
            is_a_class = (labels >= 0) & (labels < len(names))
            return names, np.split(np.where(is_a_class, labels, len(names)), ends)
    distinct, kinds = np.unique(labels, return_inverse=True)
    names = list(known) or [str(label) for label in distinct]
    places = {name: place for place, name in enumerate(names)}
    indices = np.array([places.get(str(label), len(names)) for label in distinct])
    return names, np.split(indices[kinds], ends)


def _widened(probabilities: Floats, columns: Ints, classes: int) -> Floats:
    """With a column for every class. One that the model never met has probability zero."""
    if columns.max() >= classes:
        raise InputError(f"a column of the probabilities is for none of the {classes} classes")
    wide = np.zeros((len(probabilities), classes))
    wide[:, columns] = probabilities
    return wide
