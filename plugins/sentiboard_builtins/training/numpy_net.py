"""A softmax classifier on top of a NumPy encoder, with its gradients written out.

    features = encoder(vectors)
    p = softmax(features W + b)
    loss = the sum over outputs of -importance · log p[target]

Throughout the NumPy models, `d_x` is the gradient of the loss with respect to `x`.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.sparse import csc_array

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.dropout import dropout_mask
from sentiboard_builtins.training.softmax import log_softmax

# Takes the gradient of an encoder's features. Returns that of its vectors, and of each weight.
Backward = Callable[[Floats], tuple[Floats, list[Floats]]]


class NumpyEncoder(Protocol):
    """The part of a network that lies between the word vectors and the softmax."""

    size: int
    weights: list[Floats]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        """Return `size` features for each output, and the function that finds their gradients."""


class NumpyNet:
    """A `Net` in NumPy. In training, dropout falls on the vectors and on the features."""

    def __init__(
        self, encoder: NumpyEncoder, classes: int, dropout: float, rng: np.random.Generator
    ) -> None:
        self.encoder = encoder
        self.head = [glorot(encoder.size, classes, rng), np.zeros(classes, np.float32)]  # W and b
        self.statistics: list[Floats] = []
        self.dropout = dropout
        self.rng = rng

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
        outputs = np.arange(len(targets))

        vector_mask = self._dropout_mask(vectors)
        features, backward = self.encoder(vectors * vector_mask, batch)  # (outputs, size)
        feature_mask = self._dropout_mask(features)
        features = features * feature_mask
        log_probabilities = log_softmax(features @ W + b)  # (outputs, classes)
        loss = -(importance * log_probabilities[outputs, targets]).sum()

        d_logits = np.exp(log_probabilities)
        d_logits[outputs, targets] -= 1
        d_logits *= importance[:, None]
        d_W = features.T @ d_logits
        d_b = d_logits.sum(axis=0)
        d_features = (d_logits @ W.T) * feature_mask
        d_vectors, d_encoder = backward(d_features)
        return loss, [*d_encoder, d_W, d_b, d_vectors * vector_mask]

    def _dropout_mask(self, values: Floats) -> Floats | float:
        return dropout_mask(values.shape, self.dropout, self.rng) if self.dropout else 1.0


def glorot(rows: int, columns: int, rng: np.random.Generator) -> Floats:
    """Random first weights, of a size that neither swells nor shrinks what passes through."""
    limit = (6 / (rows + columns)) ** 0.5
    return rng.uniform(-limit, limit, (rows, columns)).astype(np.float32)


def sum_rows(rows: Floats, groups: Ints, count: int) -> Floats:
    """Add up the rows in each of `count` groups, where row i is in the group `groups[i]`.

    A product with a sparse matrix of ones is many times faster than `np.add.at`.
    """
    ones = np.ones(len(rows), rows.dtype)
    column_starts = np.arange(len(rows) + 1)  # each column holds a single one
    membership = csc_array((ones, groups, column_starts), shape=(count, len(rows)))
    sums: Floats = membership @ rows
    return sums


def sum_by_word(d_nodes: Floats, row_of_node: Ints, words: int) -> Floats:
    """Add up the gradients of each word's leaves. See tree_levels.py for nodes and rows."""
    groups = np.minimum(row_of_node, words)  # all the parents fall in one last group
    return sum_rows(d_nodes, groups, words + 1)[:words]
