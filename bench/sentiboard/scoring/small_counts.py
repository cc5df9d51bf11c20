"""The variance that resampling misses when a count of hits or of errors is near zero.

A class whose three examples were all missed looks certain to a bootstrap. The allowance is how much
larger a score's variance would be with two more hits and two more errors. It fades as counts grow.
"""

import math
from collections.abc import Sequence

import numpy as np

from sentiboard.scoring.counts import Counts, confusion
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints, Prediction
from sentiboard.scoring.resampling import is_scored_by_cell

_FURTHER = np.array([[2], [1], [1]])  # hits, misses and false alarms
_NUDGE = 1e-6  # of a count, to find a metric's slope
_CLASSES_AT_ONCE = 100


def allowance(metric: Metric, runs: Sequence[tuple[Ints, Prediction]], group_size: float) -> float:
    """For a system's (gold, prediction) pairs. Examples come `group_size` at a time."""
    if metric.from_counts:
        return _by_class(metric, runs, group_size)
    gold, first = runs[0]
    values = metric.values(gold, first)
    if values.ndim:
        values = np.concatenate([metric.values(*run) for run in runs])
    pooled = _at_the_bounds(metric, values, len(gold) / group_size)
    if values.ndim or not is_scored_by_cell(metric):
        return pooled
    return pooled + group_size * _for_empty_cells(metric, gold, first, float(values))


def _by_class(metric: Metric, runs: Sequence[tuple[Ints, Prediction]], group_size: float) -> float:
    """Each class gets its own further hits and errors, in turn."""
    each = [Counts.of(gold, run.classes, len(metric.classes)) for gold, run in runs]
    cells = [(c.hits, c.support - c.hits, c.claimed - c.hits) for c in each]
    seen = np.mean(cells, axis=0) / group_size  # (hits, misses and false alarms, classes)
    trials = seen.sum(axis=0)
    smoothed = (seen + _FURTHER) * trials / (trials + _FURTHER.sum())
    scored = seen[0] + seen[1] > 0
    labels, excess = np.flatnonzero(scored), 0.0
    for start in range(0, len(labels), _CLASSES_AT_ONCE):
        some = labels[start : start + _CLASSES_AT_ONCE]
        more = _variances(metric, seen, some, smoothed) - _variances(metric, seen, some, seen)
        excess += float(more.clip(min=0).sum())
    return excess


def _variances(metric: Metric, seen: Floats, labels: Ints, own: Floats) -> Floats:
    """The variance due to each class in `labels`, were its counts alone those in `own`.

    By the delta method, a count n adds n times the square of the metric's slope along it.
    """
    cases = np.arange(len(labels))
    cells = np.tile(seen[:, :, None, None], (1, 1, len(labels), 4))  # as is, then each one nudged
    cells[:, labels, cases] = own[:, labels, None]
    for kind in range(3):
        cells[kind, labels, cases, kind + 1] += _NUDGE
    hits, misses, false_alarms = cells
    scores = metric.function(
        Counts(hits, hits + misses, hits + false_alarms, seen[0] + seen[1] > 0)
    )
    slopes = (scores[:, 1:] - scores[:, :1]) / _NUDGE  # (labels, kinds of count)
    return np.asarray((slopes**2 * own[:, labels].T).sum(axis=1))


def _at_the_bounds(metric: Metric, values: Floats, examples: float) -> float:
    """Two more examples with the least value, and two with the greatest."""
    low, high = metric.bounds
    low = low if math.isfinite(low) else min(float(values.min()), 0)
    high = high if math.isfinite(high) else max(float(values.max()), 1)
    mean = (examples * values.mean() + 2 * low + 2 * high) / (examples + 4)
    square = (examples * np.mean(values**2) + 2 * low**2 + 2 * high**2) / (examples + 4)
    return max(0.0, float(square - mean**2 - values.var())) / examples


def _for_empty_cells(metric: Metric, gold: Ints, run: Prediction, score: float) -> float:
    """A class that was never found gets a hit, and one error is shared among those never made."""
    classes = len(metric.classes)
    table = confusion(gold, run.classes, classes + 1)[:classes, :classes]
    variance = 0.0
    for label, predicted in np.argwhere((table == 0) & table.any(axis=1, keepdims=True)):
        further = metric.score(
            np.append(gold, label), Prediction(np.append(run.classes, predicted))
        )
        weight = 1 if label == predicted else 1 / (classes - 1)
        variance += weight * (further - score) ** 2
    return variance
