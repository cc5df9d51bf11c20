"""Dropout masks, which are the same for a seed in NumPy and in torch on any device."""

import math

import numpy as np

from sentiboard_builtins.annotations import Floats


def dropout_mask(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> Floats:
    """Zero with probability `rate`, and otherwise what keeps the mean at one.

    Sixteen bits are plenty for a draw, so each of the generator's 64-bit numbers gives four.
    """
    size = math.prod(shape)
    draws = rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
    kept = draws >= int(rate * 2**16)
    mask = kept.reshape(shape).astype(np.float32)
    mask *= 1 / (1 - rate)
    return mask
