import numpy as np

from sentiboard import Counts, metric
from sentiboard_builtins.annotations import Floats


@metric(from_counts=True, higher_is_better=True, bounds=(-1, 1))
def mcc(counts: Counts) -> Floats:
    """Matthews' correlation between gold and predicted classes. Guessing scores 0."""
    examples = counts.support.sum(axis=0, dtype=float)
    gold = counts.support / examples  # the share of each class
    predicted = counts.claimed / counts.claimed.sum(axis=0, dtype=float)
    covariance = counts.hits.sum(axis=0) / examples - (gold * predicted).sum(axis=0)
    variances = (1 - (gold**2).sum(axis=0)) * (1 - (predicted**2).sum(axis=0))
    # A side that is all one class has no variance, and then no correlation.
    return np.where(variances > 0, covariance / np.sqrt(np.maximum(variances, 1e-30)), 0)
