"""A plain recurrent network in NumPy."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from sentiboard_builtins.annotations import Count, Floats, Ints
from sentiboard_builtins.training.batches import Batch, by_time_step, inverse
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.numpy_net import (
    Backward,
    NumpyEncoder,
    NumpyNet,
    glorot,
    sum_rows,
)


@dataclass(eq=False, repr=False)
class NumpyRnn(Network):
    """A tanh RNN in NumPy, with a softmax on its last state.

    h_t = tanh(x_t W_xh + h_(t-1) W_hh), from h_0 = 0.
    """

    hidden: Count = 50
    start: Literal["memory", "random"] = "memory"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W_xh, W_hh = glorot(dim, self.hidden, rng), glorot(self.hidden, self.hidden, rng)
        if self.start == "memory":  # a fading sum of the words, so early ones count from the start
            W_xh, W_hh = W_xh / 5, 0.7 * np.eye(self.hidden, dtype=np.float32) + W_hh / 10
        return NumpyNet(self.read_out(Recurrence(W_xh, W_hh), rng), classes, self.dropout, rng)

    def read_out(self, recurrence: "Recurrence", rng: np.random.Generator) -> NumpyEncoder:
        return LastState(recurrence)


class Recurrence:
    """The states at some tokens. All the examples of a batch take each time step together."""

    def __init__(self, W_xh: Floats, W_hh: Floats) -> None:
        self.size, self.weights = len(W_hh), [W_xh, W_hh]

    def __call__(
        self, vectors: Floats, batch: Batch, wanted: Ints | slice = slice(None)
    ) -> tuple[Floats, Backward]:
        W_xh, W_hh = self.weights
        sizes, order, _ = by_time_step(batch.examples)
        words, outputs = batch.tokens[order], inverse(order)[wanted]

        h = (vectors @ W_xh).take(words, axis=0)  # (tokens, hidden), by time step
        h_steps = _split(h, sizes)
        np.tanh(h_steps[0], out=h_steps[0])
        for before, now in pairwise(h_steps):
            now += before[: len(now)].dot(W_hh)
            np.tanh(now, out=now)

        def backward(d_states: Floats) -> tuple[Floats, list[Floats]]:
            d = np.zeros_like(h)  # starts as d_h, and is carried through tanh step by step
            d[outputs] = d_states
            d_W_hh, W_back = np.zeros_like(W_hh), W_hh.T.copy()
            d_steps = _split(d, sizes)
            for step in reversed(range(len(sizes))):
                d_now, size = d_steps[step], len(d_steps[step])
                d_now *= 1 - h_steps[step] ** 2
                if step:
                    d_steps[step - 1][:size] += d_now.dot(W_back)
                    d_W_hh += h_steps[step - 1][:size].T.dot(d_now)
            d_projected = sum_rows(d, words, len(vectors))
            return d_projected @ W_xh.T, [vectors.T @ d_projected, d_W_hh]

        return h.take(outputs, axis=0), backward


class LastState:
    def __init__(self, recurrence: Recurrence) -> None:
        self.recurrence, self.size, self.weights = recurrence, recurrence.size, recurrence.weights

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        return self.recurrence(vectors, batch, wanted=batch.examples.offsets[1:] - 1)


def _split(rows: Floats, sizes: Ints) -> list[Floats]:
    return [rows[start:end] for start, end in pairwise([0, *np.cumsum(sizes).tolist()])]
