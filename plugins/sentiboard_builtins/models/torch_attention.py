"""Attention over a recurrent network's states, in torch."""

from dataclasses import dataclass
from typing import ClassVar, cast

import torch
from torch import Tensor, nn

from sentiboard import Sequences
from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.recurrent import Cell, Recurrent
from sentiboard_builtins.training.torch_devices import beside
from sentiboard_builtins.training.torch_net import TorchEncoder, TorchNet


@dataclass(eq=False, repr=False)
class TorchAttention(TorchRnn):
    """An RNN, LSTM or GRU in torch, with a softmax on a weighted mean of its states.

    The mean is the sum of a_t h_t, where a is the softmax over t of w · h_t.
    """

    cell: Cell = "gru"
    hidden: Count = 64
    bidirectional: bool = True

    saved_as: ClassVar[str] = "torch_attention"

    def read_out(self, recurrent: Recurrent) -> TorchEncoder:
        return AttentionModule(recurrent)

    @torch.no_grad()
    def explain(self, X: Sequences) -> list[dict[str, Floats]]:
        """The weight a_t of each token."""
        vectors, batch = self.one_batch(X)
        net = cast(TorchNet, self.net_).eval()
        attention = cast(AttentionModule, net.encoder)
        h = attention.recurrent(torch.as_tensor(vectors), batch)
        a = attention.attend(h, batch)
        return batch.as_attention(a.cpu().numpy())


class AttentionModule(TorchEncoder):
    """Gives the sum of a_t h_t for each example."""

    def __init__(self, recurrent: Recurrent) -> None:
        super().__init__()
        self.recurrent = recurrent
        self.size = recurrent.size
        self.score = nn.Linear(self.size, 1, bias=False)  # a bias would cancel in the softmax

    def attend(self, h: Tensor, batch: Batch) -> Tensor:
        """A softmax of the scores within each example: (tokens,)."""
        owners = beside(h, batch.owners)
        zeros = h.new_zeros(len(batch.examples))
        scores = self.score(h)[:, 0]  # (tokens,)
        highest = zeros.scatter_reduce(0, owners, scores.detach(), "amax", include_self=False)
        exponentials = torch.exp(scores - highest[owners])
        totals = zeros.index_add(0, owners, exponentials)  # (examples,)
        return exponentials / totals.index_select(0, owners)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        h: Tensor = self.recurrent(vectors, batch)  # (tokens, size)
        terms = self.attend(h, batch)[:, None] * h
        zeros = h.new_zeros(len(batch.examples), self.size)
        return zeros.index_add(0, beside(h, batch.owners), terms)
