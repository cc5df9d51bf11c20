"""A softmax classifier on top of a NumPy encoder, with its gradients written out.

Throughout the NumPy models, `d_x` is the gradient of the loss with respect to `x`.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.models.batches import Batch
from sentiboard_builtins.models.network import log_softmax

# From the gradient of an encoder's output to those of its input and of its weights.
Backward = Callable[[Floats], tuple[Floats, list[Floats]]]


class Encoder(Protocol):
    size: int
    weights: list[Floats]

    def __call__(self, inputs: Floats, batch: Batch) -> tuple[Floats, Backward]:
        """From a vector for each token to `size` features for each thing to classify."""


def glorot(rows: int, columns: int, rng: np.random.Generator) -> Floats:
    limit = (6 / (rows + columns)) ** 0.5
    return rng.uniform(-limit, limit, (rows, columns)).astype(np.float32)


class NumpyNet:
    def __init__(
        self, encoder: Encoder, classes: int, dropout: float, rng: np.random.Generator
    ) -> None:
        self.encoder, self.dropout, self.rng = encoder, dropout, rng
        self.head = [glorot(encoder.size, classes, rng), np.zeros(classes, dtype=np.float32)]

    @property
    def weights(self) -> list[Floats]:
        return [*self.encoder.weights, *self.head]

    def place(self, array: np.ndarray) -> np.ndarray:
        return array

    def logits(self, vectors: Floats, batch: Batch) -> Floats:
        W, b = self.head
        features, _ = self.encoder(vectors[batch.tokens], batch)
        logits: Floats = features @ W + b
        return logits

    def gradients(
        self, vectors: Floats, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[np.floating, list[Floats]]:
        W, b = self.head
        gold = np.arange(len(targets)), targets

        kept_inputs = self._dropout_mask(vectors)
        features, backward = self.encoder((vectors * kept_inputs)[batch.tokens], batch)
        kept_features = self._dropout_mask(features)
        features = features * kept_features  # (outputs, size)
        log_probabilities = log_softmax(features @ W + b)  # (outputs, classes)
        loss = -(importance * log_probabilities[gold]).sum()

        d_logits = np.exp(log_probabilities)
        d_logits[gold] -= 1
        d_logits *= importance[:, None]
        d_W, d_b = features.T @ d_logits, d_logits.sum(axis=0)
        d_inputs, d_encoder = backward(d_logits @ W.T * kept_features)
        d_vectors = _sum_by_word(d_inputs, batch) * kept_inputs
        return loss, [*d_encoder, d_W, d_b, d_vectors]

    def _dropout_mask(self, values: Floats) -> Floats | float:
        if not self.dropout:
            return 1.0
        kept = self.rng.random(values.shape, dtype=np.float32) >= self.dropout
        return kept * np.float32(1 / (1 - self.dropout))


def _sum_by_word(d_inputs: Floats, batch: Batch) -> Floats:
    """A word's gradient is the sum over its tokens."""
    dim = d_inputs.shape[1]
    sums = np.zeros(len(batch.words) * dim, dtype=d_inputs.dtype)
    cells = batch.tokens[:, None] * dim + np.arange(dim)
    np.add.at(sums, cells.ravel(), d_inputs.ravel())  # fast in one dimension only
    return sums.reshape(-1, dim)
