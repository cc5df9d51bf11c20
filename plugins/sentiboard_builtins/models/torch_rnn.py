"""Recurrent networks in torch."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from torch import Tensor

from sentiboard_builtins.annotations import Count, Device
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.recurrent import Cell, Recurrent
from sentiboard_builtins.training.torch_net import TorchEncoder, TorchNet


@dataclass(eq=False, repr=False)
class TorchRnn(Network):
    """An RNN, LSTM or GRU in torch, with a softmax on the final state of each direction.

    Parameters:
        cell: The kind of recurrent cell.
        hidden: The size of the state in each direction.
        bidirectional: Whether to read the text backwards too.
        layers: How many recurrent layers to stack.
        forget_bias: The bias that an LSTM's forget gate starts with.
    """

    cell: Cell = "lstm"
    hidden: Count = 50
    bidirectional: bool = False
    layers: Count = 1
    forget_bias: float = 1.0
    device: Device = "auto"

    gains_from_gpu: ClassVar[bool] = False
    saved_as: ClassVar[str] = "torch_rnn"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        def make_encoder() -> TorchEncoder:
            recurrent = Recurrent(
                self.cell, dim, self.hidden, self.bidirectional, self.layers, self.dropout
            )
            if self.cell == "lstm":
                recurrent.favour_memory(self.forget_bias)
            return self.read_out(recurrent)

        return TorchNet(make_encoder, classes, self.dropout, self.device, rng)

    def read_out(self, recurrent: Recurrent) -> TorchEncoder:
        """What turns an example's states into its features."""
        return FinalStates(recurrent)


class FinalStates(TorchEncoder):
    """Gives the state in which each direction ends."""

    def __init__(self, recurrent: Recurrent) -> None:
        super().__init__()
        self.recurrent = recurrent
        self.size = recurrent.size

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        # Forwards ends on an example's last token, and backwards on its first.
        ends = (batch.last_tokens, batch.first_tokens)
        states: Tensor = self.recurrent(vectors, batch, wanted=ends)
        return states
