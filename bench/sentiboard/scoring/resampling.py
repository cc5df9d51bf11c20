"""How scores would vary over other samples of examples. docs/verdicts.md explains the method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentiboard.scoring.counts import Counts
from sentiboard.scoring.estimates import Grouping
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints, Prediction

RESAMPLES = 2000
# These bound the memory of the bootstrap.
_WEIGHTS_AT_ONCE = 18_000_000
_COUNTS_AT_ONCE = 1_000_000
_EXAMPLES_AT_ONCE = 256
# These bound the calls of a metric that can only be called, to a few dozen for each run.
_MOST_CLASSES_BY_CELL = 6
_BLOCKS = 32
# Sums of multiples of this are exact, and so the same on any number of threads.
_GRAIN = 2.0**-28
_LEAST_FREEDOM = 4  # since the allowance for small counts imagines four further examples

Runs = Sequence[Prediction]  # of one system, a seed each


class Replicates(NamedTuple):
    scores: Floats  # (systems, resamples) each system's mean over its runs
    freedom: float = np.inf  # a limit on the degrees of freedom of their variance


def bootstrap(
    metrics: Sequence[Metric],
    gold: Ints,
    groups: Ints,
    systems: Sequence[Runs],
    weights: Floats | None = None,
) -> dict[str, Replicates]:
    """Score every system on the same resamples of whole groups, which is what pairs comparisons.

    `weights` gives those resamples. Without it they are drawn from a fixed seed.
    """
    counted = [metric for metric in metrics if metric.from_counts]
    shares = {
        metric.name: _shares_of_score(metric, gold, groups, systems)
        for metric in metrics
        if not metric.from_counts
    }
    pieces: dict[str, list[Floats]] = {metric.name: [] for metric in metrics}
    rng, step = np.random.default_rng(0), max(1, _WEIGHTS_AT_ONCE // len(gold))
    for first in range(0, RESAMPLES, step) if weights is None else [0]:
        some = draw(groups, min(step, RESAMPLES - first), rng) if weights is None else weights
        for name, scores in _from_counts(counted, gold, systems, some).items():
            pieces[name].append(scores)
        for name, (own, _) in shares.items():
            pieces[name].append(_weighted_means(own, some))
    freedoms = {name: freedom for name, (_, freedom) in shares.items()}
    freedoms |= {metric.name: _freedom_of_classes(metric, gold, groups) for metric in counted}
    return {name: Replicates(np.hstack(own), freedoms[name]) for name, own in pieces.items()}


def draw(groups: Ints, resamples: int, rng: np.random.Generator) -> Floats:
    """How often each example is drawn when whole groups are: (examples, resamples)."""
    size = int(groups.max()) + 1
    weights = np.empty((resamples, len(groups)), dtype=np.float32)
    for row in weights:
        row[:] = np.bincount(rng.integers(size, size=size), minlength=size)[groups]
    return np.ascontiguousarray(weights.T)


def is_scored_by_cell(metric: Metric) -> bool:
    """Whether examples fall into a few kinds, by gold and predicted class, that count alike."""
    return not metric.needs_probabilities and len(metric.classes) <= _MOST_CLASSES_BY_CELL


def _from_counts(
    metrics: Sequence[Metric], gold: Ints, systems: Sequence[Runs], weights: Floats
) -> dict[str, Floats]:
    """The exact score of every run on every resample, averaged by system."""
    if not metrics:
        return {}
    classes, resamples = len(metrics[0].classes), weights.shape[1]
    predicted = [run.classes for runs in systems for run in runs]
    sizes = np.array([len(runs) for runs in systems])
    owners = np.repeat(np.arange(len(systems)), sizes)
    totals = {metric.name: np.zeros((len(systems), resamples)) for metric in metrics}
    by_class = [weights[gold == label] for label in range(classes + 1)]
    step = max(32, _COUNTS_AT_ONCE // (classes * resamples))
    for start in range(0, len(predicted), step):
        counts = _resampled_counts(
            gold, np.array(predicted[start : start + step]), weights, by_class
        )
        for metric in metrics:
            np.add.at(totals[metric.name], owners[start : start + step], metric.function(counts))
    return {name: total / sizes[:, None] for name, total in totals.items()}


def _resampled_counts(
    gold: Ints, predicted: Ints, weights: Floats, by_class: list[Floats]
) -> Counts:
    """These sums are of whole numbers, so they are exact on any number of threads."""
    shape = len(by_class), len(predicted), weights.shape[1]  # classes, runs, resamples
    hits, claimed = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for label, own_weights in enumerate(by_class):
        is_gold, claims = gold == label, predicted == label
        mistaken = claims.any(axis=0) & ~is_gold
        hits[label] = claims[:, is_gold].astype(np.float32) @ own_weights
        claimed[label] = hits[label] + claims[:, mistaken].astype(np.float32) @ weights[mistaken]
    support = np.array([own.sum(axis=0) for own in by_class])[:, None]
    return Counts(hits, support, claimed, np.array([len(own) > 0 for own in by_class]))


def _freedom_of_classes(metric: Metric, gold: Ints, groups: Ints) -> float:
    """A score such as `recall(negative)` rests on one class's groups, however many others exist.

    The classes that a metric heeds are found by spoiling each in turn, in a perfect prediction.
    """
    perfect = Counts.of(gold, gold, len(metric.classes))
    size = len(perfect.hits)
    support = np.broadcast_to(perfect.support[:, None], (size, size))  # classes, spoilt class
    hits = support - np.diag(perfect.hits / 2)
    scores = metric.function(Counts(hits, support, support, perfect.scored))
    unspoilt = scores[-1]  # no example has the last class, which is "no class"
    is_heeded = (scores != unspoilt)[gold]
    if is_heeded.all() or not is_heeded.any():
        return np.inf
    return max(Grouping.of(groups[is_heeded]).freedom, _LEAST_FREEDOM)


def _weighted_means(shares: Floats, weights: Floats) -> Floats:
    """(systems, examples) and (examples, resamples) give (systems, resamples)."""
    rounded = np.round(shares / _GRAIN) * _GRAIN
    sums = np.zeros((len(shares), weights.shape[1]))
    for start in range(0, len(weights), _EXAMPLES_AT_ONCE):
        some = slice(start, start + _EXAMPLES_AT_ONCE)
        sums += rounded[:, some] @ weights[some].astype(float)
    return np.asarray(sums / weights.sum(axis=0))


def _shares_of_score(
    metric: Metric, gold: Ints, groups: Ints, systems: Sequence[Runs]
) -> tuple[Floats, float]:
    """For each system, a number for each example, whose mean on a resample is near its score.

    Calling a metric on 2,000 resamples of every run would take minutes. So unless it gives such
    numbers itself, a jackknife finds them, by leaving examples out and seeing how the score moves.
    """
    shares, freedom = np.zeros((len(systems), len(gold))), np.inf
    for total, runs in zip(shares, systems, strict=True):
        for run in runs:
            values = metric.values(gold, run)
            if values.ndim:
                total += values
            elif is_scored_by_cell(metric):
                total += values + _influence_by_cell(metric, gold, run, float(values))
            else:
                total += values + _influence_by_block(metric, gold, run, groups)
                freedom = _BLOCKS - 1
        total /= len(runs)
    return shares, freedom


def _influence_by_cell(metric: Metric, gold: Ints, run: Prediction, score: float) -> Floats:
    """Leaving out one example of each cell of the confusion table tells all that there is."""
    cells = gold * (len(metric.classes) + 1) + run.classes
    _, firsts, kinds = np.unique(cells, return_index=True, return_inverse=True)
    rows = np.arange(len(gold))
    without = np.array([_score_without(rows == row, metric, gold, run) for row in firsts])
    return np.asarray((len(gold) - 1) * (score - without)[kinds])


def _influence_by_block(metric: Metric, gold: Ints, run: Prediction, groups: Ints) -> Floats:
    """Groups are dealt into blocks, and one example of each block carries its whole influence."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)  # files are often sorted
    blocks = shuffled[groups] % _BLOCKS
    names, firsts = np.unique(blocks, return_index=True)
    without = np.array([_score_without(blocks == name, metric, gold, run) for name in names])
    influence = np.zeros(len(gold))
    influence[firsts] = len(gold) * (without.mean() - without) * (1 - 1 / len(names)) ** 0.5
    return influence


def _score_without(
    left_out: NDArray[np.bool_], metric: Metric, gold: Ints, run: Prediction
) -> float:
    """A class's last examples stay in, since many functions fail or change meaning without it."""
    remaining = np.bincount(gold[~left_out], minlength=len(metric.classes))
    kept = ~left_out | (remaining[gold] == 0)
    return metric.score(gold[kept], run.at(kept))
