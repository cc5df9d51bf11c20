"""Logistic regression, by scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from sentiboard_builtins.annotations import Count, NonNegative, Positive
from sentiboard_builtins.training.balance import example_weights
from sentiboard_builtins.training.private_features import MergePrivateFeatures

_MANY_WEIGHTS = 5_000_000  # the solver holds about ten copies of them


@dataclass(eq=False, repr=False)
class Logreg(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression with an L2 penalty, which a smaller `C` makes stronger.

    `balance` weights classes by (1 / frequency) ** balance: 0 is no weighting, and 1 gives every
    class the same total. `one_vs_rest` fits each class against the others, in place of one softmax.
    """

    C: Positive = 1.0
    balance: NonNegative = 1.0
    one_vs_rest: bool = False
    max_iter: Count = 1000

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, classes = np.unique(y, return_inverse=True)
        # C scales the loss. It goes in as a weight, since scikit-learn 1.10 renames its parameter.
        weights = self.C * example_weights(classes, self.balance)
        model = LogisticRegression(solver="newton-cg", max_iter=self.max_iter)
        merger = None
        if sparse.issparse(X) and X.shape[1] * len(self.classes_) > _MANY_WEIGHTS:
            merger = MergePrivateFeatures().fit(X)
            X = merger.transform(X).astype(np.float32)  # which halves the solver's memory again
        with config_context(enable_metadata_routing=True):  # lets the weights through the wrapper
            if self.one_vs_rest:
                model = OneVsRestClassifier(model.set_fit_request(sample_weight=True))
            self.model_ = model.fit(X, y, sample_weight=weights)
        if merger:
            self.model_ = make_pipeline(merger, self.model_)
        return self

    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(X)

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)
