"""A recursive network in torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models.batches import Batch, by_height
from sentiboard_builtins.models.network import Net
from sentiboard_builtins.models.torch_net import Device, Encoder, TorchNet, beside
from sentiboard_builtins.models.tree_network import TreeNetwork


@dataclass(eq=False, repr=False)
class TorchTree(TreeNetwork):
    """A TreeNN in torch, with a softmax on the root.

    A leaf is its word's vector, and a parent is tanh([left; right] W + b). With `subtrees`, the
    same softmax also learns from every labelled phrase.
    """

    device: Device = "auto"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        W = self.first_composition(dim, rng)
        return TorchNet(lambda: Composition(W), classes, self.dropout, self.device, rng)


class Composition(Encoder):
    def __init__(self, W: Floats) -> None:
        super().__init__()
        self.size = W.shape[1]
        self.W, self.b = nn.Parameter(torch.from_numpy(W)), nn.Parameter(torch.zeros(self.size))

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        levels, children, outputs = by_height(batch)
        leaves = vectors.index_select(0, beside(vectors, batch.tokens))
        h: Tensor = _AllLevels.apply(leaves, self.W, self.b, levels, beside(vectors, children))  # type: ignore[no-untyped-call]
        return h.index_select(0, beside(h, outputs))


class _AllLevels(torch.autograd.Function):
    """One graph node for the whole batch. Autograd would copy every state at every level."""

    @staticmethod
    def forward(
        ctx: Any, leaves: Tensor, W: Tensor, b: Tensor, levels: list[slice], children: Tensor
    ) -> Tensor:
        dim = leaves.shape[1]
        h = leaves.new_empty(len(children), dim)  # (nodes, dim)
        h[: len(leaves)] = leaves
        spans = [(level, children[level].view(-1)) for level in levels]
        for level, below in spans:
            torch.addmm(b, h.index_select(0, below).view(-1, 2 * dim), W, out=h[level]).tanh_()
        ctx.save_for_backward(h, W, children)
        ctx.spans, ctx.leaves = spans, len(leaves)
        return h

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_h: Tensor) -> tuple[Tensor | None, ...]:
        h, W, children = ctx.saved_tensors
        dim, parents = h.shape[1], slice(ctx.leaves, None)
        d, slope, back = d_h.clone(), 1 - h * h, W.T
        for level, below in reversed(ctx.spans):
            d.index_add_(0, below, (d[level].mul_(slope[level]) @ back).view(-1, dim))
        pairs = h.index_select(0, children[parents].view(-1)).view(-1, 2 * dim)
        return d[: ctx.leaves], pairs.T @ d[parents], d[parents].sum(0), None, None
