import numpy as np

from sentiboard import metric
from sentiboard_builtins.annotations import Floats, Ints

_BINS = 15


# Chance alone gives a perfectly calibrated model an error above zero, and more so on fewer
# examples. An interval around that estimate would exclude the truth, so there is none.
@metric(needs_probabilities=True, higher_is_better=False, bounds=(0, 1), has_interval=False)
def ece(gold: Ints, probabilities: Floats) -> float:
    """Expected calibration error: how far confidence is from accuracy. Lower is better.

    Examples fall into 15 equal bins by the probability of their likeliest class.
    """
    confidence = probabilities.max(axis=1)
    right = (probabilities.argmax(axis=1) == gold).astype(float)
    bins = np.ceil(confidence * _BINS).astype(int)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(gold))
