"""A recursive network in NumPy."""

from dataclasses import dataclass

import numpy as np

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.training.batches import Batch, by_height
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.numpy_net import Backward, NumpyNet, sum_rows
from sentiboard_builtins.training.tree_network import TreeNN


@dataclass(eq=False, repr=False)
class NumpyTree(TreeNN):
    """A TreeNN in NumPy, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W, b = self.first_composition(dim, rng), np.zeros(dim, dtype=np.float32)
        return NumpyNet(Composition(W, b), classes, self.dropout, rng)


class Composition:
    """All the nodes of one height, from every tree of a batch, are computed together."""

    def __init__(self, W: Floats, b: Floats) -> None:
        self.size, self.weights = len(b), [W, b]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        W, b = self.weights
        spans, seated, parent_seats, output_seats = levels = by_height(batch)
        words, parents, dim = len(vectors), len(parent_seats), self.size

        h = np.empty((words + parents, dim), vectors.dtype)
        h[:words] = vectors
        h_parents, children = h[words:], levels.children
        pairs = []  # [left; right] at each level
        for level in spans:
            pairs.append(h.take(children[level], axis=0).reshape(-1, 2 * dim))
            sums = pairs[-1].dot(W, out=h_parents[level])
            sums += b
            np.tanh(sums, out=sums)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_seated = np.zeros((len(seated), dim), h.dtype)  # d_h, with siblings side by side
            d_seated[output_seats] = d_features
            d_pairs = d_seated[: 2 * parents].reshape(-1, 2 * dim)
            d_sums = 1 - h_parents**2  # the slope of tanh, until its level multiplies it by d_h
            d_W, W_back = np.zeros_like(W), W.T.copy()
            for level, pair in zip(reversed(spans), reversed(pairs), strict=True):
                d_sum = d_sums[level]
                d_sum *= d_seated.take(parent_seats[level], axis=0)
                d_pairs[level] += d_sum.dot(W_back)
                d_W += pair.T.dot(d_sum)
            d_vectors = sum_rows(d_seated, np.minimum(seated, words), words + 1)[:words]
            return d_vectors, [d_W, np.einsum("ph->h", d_sums)]

        return h.take(seated[output_seats], axis=0), backward
