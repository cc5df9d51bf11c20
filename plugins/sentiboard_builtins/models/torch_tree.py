"""A recursive network (TreeNN) in torch, with the same code on the CPU and on a GPU.

numpy_tree.py has its equations, and a drawing of how a batch of trees is laid out.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from sentiboard_builtins.annotations import Device, Floats
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.torch_devices import beside
from sentiboard_builtins.training.torch_net import TorchEncoder, TorchNet
from sentiboard_builtins.training.tree_levels import Forest, by_height
from sentiboard_builtins.training.tree_network import TreeNN


@dataclass(eq=False, repr=False)
class TorchTree(TreeNN):
    """A TreeNN in torch, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    device: Device = "auto"

    gains_from_gpu: ClassVar[bool] = False
    saved_as: ClassVar[str] = "torch_tree"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W = self.first_composition(dim, rng)
        return TorchNet(lambda: CompositionModule(W), classes, self.dropout, self.device, rng)


class CompositionModule(TorchEncoder):
    """Gives the state of each root, or of each node that the batch asks for."""

    def __init__(self, W: Floats) -> None:
        super().__init__()
        self.size = W.shape[1]
        self.W = nn.Parameter(torch.from_numpy(W))  # (2 dim, dim)
        self.b = nn.Parameter(torch.zeros(self.size))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        forest = by_height(batch)
        states: Tensor = _Compose.apply(forest, vectors, self.W, self.b)
        return states


class _Compose(torch.autograd.Function):
    """All the levels as one node of autograd's graph, each written in place into one table.

    Left to itself, autograd would copy the whole table at every level, both up and down.
    """

    @staticmethod
    def forward(ctx: Any, forest: Forest, vectors: Tensor, W: Tensor, b: Tensor) -> Tensor:
        words, dim = vectors.shape
        h = vectors.new_empty(words + forest.parents, dim)
        h[:words] = vectors
        h_parents = h[words:]
        pairs = h.new_empty(forest.parents, 2 * dim)
        child_rows = beside(h, forest.child_rows)  # (parents, 2)

        # tanh(z) is 2 sigmoid(2z) - 1, and on some processors torch's sigmoid is far the faster.
        minus_one = h.new_full((), -1)
        for rows, own_pairs, own_h in _by_level(forest, child_rows, pairs, h_parents):
            torch.index_select(h, 0, rows.view(-1), out=own_pairs.view(-1, dim))
            torch.addmm(b, own_pairs, W, alpha=2, beta=2, out=own_h)  # 2z
            torch.add(minus_one, own_h.sigmoid_(), alpha=2, out=own_h)

        ctx.forest = forest
        ctx.words = words
        ctx.save_for_backward(W, pairs, h_parents)
        return h.index_select(0, beside(h, forest.output_rows))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        forest: Forest = ctx.forest
        W, pairs, h_parents = ctx.saved_tensors
        dim = W.shape[1]

        d_h = W.new_zeros(forest.nodes, dim)
        output_nodes = np.arange(forest.nodes)[forest.output_nodes]
        d_h.index_add_(0, beside(W, output_nodes), d_features)
        d_pairs = d_h[: 2 * forest.parents].view(-1, 2 * dim)  # (parents, 2 dim)
        # This is 1 - h². Each level multiplies its part by d_h, once that is known.
        d_z = torch.addcmul(W.new_ones(()), h_parents, h_parents, value=-1)
        node_of_parent = beside(W, forest.node_of_parent)
        W_transposed = W.T.contiguous()
        for nodes, own_d_z, own_d_pairs in _by_level(forest, node_of_parent, d_z, d_pairs)[::-1]:
            own_d_z.mul_(d_h.index_select(0, nodes))
            own_d_pairs.addmm_(own_d_z, W_transposed)

        leaves = np.flatnonzero(forest.row_of_node < ctx.words)
        d_leaves = d_h.index_select(0, beside(W, leaves))
        d_vectors = W.new_zeros(ctx.words, dim)
        d_vectors.index_add_(0, beside(W, forest.row_of_node[leaves]), d_leaves)
        return None, d_vectors, pairs.T @ d_z, d_z.sum(0)


def _by_level(forest: Forest, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
    """Each level's part of some tensors that have a row for each parent. The parts are views."""
    sizes = [level.stop - level.start for level in forest.levels]
    parts = [tensor.split_with_sizes(sizes) for tensor in tensors]
    return list(zip(*parts, strict=True))
