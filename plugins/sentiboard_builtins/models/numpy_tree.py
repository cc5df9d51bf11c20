"""A recursive network in NumPy."""

from dataclasses import dataclass

import numpy as np

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models.batches import Batch, by_height
from sentiboard_builtins.models.network import Net
from sentiboard_builtins.models.numpy_net import Backward, NumpyNet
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

    def __call__(self, inputs: Floats, batch: Batch) -> tuple[Floats, Backward]:
        W, b = self.weights
        levels, children, outputs = by_height(batch)
        leaves, parents = slice(len(inputs)), slice(len(inputs), None)

        h = np.empty((len(children), self.size), dtype=inputs.dtype)  # (nodes, dim)
        h[leaves] = inputs

        def pairs(nodes: slice) -> Floats:
            return h[children[nodes]].reshape(-1, 2 * self.size)  # [left; right]

        for level in levels:
            h[level] = np.tanh(pairs(level) @ W + b)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d = np.zeros_like(h)  # starts as d_h, and is carried through tanh level by level
            d[outputs] = d_features
            for level in reversed(levels):
                d[level] *= 1 - h[level] ** 2
                d[children[level]] += (d[level] @ W.T).reshape(-1, 2, self.size)
            return d[leaves], [pairs(parents).T @ d[parents], d[parents].sum(axis=0)]

        return h[outputs], backward
