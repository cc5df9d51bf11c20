r"""A recursive network (TreeNN) in NumPy.

Every node of a tree has a state h, as long as a word vector. With d_x for the gradient of the loss
with respect to x:

    Going up                             Going down
    h of a leaf = its word's vector      d_z = d_h ⊙ (1 - h²)
    pair = [h of left; h of right]       d_pair = d_z Wᵀ, which adds to the children's d_h
    z = pair W + b                       d_W = Σ pairᵀ d_z, over all parents
    h of a parent = tanh(z)              d_b = Σ d_z

A level is all the parents of one height, from every tree of a batch. It takes one matrix product.

    level 1           p2
                     /  \
    level 0        p0    film         p1
                  /  \               /  \
                not  bad           bad  film

`h` has a row for each distinct word, and then one for each parent, level by level:

    h         not  bad  film | p0  p1 | p2

`d_h` has a row for each node, since two leaves of one word get different gradients. Siblings lie
side by side, so the same memory at twice the width is `d_pairs`, with a row for each parent:

    d_h       not  bad | bad  film | p0  film | p2  p1
    d_pairs      p0    |    p1     |    p2    | (the roots have no parent)
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.numpy_net import Backward, NumpyNet, sum_by_word
from sentiboard_builtins.training.tree_levels import by_height
from sentiboard_builtins.training.tree_network import TreeNN


@dataclass(eq=False, repr=False)
class NumpyTree(TreeNN):
    """A TreeNN in NumPy, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    saved_as: ClassVar[str] = "numpy_tree"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W = self.first_composition(dim, rng)
        b = np.zeros(dim, np.float32)
        return NumpyNet(Composition(W, b), classes, self.dropout, rng)


class Composition:
    """Gives the state of each root, or of each node that the batch asks for."""

    def __init__(self, W: Floats, b: Floats) -> None:
        self.size = len(b)
        self.weights = [W, b]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        W, b = self.weights  # (2 dim, dim) and (dim,)
        words, dim = vectors.shape
        forest = by_height(batch)
        child_rows = forest.child_rows  # (parents, 2) rows of h

        h = np.empty((words + forest.parents, dim), vectors.dtype)
        h[:words] = vectors
        h_parents = h[words:]
        pairs_by_level = []
        for level in forest.levels:
            pairs = h.take(child_rows[level], axis=0).reshape(-1, 2 * dim)
            z = pairs.dot(W, out=h_parents[level])  # z turns into h where it lies
            z += b
            np.tanh(z, out=z)
            pairs_by_level.append(pairs)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_h = np.zeros((forest.nodes, dim), h.dtype)
            d_h[forest.output_nodes] = d_features
            d_pairs = d_h[: 2 * forest.parents].reshape(-1, 2 * dim)  # (parents, 2 dim)
            d_z = 1 - h_parents**2  # each level multiplies its part by d_h, once that is known
            d_W = np.zeros_like(W)
            W_transposed = W.T.copy()
            for level, pairs in zip(forest.levels[::-1], pairs_by_level[::-1], strict=True):
                d_z_level = d_z[level]
                d_z_level *= d_h.take(forest.node_of_parent[level], axis=0)
                d_pairs[level] += d_z_level.dot(W_transposed)
                d_W += pairs.T.dot(d_z_level)
            d_b = np.einsum("pd->d", d_z)  # quicker than sum(axis=0)
            d_vectors = sum_by_word(d_h, forest.row_of_node, words)
            return d_vectors, [d_W, d_b]

        return h.take(forest.output_rows, axis=0), backward
