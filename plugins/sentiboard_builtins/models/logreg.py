"""Logistic regression, by scikit-learn."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
lazy from scipy.special import log_expit
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.multiclass import OneVsRestClassifier

from sentiboard_builtins.annotations import Count, Floats, NonNegative, Positive
from sentiboard_builtins.saving import Saveable
from sentiboard_builtins.training.balance import example_weights
from sentiboard_builtins.training.softmax import softmax
lazy from sentiboard_builtins.training.private_features import merging_basis

_MANY_WEIGHTS = 5_000_000  # the solver holds about ten copies of them


@dataclass(eq=False, repr=False)
class Logreg(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression with an L2 penalty, which a smaller `C` makes stronger.

    Parameters:
        C: A smaller value makes the penalty stronger.
        balance: Weights each class by (1 / frequency) to this power. With 1 all classes count
            equally, and with 0 all examples do.
        one_vs_rest: Whether to fit each class against the others, in place of one softmax.
        max_iter: The most steps that the solver, Newton-CG, may take.
    """

    C: Positive = 1.0
    balance: NonNegative = 1.0
    one_vs_rest: bool = False
    max_iter: Count = 1000

    saved_as: ClassVar[str] = "logreg"
    learnt: ClassVar[tuple[str, ...]] = ("classes_", "basis_", "coef_", "intercept_")

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, classes = np.unique(y, return_inverse=True)
        # C scales the loss. It goes in as a weight, since scikit-learn 1.10 renames its parameter.
        weights = self.C * example_weights(classes, self.balance)
        model = LogisticRegression(solver="newton-cg", max_iter=self.max_iter)
        self.basis_ = None
        if sparse.issparse(X) and X.shape[1] * len(self.classes_) > _MANY_WEIGHTS:
            self.basis_ = merging_basis(X)
            X = (X @ self.basis_).astype(np.float32)  # which halves the solver's memory again
        with config_context(enable_metadata_routing=True):  # lets the weights through the wrapper
            if self.one_vs_rest:
                model = OneVsRestClassifier(model.set_fit_request(sample_weight=True))
            self.take_weights_of(model.fit(X, y, sample_weight=weights))
        return self

    def take_weights_of(self, model: Any) -> None:
        """Keep only the arrays of scikit-learn's model, so that any release can predict by them."""
        planes = model.estimators_ if self.one_vs_rest else [model]
        coefficients = [plane.coef_ for plane in planes]
        self.coef_ = np.vstack(coefficients) if len(planes) > 1 else coefficients[0]
        self.intercept_ = np.concatenate([plane.intercept_ for plane in planes])

    def predict_proba(self, X: Any) -> Floats:
        scores = self._scores(X)
        if self.one_vs_rest and len(self.classes_) > 2:
            scores = log_expit(scores)  # each class has a probability of its own
        return softmax(scores)

    def predict(self, X: Any) -> Any:
        return self.classes_[self._scores(X).argmax(axis=1)]

    def _scores(self, X: Any) -> Floats:
        """A score for each example and each of `classes_`."""
        X = X if sparse.issparse(X) else np.asarray(X)
        if self.basis_ is not None:
            X = X @ self.basis_
        scores: Floats = X @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:  # one plane parts them
            return np.hstack([np.zeros_like(scores), scores])
        return scores
