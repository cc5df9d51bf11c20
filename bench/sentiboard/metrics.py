"""Scores of one set of predictions."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from sentiboard.errors import unknown

Metric = Literal["macro_f1", "accuracy"]
METRICS: tuple[Metric, ...] = get_args(Metric)


def score(metric: str, gold: ArrayLike, predicted: ArrayLike) -> float:
    """`macro_f1` or `accuracy` of class indices. Macro-F1 averages over the classes in `gold`."""
    gold, predicted = np.asarray(gold), np.asarray(predicted)
    if metric == "accuracy":
        return float(np.mean(gold == predicted))
    if metric != "macro_f1":
        raise unknown("metric", metric, METRICS)
    classes = int(max(gold.max(), predicted.max())) + 1
    support, claimed, hits = (
        np.bincount(labels, minlength=classes)
        for labels in (gold, predicted, gold[gold == predicted])
    )
    present = support > 0
    return float(np.mean(2 * hits[present] / (support + claimed)[present]))
