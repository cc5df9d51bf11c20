"""A network with one hidden layer over sparse features, which wrong labels do little to mislead."""

import math
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from sentiboard.scoring.prediction import Floats, Ints

_HIDDEN = 128
_EPOCHS = 12
_ENOUGH_STEPS = 250_000  # so a large dataset takes fewer epochs
_FEATURE_DROPOUT = 0.6
_HIDDEN_DROPOUT = 0.3
_FEATURE_RATE = 0.015  # of Adagrad
_OUTPUT_RATE = 0.2  # of plain descent, at the start. It falls to 0
_DISTRUST = 0.3  # a label counts half once its probability is this share of chance


def network_scores(train: Any, labels: Ints, scored: Any, classes: int, seed: int = 0) -> Floats:
    random = np.random.default_rng(seed)
    vectors = 0.01 * random.standard_normal((train.shape[1], _HIDDEN), np.float32)
    output = random.standard_normal((classes, _HIDDEN), np.float32) / math.sqrt(_HIDDEN)
    squares = np.full(len(vectors), 1e-6, np.float32)  # of each feature's gradients so far
    epochs = min(_EPOCHS, math.ceil(_ENOUGH_STEPS / len(labels)))
    for rates in np.split(np.linspace(_OUTPUT_RATE, 0, epochs * len(labels)), epochs):
        order = random.permutation(len(labels))
        shown = train[order]
        shown.data *= _dropout(random, shown.data.shape, _FEATURE_DROPOUT)
        shown.eliminate_zeros()
        gates = _dropout(random, (len(labels), _HIDDEN), _HIDDEN_DROPOUT)
        examples = shown.indptr, shown.indices, shown.data, labels[order]
        _epoch(*examples, gates, rates.astype(np.float32), vectors, squares, output)
    scores: Floats = np.maximum(scored @ vectors, 0) @ output.T
    return scores


def _dropout(random: np.random.Generator, shape: tuple[int, ...], share: float) -> Floats:
    kept = (random.random(shape, np.float32) >= share).astype(np.float32)
    return kept / (1 - share)


@numba.njit(nogil=True, fastmath=True)
def _epoch(
    starts: Ints,  # (examples + 1,): where each example's features lie in the next two
    features: Ints,
    values: Floats,
    labels: Ints,  # (examples,)
    gates: Floats,  # (examples, hidden)
    rates: Floats,  # (examples,)
    vectors: Floats,  # (features, hidden)
    squares: Floats,  # (features,)
    output: Floats,  # (classes, hidden)
) -> None:
    """One step for each example."""
    classes, width = output.shape
    hidden = np.empty(width, np.float32)
    gradient = np.empty(width, np.float32)
    errors = np.empty(classes, np.float32)
    for example, label in enumerate(labels):
        first, end = starts[example], starts[example + 1]
        hidden[:] = 0
        for place in range(first, end):
            _add(hidden, values[place], vectors[features[place]])
        gate = gates[example]
        for unit in range(width):
            if hidden[unit] <= 0:
                gate[unit] = 0
            hidden[unit] *= gate[unit]

        for name in range(classes):
            errors[name] = _dot(output[name], hidden)
        highest = errors.max()
        for name in range(classes):
            errors[name] = math.exp(errors[name] - highest)
        errors /= errors.sum()
        # A label that the network finds far less likely than chance is not worth learning.
        trust = np.float32(errors[label] / (errors[label] + _DISTRUST / classes))
        errors[label] -= 1

        gradient[:] = 0
        for name in range(classes):
            _add(gradient, trust * errors[name], output[name])
            _add(output[name], -rates[example] * trust * errors[name], hidden)
        gradient *= gate
        mean_square = _dot(gradient, gradient) / width
        for place in range(first, end):
            feature, value = features[place], values[place]
            squares[feature] += value * value * mean_square
            step = np.float32(_FEATURE_RATE * value / math.sqrt(squares[feature]))
            _add(vectors[feature], -step, gradient)


with suppress(RuntimeError):  # no folder can be written to, so it is compiled each time
    _epoch.enable_caching()


@numba.njit(inline="always")
def _add(target: Floats, weight: Any, source: Floats) -> None:
    for unit in range(len(target)):
        target[unit] += weight * source[unit]


@numba.njit(inline="always")
def _dot(left: Floats, right: Floats) -> Any:
    total = np.float32(0)
    for unit in range(len(left)):
        total += left[unit] * right[unit]
    return total
