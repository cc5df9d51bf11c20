"""A recursive network in torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.models.batches import Batch, by_height
from sentiboard_builtins.models.torch_net import Device, Encoder, TorchNet, beside
from sentiboard_builtins.models.trainer import Net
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
        levels, *indices = by_height(batch)
        leaves = vectors.index_select(0, beside(vectors, batch.tokens))
        sizes = [level.stop - level.start for level in levels]
        routes = [beside(vectors, array) for array in indices]
        features: Tensor = _AllLevels.apply(leaves, self.W, self.b, sizes, *routes)  # type: ignore[no-untyped-call]
        return features


class _AllLevels(torch.autograd.Function):
    """One graph node for the whole batch. Autograd would copy every state at every level."""

    @staticmethod
    def forward(
        ctx: Any, leaves: Tensor, W: Tensor, b: Tensor, sizes: list[int], *routes: Tensor
    ) -> Tensor:
        seated, seats, outputs = routes
        dim, parents, doubled = len(b), sum(sizes), [2 * size for size in sizes]
        h = torch.cat([leaves, b.expand(parents, dim)])  # (nodes, dim)
        below = h.new_empty(2 * parents, dim)  # the children's states, by seat
        pairs = below.view(parents, 2 * dim)
        for children, states, pair, level in zip(
            seated[: 2 * parents].split_with_sizes(doubled),
            below.split_with_sizes(doubled),
            pairs.split_with_sizes(sizes),
            h[len(leaves) :].split_with_sizes(sizes),
            strict=True,
        ):
            torch.index_select(h, 0, children, out=states)
            level.addmm_(pair, W).tanh_()
        ctx.save_for_backward(h, pairs, W, seats, outputs)
        ctx.sizes = sizes
        return h.index_select(0, outputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_features: Tensor) -> tuple[Tensor | None, ...]:
        (h, pairs, W, seats, outputs), sizes = ctx.saved_tensors, ctx.sizes
        leaves, W_back = len(h) - len(pairs), W.T.contiguous()
        d_seated = torch.zeros_like(h).index_copy_(0, seats[outputs], d_features)
        d_pairs = d_seated[: 2 * len(pairs)].view_as(pairs)
        d_sums = 1 - h[leaves:].square()  # the slope of tanh, until its level multiplies it by d_h
        levels = zip(
            seats[leaves:].split_with_sizes(sizes),
            d_sums.split_with_sizes(sizes),
            d_pairs.split_with_sizes(sizes),
            strict=True,
        )
        for own_seats, d_sum, d_pair in reversed(list(levels)):
            d_pair.addmm_(d_sum.mul_(d_seated.index_select(0, own_seats)), W_back)
        d_leaves = d_seated.index_select(0, seats[:leaves])
        return d_leaves, (d_sums.T @ pairs).T, d_sums.sum(0), None, None, None, None
