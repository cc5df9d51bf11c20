"""From a score for each class to probabilities."""

import numpy as np

from sentiboard_builtins.annotations import Floats


def log_softmax(logits: Floats) -> Floats:
    """The logarithm of each class's probability: (examples, classes)."""
    shifted = logits - logits.max(axis=1, keepdims=True)  # so that exp cannot overflow
    log_probabilities: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return log_probabilities


def softmax(logits: Floats) -> Floats:
    return np.exp(log_softmax(logits))
