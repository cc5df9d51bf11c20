"""Where ordered classes lie, for the metrics that weigh an error by its size."""

import math
from collections.abc import Sequence

import numpy as np

from sentiboard.errors import InputError
from sentiboard.scoring.prediction import Floats

# Classes lie on the first of these scales that has them all.
_SENTIMENTS = (
    ("negative", "positive"),
    ("neg", "pos"),
    ("negative", "neutral", "positive"),
    ("neg", "neu", "pos"),
    ("very negative", "negative", "neutral", "positive", "very positive"),
)


def scale_of(classes: Sequence[str], order: Sequence[str] = ()) -> Floats:
    """A position for each class: its place in `order`, or else the number that names it.

    Degrees of sentiment need no `order`, and nor do two classes.
    """
    if order:
        return np.array([order.index(name) for name in classes], dtype=float)
    if all(map(_is_a_number, classes)):
        return np.array([float(name) for name in classes])
    names = [name.lower().replace("_", " ") for name in classes]
    for degrees in _SENTIMENTS:
        if set(names) <= set(degrees):
            return scale_of(names, degrees)
    if len(classes) == 2:
        return np.array([0.0, 1.0])
    raise InputError(
        f"it needs ordered classes, and these have no known order: {', '.join(classes[:10])}. "
        "If they do have one, give it to the dataset, as in order=(poor, fair, good)"
    )


def _is_a_number(name: str) -> bool:
    try:
        return math.isfinite(float(name))
    except ValueError:
        return False
