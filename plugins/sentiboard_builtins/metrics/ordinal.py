"""Metrics for ordered classes, where a near miss is better than a far one."""

import math

import numpy as np

from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints


@metric(higher_is_better=False, bounds=(0, math.inf))
def mae(gold: Ints, predicted: Ints, *, scale: Floats) -> Floats:
    """The mean distance between the gold and the predicted class. Lower is better."""
    truth, answers = _positions(gold, predicted, scale)
    return np.abs(answers - truth)


@metric(higher_is_better=True, bounds=(-1, 1))
def qwk(gold: Ints, predicted: Ints, *, scale: Floats) -> float:
    """Cohen's kappa with quadratic weights, for ordered classes. Guessing scores 0."""
    truth, answers = _positions(gold, predicted, scale)
    by_chance = truth.var() + answers.var() + (truth.mean() - answers.mean()) ** 2
    return float(1 - np.mean((truth - answers) ** 2) / by_chance) if by_chance else math.nan


def _positions(gold: Ints, predicted: Ints, scale: Floats) -> tuple[Floats, Floats]:
    """An answer that is no class is as wrong as any could be."""
    truth = scale[gold]
    farthest = np.where(truth - scale.min() > scale.max() - truth, scale.min(), scale.max())
    is_a_class = predicted < len(scale)
    return truth, np.where(is_a_class, scale.take(predicted, mode="clip"), farthest)
