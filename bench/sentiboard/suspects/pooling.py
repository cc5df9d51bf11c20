"""From the out-of-fold scores of one or more classifiers to one set of probabilities."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import softmax

from sentiboard.scoring.prediction import Floats, Ints

_WRONG = 0.05  # the share of labels that the weights expect to be random
_MOST_SCORES = 2_000_000  # of each classifier, that the weights are fitted on
_TINY = 1e-30


def pooled(scores: Sequence[Floats], gold: Ints) -> Floats:
    """A weighted sum of the scores, and of how alike each class is to the likely ones.

    A classifier is least reliable about the classes that it finds unlikely, and those decide the
    ranking. If it often hesitates between two classes, then a text that seems to be of one may well
    be of the other, and its label is less suspect than that of an unrelated class.
    """
    probabilities = _weighed(scores, gold)
    likeness = probabilities.T @ probabilities  # (classes, classes)
    likeness /= likeness.sum(axis=1, keepdims=True) + _TINY
    return _weighed([*scores, logarithm(probabilities @ likeness)], gold)


def logarithm(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(np.float64) + _TINY)


def _weighed(scores: Sequence[Floats], gold: Ints) -> Floats:
    """The softmax of the sum whose weights best explain labels of which some are wrong."""
    terms = np.stack([_standardised(own) for own in scores], axis=-1)  # (examples, classes, terms)
    stride = 1 + scores[0].size // _MOST_SCORES
    sample, labels = terms[::stride], gold[::stride]
    rows = np.arange(len(labels))

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        probabilities = softmax(sample @ weights, axis=1)
        if_right = (1 - _WRONG) * probabilities[rows, labels]
        likelihoods = if_right + _WRONG / terms.shape[1]
        surprises = sample[rows, labels] - np.einsum("ec,ect->et", probabilities, sample)
        # The small penalty keeps the weights finite when every label is easy.
        loss = -np.log(likelihoods).sum() + weights @ weights / 2
        return loss, weights - (if_right / likelihoods) @ surprises

    start = np.full(len(scores), 1 / len(scores))
    best = minimize(loss_and_gradient, start, jac=True, bounds=[(0, None)] * len(scores))
    found: Floats = softmax(terms @ best.x, axis=1)
    return found


def _standardised(scores: Floats) -> Floats:
    centred = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
    standardised: Floats = centred / (centred.std() + _TINY)
    return standardised
