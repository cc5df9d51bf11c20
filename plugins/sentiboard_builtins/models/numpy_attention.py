"""Attention over a recurrent network's states, in NumPy."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from sentiboard import Sequences
from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models.numpy_rnn import NumpyRnn, Recurrence
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.numpy_net import (
    Backward,
    NumpyEncoder,
    NumpyNet,
    glorot,
    sum_rows,
)


@dataclass(eq=False, repr=False)
class NumpyAttention(NumpyRnn):
    """A tanh RNN in NumPy, with a softmax on a weighted mean of its states.

    The mean is the sum of a_t h_t, where a is the softmax over t of w · h_t.
    """

    saved_as: ClassVar[str] = "numpy_attention"

    def read_out(self, recurrence: Recurrence, rng: np.random.Generator) -> NumpyEncoder:
        return Attention(recurrence, rng)

    def explain(self, X: Sequences) -> list[dict[str, Floats]]:
        """The weight a_t of each token."""
        vectors, batch = self.one_batch(X)
        net = cast(NumpyNet, self.net_)
        attention = cast(Attention, net.encoder)
        h, _ = attention.recurrence(vectors, batch)
        return batch.as_attention(attention.attend(h, batch))


class Attention:
    """Gives the sum of a_t h_t for each example."""

    def __init__(self, recurrence: Recurrence, rng: np.random.Generator) -> None:
        self.recurrence = recurrence
        self.size = recurrence.size
        # No bias: adding the same number to every score would leave the softmax as it was.
        w = glorot(1, self.size, rng)[0]
        self.weights = [*recurrence.weights, w]

    def attend(self, h: Floats, batch: Batch) -> Floats:
        """A softmax of the scores within each example."""
        starts = batch.first_tokens
        owners = batch.owners
        w = self.weights[-1]
        scores = h @ w  # (tokens,)
        highest = np.maximum.reduceat(scores, starts)  # (examples,)
        exponentials = np.exp(scores - highest[owners])
        totals = np.add.reduceat(exponentials, starts)  # (examples,)
        a: Floats = exponentials / totals[owners]
        return a

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        w = self.weights[-1]
        starts = batch.first_tokens
        owners = batch.owners

        h, through_time = self.recurrence(vectors, batch)  # (tokens, hidden)
        a = self.attend(h, batch)  # (tokens,)
        features = sum_rows(a[:, None] * h, owners, len(starts))  # (examples, hidden)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_terms = d_features.take(owners, axis=0)  # of each a_t h_t
            d_a = np.einsum("th,th->t", d_terms, h)
            d_scores = a * (d_a - np.add.reduceat(a * d_a, starts)[owners])
            d_h = a[:, None] * d_terms + d_scores[:, None] * w
            d_vectors, d_recurrence = through_time(d_h)
            return d_vectors, [*d_recurrence, d_scores @ h]

        return features, backward
