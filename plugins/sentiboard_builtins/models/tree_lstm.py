"""The binary constituency Tree-LSTM (Tai et al. 2015)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.training import cells
from sentiboard_builtins.training.batches import Batch, by_height
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.numpy_net import Backward, sum_rows
from sentiboard_builtins.training.torch_net import (
    Device,
    TorchEncoder,
    TorchNet,
    as_one_node,
    beside,
)
from sentiboard_builtins.training.tree_network import TreeNetwork


@dataclass(eq=False, repr=False)
class TreeLstm(TreeNetwork):
    """A Tree-LSTM, with a softmax on the root.

    Only leaves read a word. A parent's gates read both children's h, with a forget gate for each
    child. With `subtrees`, the same softmax also learns from every labelled phrase.
    """

    hidden: Count = 150
    device: Device = "auto"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        return TorchNet(
            lambda: TreeLstmModule(dim, self.hidden), classes, self.dropout, self.device, rng
        )


class TreeLstmModule(TorchEncoder):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.size, self.leaf = hidden, nn.Linear(dim, 3 * hidden)
        self.U = nn.Parameter((2 * torch.rand(2 * hidden, 5 * hidden) - 1) / (2 * hidden) ** 0.5)
        self.b = nn.Parameter(torch.zeros(5, hidden))

    def leaves(self, vectors: Tensor) -> Tensor:
        """[h; c] for each word."""
        admit, show, new = self.leaf(vectors).chunk(3, dim=1)
        c = admit.sigmoid() * new.tanh()
        return torch.cat([show.sigmoid() * c.tanh(), c], dim=1)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        if not vectors.is_cpu:
            return self.stock(vectors, batch)
        return as_one_node(Compiled, batch, self.leaves(vectors), self.U, self.b)

    def stock(self, vectors: Tensor, batch: Batch) -> Tensor:
        """Level by level in autograd."""
        levels, (h, c) = by_height(batch), self.leaves(vectors).chunk(2, dim=1)
        children = beside(h, levels.children)
        for level in levels.spans:
            h_below, c_below = (s.index_select(0, children[level].ravel()) for s in (h, c))
            sums = (h_below.view(-1, 2 * self.size) @ self.U).view(-1, 5, self.size) + self.b
            gated, new = torch.split(sums, [4, 1], dim=1)
            admit, keep_left, keep_right, show = gated.sigmoid().unbind(1)
            left, right = c_below.view(-1, 2, self.size).unbind(1)
            own_c = admit * new.squeeze(1).tanh() + keep_left * left + keep_right * right
            h, c = torch.cat([h, show * own_c.tanh()]), torch.cat([c, own_c])
        return h.index_select(0, beside(h, levels.seated[levels.output_seats]))


@dataclass
class Compiled:
    """The parents' states, with their gradients written out."""

    U: Floats
    b: Floats

    def __call__(self, leaves: Floats, batch: Batch) -> tuple[Floats, Backward]:
        spans, seated, parent_seats, output_seats = levels = by_height(batch)
        words, parents, size = len(leaves), len(parent_seats), len(self.b[0])
        children = levels.children

        h, c = np.empty((2, words + parents, size), np.float32)
        h[:words], c[:words] = leaves[:, :size], leaves[:, size:]
        pairs, sums = (np.empty((parents, n * size), np.float32) for n in (2, 5))
        gates = sums.reshape(parents, 5, size)
        for level in spans:
            pairs[level] = h.take(children[level], axis=0).reshape(-1, 2 * size)
            pairs[level].dot(self.U, out=sums[level])
            cells.tree_up(gates[level], self.b, children[level], words + level.start, h, c)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_h, d_c = d_seated = np.zeros((2, len(seated), size), np.float32)
            d_h[output_seats] = d_features
            d_pairs = d_h[: 2 * parents].reshape(parents, 2 * size)
            d_below = d_c[: 2 * parents].reshape(parents, 2, size)
            for level in reversed(spans):
                d_own_h, d_own_c = d_seated.take(parent_seats[level], axis=1)
                first = words + level.start
                cells.tree_down(
                    gates[level], children[level], first, c, d_own_h, d_own_c, d_below[level]
                )
                d_pairs[level] += sums[level].dot(self.U.T)
            owners = np.minimum(seated, words)
            d_leaves = np.hstack([sum_rows(d, owners, words + 1)[:words] for d in d_seated])
            return d_leaves, [pairs.T @ sums, np.einsum("pgh->gh", gates)]

        return h.take(seated[output_seats], axis=0), backward
