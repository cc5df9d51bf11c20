"""The baseline that any system must beat."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.saving import Saveable


@dataclass(eq=False, repr=False)
class Majority(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Always predicts the most frequent training class. Needs no featurizer."""

    takes = ("text", "matrix", "sequences")
    learns = False
    saved_as = "majority"
    learnt = ("classes_", "shares_")
    predicts_likeliest = True  # `predict` is the argmax of `predict_proba`

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.shares_ = counts / counts.sum()
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the training examples, whatever the example."""
        examples = X.shape[0] if hasattr(X, "shape") else len(X)  # a sparse matrix has no len
        return np.tile(self.shares_, (examples, 1))

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
