"""Scores of one set of predictions."""

from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sentiboard.errors import InputError, unknown

Metric = Literal["macro_f1", "accuracy"]
METRICS: tuple[Metric, ...] = get_args(Metric)

_LARGEST_INDEX = 100_000  # a larger number is a label, and too large to count in an array


def score(metric: str, gold: ArrayLike, predicted: ArrayLike) -> float:
    """`macro_f1` or `accuracy`, of label names or of class indices.

    Macro-F1 averages over the classes in `gold`. Any other prediction is simply wrong.
    """
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    gold, predicted = _as_indices(_labels("gold", gold), _labels("predicted", predicted))
    if metric == "accuracy":
        return float(np.mean(gold == predicted))
    classes = int(max(gold.max(), predicted.max())) + 1
    support, claimed, hits = (
        np.bincount(labels, minlength=classes)
        for labels in (gold, predicted, gold[gold == predicted])
    )
    present = support > 0
    return float(np.mean(2 * hits[present] / (support + claimed)[present]))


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


def _as_indices(gold: NDArray[Any], predicted: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    if len(gold) != len(predicted):
        raise InputError(f"there are {len(gold):,} gold labels but {len(predicted):,} predictions")
    both = np.concatenate([gold, predicted])
    if both.dtype.kind == "i" and both.min() >= 0 and both.max() <= _LARGEST_INDEX:
        return gold, predicted
    if len({isinstance(label, str) for label in both}) > 1:
        raise InputError("the labels mix names and class indices; give both lists in one form")
    _, indices = np.unique(both, return_inverse=True)
    return indices[: len(gold)], indices[len(gold) :]
