"""A plain recurrent network in NumPy.

With d_x for the gradient of the loss with respect to x:

    Forwards, from h_0 = 0               Backwards, from the last step
    z_t = x_t W_xh + h_(t-1) W_hh        d_z_t = d_h_t ⊙ (1 - h_t²)
    h_t = tanh(z_t)                      d_h_(t-1) gains d_z_t W_hhᵀ
                                         d_W_hh = Σ h_(t-1)ᵀ d_z_t
                                         d_W_xh = Σ x_tᵀ d_z_t

All the examples of a batch take each step together. training/time_steps.py has a drawing of that.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np

from sentiboard_builtins.annotations import Count, Floats, Ints
from sentiboard_builtins.training.batches import Batch, inverse
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.numpy_net import (
    Backward,
    NumpyEncoder,
    NumpyNet,
    glorot,
    sum_rows,
)
from sentiboard_builtins.training.time_steps import by_time_step

_EVERY_TOKEN = slice(None)


@dataclass(eq=False, repr=False)
class NumpyRnn(Network):
    """A tanh RNN in NumPy, with a softmax on its last state.

    h_t = tanh(x_t W_xh + h_(t-1) W_hh), from h_0 = 0.

    Parameters:
        hidden: The size of the state.
        start: `memory` starts W_hh near 0.7·I, so that the state begins as a fading sum of the
            words. `random` starts it at random.
    """

    hidden: Count = 50
    start: Literal["memory", "random"] = "memory"

    saved_as: ClassVar[str] = "numpy_rnn"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W_xh = glorot(dim, self.hidden, rng)
        W_hh = glorot(self.hidden, self.hidden, rng)
        if self.start == "memory":  # a fading sum of the words, so early ones count from the start
            W_xh = W_xh / 5
            W_hh = 0.7 * np.eye(self.hidden, dtype=np.float32) + W_hh / 10
        encoder = self.read_out(Recurrence(W_xh, W_hh), rng)
        return NumpyNet(encoder, classes, self.dropout, rng)

    def read_out(self, recurrence: Recurrence, rng: np.random.Generator) -> NumpyEncoder:
        """What turns an example's states into its features."""
        return LastState(recurrence)


class Recurrence:
    """Gives the states at the `wanted` tokens."""

    def __init__(self, W_xh: Floats, W_hh: Floats) -> None:
        self.size = len(W_hh)
        self.weights = [W_xh, W_hh]

    def __call__(
        self, vectors: Floats, batch: Batch, wanted: Ints | slice = _EVERY_TOKEN
    ) -> tuple[Floats, Backward]:
        W_xh, W_hh = self.weights
        steps = by_time_step(batch.examples)
        words = batch.tokens[steps.forwards]  # (tokens,) by time step
        wanted_rows = inverse(steps.forwards)[wanted]

        # Each row starts as x_t W_xh, and turns into z_t and then h_t where it lies.
        h = (vectors @ W_xh).take(words, axis=0)  # (tokens, hidden)
        h_at = _split(h, steps.sizes)
        np.tanh(h_at[0], out=h_at[0])
        for before, now in pairwise(h_at):
            now += before[: len(now)].dot(W_hh)
            np.tanh(now, out=now)

        def backward(d_states: Floats) -> tuple[Floats, list[Floats]]:
            d_z = np.zeros_like(h)  # each row holds d_h_t, until its step turns that into d_z_t
            d_z[wanted_rows] = d_states
            d_z_at = _split(d_z, steps.sizes)
            d_W_hh = np.zeros_like(W_hh)
            W_hh_transposed = W_hh.T.copy()
            for t in reversed(range(len(h_at))):
                d_z_t = d_z_at[t]
                d_z_t *= 1 - h_at[t] ** 2
                if t > 0:
                    still_going = len(d_z_t)
                    d_z_at[t - 1][:still_going] += d_z_t.dot(W_hh_transposed)
                    d_W_hh += h_at[t - 1][:still_going].T.dot(d_z_t)
            d_z_by_word = sum_rows(d_z, words, len(vectors))  # (words, hidden)
            d_W_xh = vectors.T @ d_z_by_word
            d_vectors = d_z_by_word @ W_xh.T
            return d_vectors, [d_W_xh, d_W_hh]

        return h.take(wanted_rows, axis=0), backward


class LastState:
    """Gives the state at each example's last token."""

    def __init__(self, recurrence: Recurrence) -> None:
        self.recurrence = recurrence
        self.size = recurrence.size
        self.weights = recurrence.weights

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        return self.recurrence(vectors, batch, wanted=batch.last_tokens)


def _split(rows: Floats, sizes: Ints) -> list[Floats]:
    """Views of the rows of each time step. This is quicker than `np.split`."""
    bounds = [0, *np.cumsum(sizes).tolist()]
    return [rows[start:end] for start, end in pairwise(bounds)]
