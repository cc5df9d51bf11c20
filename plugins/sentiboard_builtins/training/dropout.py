"""Dropout masks, which are the same for a seed in NumPy and in torch on any device."""

import math

import numpy as np

from sentiboard_builtins.annotations import Floats


def dropout_mask(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> Floats:
    """Zero with probability `rate`, and otherwise what keeps the mean at one."""
    size = math.prod(shape)
    draws = rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)  # 16 bits are plenty
    mask = (draws[:size] >= int(rate * 2**16)).reshape(shape).astype(np.float32)
    mask *= 1 / (1 - rate)
    return mask
