"""A recursive network in NumPy."""

from dataclasses import dataclass

import numpy as np

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models.batches import Batch, by_height
from sentiboard_builtins.models.numpy_net import Backward, NumpyNet, sum_rows
from sentiboard_builtins.models.trainer import Net
from sentiboard_builtins.models.tree_network import TreeNetwork


@dataclass(eq=False, repr=False)
class NumpyTree(TreeNetwork):
    """A TreeNN in NumPy, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        return NumpyNet(Composition(self.first_composition(dim, rng)), classes, self.dropout, rng)


class Composition:
    """All the nodes of one height, from every tree of a batch, are computed together."""

    def __init__(self, W: Floats) -> None:
        self.size = W.shape[1]
        self.weights = [W, np.zeros(self.size, dtype=np.float32)]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        W, b = self.weights
        levels, seated, seats, outputs = by_height(batch)
        leaves, dim = len(batch.tokens), self.size
        parents = len(seats) - leaves

        h = np.empty((len(seats), dim), vectors.dtype)
        h[:leaves] = vectors.take(batch.tokens, axis=0)
        h_parents, children = h[leaves:], seated[: 2 * parents].reshape(-1, 2)
        pairs = []  # [left; right] at each level
        for level in levels:
            pairs.append(h.take(children[level], axis=0).reshape(-1, 2 * dim))
            np.tanh(pairs[-1].dot(W) + b, out=h_parents[level])

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_seated = np.zeros_like(h)  # d_h by seat, so that siblings lie side by side
            d_seated[seats[outputs]] = d_features
            d_pairs, parent_seats = d_seated[: 2 * parents].reshape(-1, 2 * dim), seats[leaves:]
            d_sums = 1 - h_parents**2  # the slope of tanh, until its level multiplies it by d_h
            d_W, W_back = np.zeros_like(W), W.T.copy()
            for level, pair in zip(reversed(levels), reversed(pairs), strict=True):
                d_sum = d_sums[level]
                d_sum *= d_seated.take(parent_seats[level], axis=0)
                d_pairs[level] += d_sum.dot(W_back)
                d_W += pair.T.dot(d_sum)
            d_vectors = sum_rows(d_seated.take(seats[:leaves], axis=0), batch.tokens, len(vectors))
            return d_vectors, [d_W, np.einsum("ph->h", d_sums)]

        return h.take(outputs, axis=0), backward
