"""What a fit said about one scored set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Prediction:
    """A class index for each example. One past the last class is an answer that is no class."""

    classes: Ints  # (examples,)
    probabilities: Floats | None = None  # (examples, classes), if the model has them
    seconds: float = 0.0  # that predicting took

    @staticmethod
    def confident(classes: Ints, count: int) -> Prediction:
        """These answers among `count` classes, each with a probability above 0.9."""
        probabilities = np.full((len(classes), count), 0.1 / count)
        probabilities[np.arange(len(classes)), classes] += 0.9
        return Prediction(classes, probabilities)

    def at(self, rows: Ints | NDArray[np.bool_]) -> Prediction:
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Prediction(self.classes[rows], probabilities)

    @property
    def confidences(self) -> Floats:
        """The probability of each predicted class. NaN if there is no probability, or no class."""
        found = np.full(len(self.classes), np.nan)
        if self.probabilities is not None:
            rows = np.flatnonzero(self.classes < self.probabilities.shape[1])
            found[rows] = self.probabilities[rows, self.classes[rows]]
        return found
