"""A plain recurrent network in NumPy."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.models.batches import Batch, by_time_step
from sentiboard_builtins.models.network import Net, Network
from sentiboard_builtins.models.numpy_net import Backward, NumpyNet, glorot


@dataclass(eq=False, repr=False)
class NumpyRnn(Network):
    """A tanh RNN in NumPy, with a softmax on its last state.

    h_t = tanh(x_t W_xh + h_(t-1) W_hh), from h_0 = 0.
    """

    hidden: Count = 50

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        return NumpyNet(LastState(Recurrence(dim, self.hidden, rng)), classes, self.dropout, rng)


class Recurrence:
    """A state for every token. All the examples of a batch take each time step together."""

    def __init__(self, dim: int, hidden: int, rng: np.random.Generator) -> None:
        self.size = hidden
        self.weights = [glorot(dim, hidden, rng), glorot(hidden, hidden, rng)]

    def __call__(self, inputs: Floats, batch: Batch) -> tuple[Floats, Backward]:
        W_xh, W_hh = self.weights
        sizes, order, _ = by_time_step(batch.examples)
        starts = (np.cumsum(sizes) - sizes).tolist()
        # For each step after the first: its rows, and the same examples' rows one step earlier.
        steps = [
            (slice(start, start + size), slice(earlier, earlier + size))
            for (earlier, start), size in zip(pairwise(starts), sizes[1:].tolist(), strict=True)
        ]
        first = slice(0, sizes[0])

        x = inputs[order]  # (tokens, dim)
        h = x @ W_xh  # (tokens, hidden)
        h[first] = np.tanh(h[first])
        for now, before in steps:
            h[now] = np.tanh(h[now] + h[before] @ W_hh)

        def backward(d_states: Floats) -> tuple[Floats, list[Floats]]:
            slope = 1 - h * h  # of tanh
            d_sum = d_states[order]  # starts as d_h, and is carried through tanh step by step
            h_before = np.zeros_like(h)
            for now, before in reversed(steps):
                d_sum[now] *= slope[now]
                d_sum[before] += d_sum[now] @ W_hh.T
                h_before[now] = h[before]
            d_sum[first] *= slope[first]
            d_weights: list[Floats] = [x.T @ d_sum, h_before.T @ d_sum]
            return in_token_order(d_sum @ W_xh.T), d_weights

        def in_token_order(rows: Floats) -> Floats:
            restored = np.empty_like(rows)
            restored[order] = rows
            return restored

        return in_token_order(h), backward


class LastState:
    def __init__(self, recurrence: Recurrence) -> None:
        self.recurrence, self.size, self.weights = recurrence, recurrence.size, recurrence.weights

    def __call__(self, inputs: Floats, batch: Batch) -> tuple[Floats, Backward]:
        states, through_time = self.recurrence(inputs, batch)
        last = batch.examples.offsets[1:] - 1

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_states = np.zeros_like(states)
            d_states[last] = d_features
            return through_time(d_states)

        return states[last], backward
