"""A recursive network in torch."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models import numpy_tree
from sentiboard_builtins.training.batches import Batch, by_height
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.torch_net import (
    Device,
    TorchEncoder,
    TorchNet,
    as_one_node,
    beside,
)
from sentiboard_builtins.training.tree_network import TreeNN


@dataclass(eq=False, repr=False)
class TorchTree(TreeNN):
    """A TreeNN in torch, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    device: Device = "auto"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W = self.first_composition(dim, rng)
        return TorchNet(lambda: CompositionModule(W), classes, self.dropout, self.device, rng)


class CompositionModule(TorchEncoder):
    def __init__(self, W: Floats) -> None:
        super().__init__()
        self.size = W.shape[1]
        self.W, self.b = nn.Parameter(torch.from_numpy(W)), nn.Parameter(torch.zeros(self.size))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        if not vectors.is_cpu:
            return self.stock(vectors, batch)
        return as_one_node(numpy_tree.Composition, batch, vectors, self.W, self.b)

    def stock(self, vectors: Tensor, batch: Batch) -> Tensor:
        """Level by level in autograd, which copies every state at each. A GPU does not mind."""
        levels, h = by_height(batch), vectors
        children = beside(h, levels.children)
        for level in levels.spans:
            pairs = h.index_select(0, children[level].ravel()).view(-1, 2 * self.size)
            h = torch.cat([h, torch.addmm(self.b, pairs, self.W).tanh()])
        return h.index_select(0, beside(h, levels.seated[levels.output_seats]))
