"""Hits and errors by class, and the scores of each class that follow from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentiboard.scoring.prediction import Floats, Ints


@dataclass(frozen=True, eq=False)
class Counts:
    """The first axis of each array is the class, with a last row for answers that are no class.

    Any further axes are runs or resamples, so that one call of a metric scores thousands of them.
    """

    hits: Floats  # examples of the class that were predicted as it
    support: Floats  # examples of the class
    claimed: Floats  # examples that were predicted as the class
    scored: NDArray[np.bool_]  # (classes + 1,) whether the whole scored set has the class

    @staticmethod
    def of(gold: Ints, predicted: Ints, classes: int) -> Counts:
        def count(labels: Ints) -> Floats:
            return np.bincount(labels, minlength=classes + 1).astype(float)

        support = count(gold)
        return Counts(count(gold[gold == predicted]), support, count(predicted), support > 0)

    @property
    def precision(self) -> Floats:
        return ratio(self.hits, self.claimed)

    @property
    def recall(self) -> Floats:
        return ratio(self.hits, self.support)

    @property
    def f1(self) -> Floats:
        return ratio(2 * self.hits, self.support + self.claimed)

    def macro(self, by_class: Floats) -> Floats:
        """The mean over the classes that the scored set has, whatever was predicted."""
        mean: Floats = by_class[self.scored].mean(axis=0, dtype=float)
        return mean


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and zero where both are zero."""
    return np.asarray(part / np.maximum(whole, 1e-30))


def confusion(gold: Ints, predicted: Ints, classes: int) -> Ints:
    """A table of counts, with a row for each gold class and a column for each predicted one."""
    cells = np.bincount(gold.astype(np.int64) * classes + predicted, minlength=classes**2)
    return cells.reshape(classes, classes)
