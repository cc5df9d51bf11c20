import math

import numpy as np

from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints

_LEAST = np.finfo(float).eps  # as in scikit-learn, so that one sure mistake costs 36 and no more


@metric(needs_probabilities=True, higher_is_better=False, bounds=(0, math.inf))
def log_loss(gold: Ints, probabilities: Floats) -> Floats:
    """The mean negative logarithm of the gold class's probability. Lower is better."""
    of_gold = probabilities[np.arange(len(gold)), gold]
    losses: Floats = -np.log(of_gold.clip(_LEAST, 1 - _LEAST))
    return losses
