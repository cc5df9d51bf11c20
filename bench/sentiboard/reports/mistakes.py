"""What a system gets wrong: the classes that it confuses, and whether its confidence warns of it.

Counts are means over seeds, so they are on the scale of the scored set.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentiboard.reports.results import Result
from sentiboard.scoring.prediction import Floats

MOST_PAIRS = 10
_BINS = 10
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_PLACES = 6  # probabilities are stored in single precision, in which 0.9 is less than 0.9


class ConfusedPair(NamedTuple):
    gold: str
    predicted: str
    examples: float
    share_of_class: float  # of the gold class's examples
    share_of_mistakes: float


class Bin(NamedTuple):
    """The answers with a confidence from `low` up to `high`."""

    low: float
    high: float
    examples: float
    confidence: float  # their mean
    accuracy: float


class Threshold(NamedTuple):
    """What comes of accepting only the answers with at least this confidence."""

    confidence: float
    decided: float  # examples
    share: float
    accuracy: float | None  # None if no example is decided


class Mistakes(NamedTuple):
    confused_pairs: list[ConfusedPair]  # the commonest first
    reliability: list[Bin]  # this and the thresholds are empty without probabilities
    thresholds: list[Threshold]


def mistakes_of(result: Result) -> Mistakes:
    every_seed = list(result.answers.values())
    gold = np.concatenate([answers.scored.gold for answers in every_seed])
    predicted = np.concatenate([answers.classes for answers in every_seed])
    passes = len(every_seed) * result.first.scored.copies  # over the scored set

    names = result.answer_names
    is_right = gold == predicted
    # Only the pairs that occur are counted, since a thousand classes have a million.
    codes, counts = np.unique((gold * len(names) + predicted)[~is_right], return_counts=True)
    class_sizes = np.bincount(gold)
    pairs = []
    for place in np.argsort(-counts, kind="stable")[:MOST_PAIRS]:
        right, wrong = divmod(int(codes[place]), len(names))
        count = int(counts[place])
        shares = count / int(class_sizes[right]), count / int(counts.sum())
        pairs.append(ConfusedPair(names[right], names[wrong], count / passes, *shares))

    confidences = _confidences(result)
    if confidences is None:
        return Mistakes(pairs, [], [])
    least = 1 / len(result.first.scored.classes)
    return Mistakes(
        pairs,
        _reliability(confidences, is_right, passes),
        _thresholds(confidences, is_right, passes, least),
    )


def _confidences(result: Result) -> Floats | None:
    """Of all seeds in turn. An answer that is no class has a confidence of zero."""
    each_seed = []
    for answers in result.answers.values():
        prediction = answers.with_probabilities()
        if prediction.probabilities is None:
            return None
        each_seed.append(prediction.confidences)
    confidences: Floats = np.nan_to_num(np.concatenate(each_seed)).round(_PLACES)
    return confidences


def _reliability(confidences: Floats, is_right: NDArray[np.bool_], passes: int) -> list[Bin]:
    places = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    bins = []
    for place in np.unique(places).tolist():
        inside = places == place
        bins.append(
            Bin(
                low=place / _BINS,
                high=(place + 1) / _BINS,
                examples=int(inside.sum()) / passes,
                confidence=float(confidences[inside].mean()),
                accuracy=float(is_right[inside].mean()),
            )
        )
    return bins


def _thresholds(
    confidences: Floats, is_right: NDArray[np.bool_], passes: int, least: float
) -> list[Threshold]:
    """The likeliest class always has a probability of `least`, so no lower threshold is tried."""
    found = []
    for threshold in [0.0, *(one for one in _THRESHOLDS if one > least)]:
        is_decided = confidences >= threshold
        decided = int(is_decided.sum())
        accuracy = float(is_right[is_decided].mean()) if decided else None
        found.append(Threshold(threshold, decided / passes, decided / len(is_right), accuracy))
    return found
