"""Class weights. Macro-F1 counts a rare class as much as a common one, so training should too."""

import numpy as np

from sentiboard_builtins.annotations import Floats, Ints


def example_weights(classes: Ints, balance: float) -> Floats:
    """Weights with mean 1, in proportion to (1 / class frequency) ** balance."""
    class_sizes = np.bincount(classes).astype(float)
    weights: Floats = class_sizes[classes] ** -balance
    weights /= weights.mean()
    return weights
