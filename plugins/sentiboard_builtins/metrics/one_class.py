"""Precision, recall and F1 of one class, as in `recall(negative)`."""

import numpy as np

from sentiboard import Counts, InputError, metric
from sentiboard_builtins.annotations import Floats

_of_one_class = metric(from_counts=True, higher_is_better=True, bounds=(0, 1))


@_of_one_class
def precision(counts: Counts, label: str = "", *, classes: tuple[str, ...]) -> Floats:
    """Of the examples predicted as one class, the share that are of it: precision(CLASS)."""
    return _picked(counts.precision, counts, label, classes)


@_of_one_class
def recall(counts: Counts, label: str = "", *, classes: tuple[str, ...]) -> Floats:
    """Of the examples of one class, the share that are found: recall(CLASS)."""
    return _picked(counts.recall, counts, label, classes)


@_of_one_class
def f1(counts: Counts, label: str = "", *, classes: tuple[str, ...]) -> Floats:
    """The harmonic mean of one class's precision and recall: f1(CLASS)."""
    return _picked(counts.f1, counts, label, classes)


def _picked(by_class: Floats, counts: Counts, label: str, classes: tuple[str, ...]) -> Floats:
    """A class that the scored set lacks has no score."""
    if str(label) not in classes:
        raise InputError(f"name one of these classes in its brackets: {', '.join(classes[:30])}")
    index = classes.index(str(label))
    return np.where(counts.scored[index], by_class[index], np.nan)
