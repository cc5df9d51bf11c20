import numpy as np

from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints


@metric(needs_probabilities=True, higher_is_better=False, bounds=(0, 2))
def brier(gold: Ints, probabilities: Floats) -> Floats:
    """The mean squared error of the probabilities. Lower is better.

    The errors of all classes are summed, except that two classes count as one.
    """
    errors = probabilities.copy()
    errors[np.arange(len(gold)), gold] -= 1
    squares: Floats = (errors**2).sum(axis=1)
    return squares / 2 if probabilities.shape[1] == 2 else squares
