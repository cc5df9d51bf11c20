"""Attention over a recurrent network's states, in torch."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sentiboard_builtins.annotations import Count
from sentiboard_builtins.models.batches import Batch
from sentiboard_builtins.models.recurrent import Cell, Recurrent
from sentiboard_builtins.models.torch_net import Encoder, beside
from sentiboard_builtins.models.torch_rnn import TorchRnn


@dataclass(eq=False, repr=False)
class TorchAttention(TorchRnn):
    """An RNN, LSTM or GRU in torch, with a softmax on a weighted mean of its states.

    The mean is the sum of a_t h_t, where a is the softmax over t of w · h_t.
    """

    cell: Cell = "gru"
    hidden: Count = 64
    bidirectional: bool = True

    def read_out(self, recurrent: Recurrent) -> Encoder:
        return Attention(recurrent)


class Attention(Encoder):
    def __init__(self, recurrent: Recurrent) -> None:
        super().__init__()
        self.recurrent, self.size = recurrent, recurrent.size
        self.score = nn.Linear(self.size, 1, bias=False)  # a bias would cancel in the softmax

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        h: Tensor = self.recurrent(vectors, batch).flatten(1)  # (tokens, size)
        owners, examples = beside(h, batch.owners), len(batch.examples)
        scores = self.score(h)[:, 0]  # (tokens,)
        peaks = h.new_full((examples,), -torch.inf).scatter_reduce(
            0, owners, scores.detach(), "amax"
        )
        a = torch.exp(scores - peaks[owners])
        totals = h.new_zeros(examples).index_add(0, owners, a)
        sums = h.new_zeros(examples, self.size).index_add(0, owners, a[:, None] * h)
        return sums / totals[:, None]  # (examples, size)
