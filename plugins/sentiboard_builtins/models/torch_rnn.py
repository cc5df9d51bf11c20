"""Recurrent networks in torch."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from sentiboard_builtins.annotations import Count
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.recurrent import Cell, Recurrent
from sentiboard_builtins.training.torch_net import Device, TorchEncoder, TorchNet


@dataclass(eq=False, repr=False)
class TorchRnn(Network):
    """An RNN, LSTM or GRU in torch, with a softmax on the final state of each direction."""

    cell: Cell = "lstm"
    hidden: Count = 50
    bidirectional: bool = False
    layers: Count = 1
    forget_bias: float = 1.0
    device: Device = "auto"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        def make_encoder() -> TorchEncoder:
            shape = (dim, self.hidden, self.bidirectional, self.layers)
            recurrent = Recurrent(self.cell, *shape, self.dropout)
            if self.cell == "lstm":
                recurrent.favour_memory(self.forget_bias)
            return self.read_out(recurrent)

        return TorchNet(make_encoder, classes, self.dropout, self.device, rng)

    def read_out(self, recurrent: Recurrent) -> TorchEncoder:
        return FinalStates(recurrent)


class FinalStates(TorchEncoder):
    def __init__(self, recurrent: Recurrent) -> None:
        super().__init__()
        self.recurrent, self.size = recurrent, recurrent.size

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        offsets = batch.examples.offsets
        # Forwards ends on an example's last token, and backwards on its first.
        states: Tensor = self.recurrent(vectors, batch, wanted=(offsets[1:] - 1, offsets[:-1]))
        return states
