"""A support vector machine on naive Bayes features (Wang and Manning 2012)."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC

from sentiboard_builtins.annotations import Floats, NonNegative, Positive
from sentiboard_builtins.training.balance import example_weights


@dataclass(eq=False, repr=False)
class Nbsvm(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM on which features are present, each scaled by its log-count ratio.

    `alpha` smooths the counts. `beta` is the SVM's share of the weights: the rest is their mean
    size, which leaves naive Bayes. With three or more classes, each is set against the rest.
    """

    C: Positive = 1.0
    alpha: Positive = 1.0
    beta: Annotated[float, Meta(ge=0, le=1)] = 0.25
    balance: NonNegative = 1.0
    random_state: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, classes = np.unique(y, return_inverse=True)
        X, weights = _presence(X), example_weights(classes, self.balance)
        sides = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        planes = [self._plane(X, classes == side, weights) for side in sides]
        self.coef_, self.intercept_ = map(np.array, zip(*planes, strict=True))
        return self

    def _plane(self, X: Any, inside: Any, weights: Floats) -> tuple[Floats, float]:
        p, q = (self.alpha + X.T @ side.astype(float) for side in (inside, ~inside))
        ratios = np.log(p / p.sum() / (q / q.sum()))
        scaled = sparse.csr_matrix((ratios[X.indices], X.indices, X.indptr), X.shape)
        svm = LinearSVC(C=self.C, tol=0.01, random_state=self.random_state)
        (w,) = svm.fit(scaled, inside, weights).coef_
        blended = (1 - self.beta) * np.abs(w).mean() + self.beta * w
        return ratios * blended, self.beta * svm.intercept_[0]

    def predict(self, X: Any) -> Any:
        scores = _presence(X) @ self.coef_.T + self.intercept_
        return self.classes_[(scores[:, 0] > 0) * 1 if len(self.coef_) == 1 else scores.argmax(1)]


def _presence(X: Any) -> Any:
    return sparse.csr_matrix(X.copy() > 0, dtype=float)
