"""The variance that resampling misses when a count of hits or of errors is near zero.

A class whose three examples were all missed looks certain to a bootstrap. The allowance is how much
larger a score's variance would be with two more hits and two more errors. It fades as counts grow.
For a loss with no upper bound, the errors are as costly as the worst that was seen.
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
_RAREST_CLASSES = 5  # each costs two calls of a metric


def allowance(metric: Metric, runs: Sequence[tuple[Ints, Prediction]], group_size: float) -> float:
    """For a system's (gold, prediction) pairs. Examples come `group_size` at a time."""
    if metric.from_counts:
        return _by_class(metric, runs, group_size)
    gold, first = runs[0]
    values = metric.values(gold, first)
    if values.ndim:
        values = np.concatenate([metric.values(*run) for run in runs])
    variance = _at_the_bounds(metric, values, len(gold) / group_size)
    is_one_number = values.ndim == 0
    if is_one_number and is_scored_by_cell(metric):
        return variance + group_size * _for_empty_cells(metric, gold, first, float(values))
    if is_one_number and metric.needs_probabilities:
        variance += _for_confident_mistakes(metric, gold, first, round(group_size))
    if is_one_number or metric.needs_probabilities:
        variance += _for_rare_classes(metric, gold, first, round(group_size))
    return variance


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
        further = _score_with(label, Prediction(np.array([predicted])), 1, metric, gold, run)
        weight = 1 if label == predicted else 1 / (classes - 1)
        variance += weight * (further - score) ** 2
    return variance


def _for_confident_mistakes(metric: Metric, gold: Ints, run: Prediction, group_size: int) -> float:
    """Two more groups of the run's worst mistake, which `_at_the_bounds` cannot see in a total."""
    assert run.probabilities is not None
    row = run.probabilities[np.arange(len(gold)), gold].argmin()
    further = _score_with(gold[row], run.at(np.array([row])), group_size, metric, gold, run)
    return 2 * (further - metric.score(gold, run)) ** 2


def _for_rare_classes(metric: Metric, gold: Ints, run: Prediction, group_size: int) -> float:
    """What a further hit and miss do in each rare class, beyond what they do in the commonest.

    That is nothing for a plain mean over examples, and much for a mean over classes such as `auc`.
    """
    classes = len(metric.classes)
    labels, sizes = np.unique(gold, return_counts=True)
    *rarer, commonest = labels[np.argsort(sizes, kind="stable")]
    score = metric.score(gold, run)

    def variance(label: int, mistaken_for: int) -> float:
        answers = [Prediction.confident(np.array([one]), classes) for one in (label, mistaken_for)]
        scores = [_score_with(label, one, group_size, metric, gold, run) for one in answers]
        return sum((further - score) ** 2 for further in scores)

    if not rarer:
        return 0.0
    usual = variance(commonest, rarer[-1])
    return sum(max(0.0, variance(label, commonest) - usual) for label in rarer[:_RAREST_CLASSES])


def _score_with(
    label: int, answer: Prediction, copies: int, metric: Metric, gold: Ints, run: Prediction
) -> float:
    """The run's score with so many copies of one further example, which has this gold label."""
    further = answer.at(np.zeros(copies, dtype=int))
    probabilities = None
    if metric.needs_probabilities:
        assert run.probabilities is not None
        assert further.probabilities is not None
        probabilities = np.vstack([run.probabilities, further.probabilities])
    longer = Prediction(np.append(run.classes, further.classes), probabilities)
    return metric.score(np.append(gold, [label] * copies), longer)
