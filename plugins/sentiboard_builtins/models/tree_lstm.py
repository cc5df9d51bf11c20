"""The binary constituency Tree-LSTM (Tai et al. 2015).

Every node has a state h and a memory c. The gates pass through a sigmoid, and `new` through tanh.

    A leaf      admit, show, new                         come from x W + b_leaf
                c = admit ⊙ new
    A parent    admit, keep_left, keep_right, show, new  come from [h_left; h_right] U + b
                c = admit ⊙ new + keep_left ⊙ c_left + keep_right ⊙ c_right
    Both        h = show ⊙ tanh(c)

training/tree_levels.py has a drawing of how a batch of trees is laid out.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from sentiboard_builtins.annotations import Count, Device
from sentiboard_builtins.training import cells
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.numpy_net import sum_by_word
from sentiboard_builtins.training.torch_devices import beside
from sentiboard_builtins.training.torch_net import TorchEncoder, TorchNet
from sentiboard_builtins.training.tree_levels import Forest, by_height
from sentiboard_builtins.training.tree_network import TreeNetwork

_GATES = 5  # of a parent, counting `new`


@dataclass(eq=False, repr=False)
class TreeLstm(TreeNetwork):
    """A Tree-LSTM, with a softmax on the root.

    Only leaves read a word. A parent's gates read both children's h, with a forget gate for each
    child. With `subtrees`, the same softmax also learns from every labelled phrase.

    Parameters:
        hidden: The size of a node's state.
    """

    hidden: Count = 150
    device: Device = "auto"

    gains_from_gpu: ClassVar[bool] = False
    saved_as: ClassVar[str] = "tree_lstm"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        def make_encoder() -> TorchEncoder:
            return TreeLstmModule(dim, self.hidden)

        return TorchNet(make_encoder, classes, self.dropout, self.device, rng)


class TreeLstmModule(TorchEncoder):
    """Gives the h of each root, or of each node that the batch asks for."""

    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.size = hidden
        self.leaf = nn.Linear(dim, 3 * hidden)
        noise = 2 * torch.rand(2 * hidden, _GATES * hidden) - 1
        self.U = nn.Parameter(noise / (2 * hidden) ** 0.5)
        self.b = nn.Parameter(torch.zeros(_GATES, hidden))

    def leaves(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The h and the c of each word."""
        admit, show, new = self.leaf(vectors).chunk(3, dim=1)
        c = admit.sigmoid() * new.tanh()
        return show.sigmoid() * c.tanh(), c

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        if not vectors.is_cpu:
            return self.stock(vectors, batch)
        h, c = self.leaves(vectors)
        states: Tensor = _CompiledLevels.apply(by_height(batch), h, c, self.U, self.b)
        return states

    def stock(self, vectors: Tensor, batch: Batch) -> Tensor:
        """Go up a level at a time in plain autograd, which works on any device."""
        forest = by_height(batch)
        h, c = self.leaves(vectors)
        child_rows = beside(h, forest.child_rows)
        for level in forest.levels:
            rows = child_rows[level].ravel()
            pairs = h.index_select(0, rows).view(-1, 2 * self.size)
            c_left, c_right = c.index_select(0, rows).view(-1, 2, self.size).unbind(1)
            z = (pairs @ self.U).view(-1, _GATES, self.size) + self.b
            z_gates, z_new = torch.split(z, [_GATES - 1, 1], dim=1)
            admit, keep_left, keep_right, show = z_gates.sigmoid().unbind(1)
            new = z_new.squeeze(1).tanh()
            own_c = admit * new + keep_left * c_left + keep_right * c_right
            h = torch.cat([h, show * own_c.tanh()])
            c = torch.cat([c, own_c])
        return h.index_select(0, beside(h, forest.output_rows))


class _CompiledLevels(torch.autograd.Function):
    """All the levels as one node of autograd's graph, in NumPy and the kernels of cells.py."""

    @staticmethod
    def forward(ctx: Any, forest: Forest, *tensors: Tensor) -> Tensor:
        h_words, c_words, U, b = (tensor.detach().numpy() for tensor in tensors)
        words, hidden = h_words.shape
        child_rows = forest.child_rows  # (parents, 2)

        h, c = np.empty((2, words + forest.parents, hidden), np.float32)
        h[:words] = h_words
        c[:words] = c_words
        pairs = np.empty((forest.parents, 2 * hidden), np.float32)
        z = np.empty((forest.parents, _GATES * hidden), np.float32)
        gates = z.reshape(forest.parents, _GATES, hidden)  # the same memory
        for level in forest.levels:
            pairs[level] = h.take(child_rows[level], axis=0).reshape(-1, 2 * hidden)
            pairs[level].dot(U, out=z[level])
            cells.tree_up(gates[level], b, child_rows[level], words + level.start, h, c)

        ctx.kept = (forest, U, pairs, gates, c)
        return torch.from_numpy(h.take(forest.output_rows, axis=0))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor) -> tuple[Tensor | None, ...]:
        forest, U, pairs, gates, c = ctx.kept
        parents, _, hidden = gates.shape
        words = len(c) - parents
        child_rows = forest.child_rows

        d_h, d_c = np.zeros((2, forest.nodes, hidden), np.float32)
        d_h[forest.output_nodes] = d_features.numpy()
        d_pairs = d_h[: 2 * parents].reshape(parents, 2 * hidden)
        d_c_children = d_c[: 2 * parents].reshape(parents, 2, hidden)
        d_z = gates.reshape(parents, _GATES * hidden)  # `tree_down` writes it over the gates
        for level in reversed(forest.levels):
            nodes = forest.node_of_parent[level]
            cells.tree_down(
                gates[level],
                child_rows[level],
                words + level.start,
                c,
                d_h.take(nodes, axis=0),
                d_c.take(nodes, axis=0),
                d_c_children[level],
            )
            d_pairs[level] += d_z[level].dot(U.T)

        d_h_words = sum_by_word(d_h, forest.row_of_node, words)
        d_c_words = sum_by_word(d_c, forest.row_of_node, words)
        d_U = pairs.T @ d_z
        d_b = np.einsum("pz->z", d_z).reshape(_GATES, hidden)  # quicker than sum(axis=0)
        gradients = [torch.from_numpy(gradient) for gradient in (d_h_words, d_c_words, d_U, d_b)]
        return None, *gradients  # `forest` has none
