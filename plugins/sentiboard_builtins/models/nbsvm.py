"""A support vector machine on naive Bayes features (Wang and Manning 2012).

Each class is set against the rest by one plane. For the features x that a text has, 0 or 1 each:

    p, q = alpha + how many texts have each feature, inside the class and outside it
    r = log((p / Σp) / (q / Σq)), the log-count ratios
    w, b = a linear SVM, fitted on x ⊙ r
    score = (x ⊙ r) · ((1 - beta) mean|w| + beta w) + beta b
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
lazy from sklearn.svm import LinearSVC

from sentiboard_builtins.annotations import Floats, NonNegative, Positive
from sentiboard_builtins.saving import Saveable
from sentiboard_builtins.training.balance import example_weights
from sentiboard_builtins.training.softmax import softmax

_TYPICAL_LEAD = 1.2  # see `_temperature`; it was chosen by log-loss on eight dev sets
_TEMPERATURE_SAMPLE = 500  # training examples


@dataclass(eq=False, repr=False)
class Nbsvm(Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear SVM that sees whether a text has each feature, scaled by its log-count ratio.

    With three or more classes, each is set against the rest.

    Parameters:
        C: A smaller value makes the SVM's penalty stronger.
        alpha: The number that is added to each count, to smooth it.
        beta: The SVM's share of the weights. The rest is their mean size, so 0 leaves naive Bayes.
        balance: Weights each class by (1 / frequency) to this power. With 1 all classes count
            equally, and with 0 all examples do.
    """

    C: Positive = 1.0
    alpha: Positive = 1.0
    beta: Annotated[float, Meta(ge=0, le=1)] = 0.25
    balance: NonNegative = 1.0
    random_state: int | None = None

    saved_as: ClassVar[str] = "nbsvm"
    learnt: ClassVar[tuple[str, ...]] = ("classes_", "coef_", "intercept_", "temperature_")

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, classes = np.unique(y, return_inverse=True)
        X = _presence(X)
        weights = example_weights(classes, self.balance)
        # One plane is enough to part two classes.
        insiders = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        planes = [self._plane(X, classes == insider, weights) for insider in insiders]
        self.coef_ = np.array([coefficients for coefficients, _ in planes])  # (planes, features)
        self.intercept_ = np.array([intercept for _, intercept in planes])

        sample = np.linspace(0, len(classes) - 1, min(len(classes), _TEMPERATURE_SAMPLE), dtype=int)
        self.temperature_ = _temperature(self._scores(X[sample]))
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[self._scores(_presence(X)).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        return softmax(self._scores(_presence(X)) / self.temperature_)

    def _plane(self, X: Any, inside: NDArray[np.bool_], weights: Floats) -> tuple[Floats, float]:
        """The coefficients and the intercept that part the examples `inside` from the rest."""
        p = self.alpha + X.T @ inside.astype(float)
        q = self.alpha + X.T @ (~inside).astype(float)
        r = np.log((p / p.sum()) / (q / q.sum()))
        scaled = sparse.csr_matrix((r[X.indices], X.indices, X.indptr), X.shape)  # x ⊙ r
        svm = LinearSVC(C=self.C, tol=0.01, random_state=self.random_state)
        svm.fit(scaled, inside, weights)
        w = svm.coef_[0]
        blended = (1 - self.beta) * np.abs(w).mean() + self.beta * w
        return r * blended, self.beta * svm.intercept_[0]

    def _scores(self, presence: Any) -> Floats:
        """A score for each example and each of `classes_`."""
        scores: Floats = presence @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:
            return np.hstack([-scores, scores])
        return scores


def _presence(X: Any) -> Any:
    """A sparse matrix with 1 wherever `X` is above zero."""
    return sparse.csr_matrix(X.copy() > 0, dtype=float)  # comparing would sort the caller's matrix


def _temperature(scores: Floats) -> float:
    """What to divide scores by before the softmax, given those of some training examples.

    An example's lead is how far its highest score stands above its mean score. This makes the mean
    lead 1.2 √classes. Fitting a temperature to the training labels would be far too confident,
    since the SVM gets nearly all of them right, and holding some out would take a second fit.
    """
    mean_lead = float(np.mean(scores.max(axis=1) - scores.mean(axis=1)))
    if mean_lead <= 0:  # the features say nothing, and every class scores the same
        return 1.0
    wanted_lead: float = _TYPICAL_LEAD * scores.shape[1] ** 0.5
    return mean_lead / wanted_lead
