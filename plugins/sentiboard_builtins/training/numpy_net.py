"""A softmax classifier on top of a NumPy encoder, with its gradients written out.

Throughout the NumPy models, `d_x` is the gradient of the loss with respect to `x`.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.sparse import csc_array

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.dropout import dropout_mask
from sentiboard_builtins.training.learner import log_softmax

# From the gradient of an encoder's output to those of its input and of its weights.
Backward = Callable[[Floats], tuple[Floats, list[Floats]]]


class NumpyEncoder(Protocol):
    size: int
    weights: list[Floats]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        """From a vector for each word to `size` features for each thing to classify."""


def glorot(rows: int, columns: int, rng: np.random.Generator) -> Floats:
    limit = (6 / (rows + columns)) ** 0.5
    return rng.uniform(-limit, limit, (rows, columns)).astype(np.float32)


class NumpyNet:
    def __init__(
        self, encoder: NumpyEncoder, classes: int, dropout: float, rng: np.random.Generator
    ) -> None:
        self.encoder, self.dropout, self.rng = encoder, dropout, rng
        self.head = [glorot(encoder.size, classes, rng), np.zeros(classes, dtype=np.float32)]
        self.statistics: list[Floats] = []

    @property
    def weights(self) -> list[Floats]:
        return [*self.encoder.weights, *self.head]

    def place(self, array: np.ndarray) -> np.ndarray:
        return array

    def logits(self, vectors: Floats, batch: Batch) -> Floats:
        W, b = self.head
        features, _ = self.encoder(vectors, batch)
        logits: Floats = features @ W + b
        return logits

    def gradients(
        self, vectors: Floats, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[np.floating, list[Floats]]:
        W, b = self.head
        gold = np.arange(len(targets)), targets

        kept_vectors = self._dropout_mask(vectors)
        features, backward = self.encoder(vectors * kept_vectors, batch)
        kept_features = self._dropout_mask(features)
        features = features * kept_features  # (outputs, size)
        log_probabilities = log_softmax(features @ W + b)  # (outputs, classes)
        loss = -(importance * log_probabilities[gold]).sum()

        d_logits = np.exp(log_probabilities)
        d_logits[gold] -= 1
        d_logits *= importance[:, None]
        d_W, d_b = features.T @ d_logits, d_logits.sum(axis=0)
        d_vectors, d_encoder = backward(d_logits @ W.T * kept_features)
        return loss, [*d_encoder, d_W, d_b, d_vectors * kept_vectors]

    def _dropout_mask(self, values: Floats) -> Floats | float:
        return dropout_mask(values.shape, self.dropout, self.rng) if self.dropout else 1.0


def sum_rows(rows: Floats, groups: Ints, count: int) -> Floats:
    """The sum of the rows in each of `count` groups, many times faster than by `np.add.at`."""
    ones = np.ones(len(rows), rows.dtype)
    membership = csc_array((ones, groups, np.arange(len(rows) + 1)), shape=(count, len(rows)))
    sums: Floats = membership @ rows
    return sums
