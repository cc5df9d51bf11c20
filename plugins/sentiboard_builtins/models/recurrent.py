"""Stacks of torch's recurrent layers, run over a batch without padding."""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.utils.rnn import PackedSequence

from sentiboard_builtins.annotations import Ints
from sentiboard_builtins.models import cells
from sentiboard_builtins.models.batches import Batch, Steps, by_time_step
from sentiboard_builtins.models.torch_net import Dropout, beside

Cell = Literal["rnn", "lstm", "gru"]
_MODULES = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}


class Recurrent(nn.Module):
    """A state for every token: (tokens, directions, hidden)."""

    def __init__(
        self, cell: Cell, dim: int, hidden: int, bidirectional: bool, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.size = hidden * (2 if bidirectional else 1)
        # A module for each layer, because the dropout inside cuDNN's does not repeat by seed.
        self.layers = nn.ModuleList(
            _MODULES[cell](inputs, hidden, bidirectional=bidirectional)
            for inputs in [dim] + [self.size] * (layers - 1)
        )
        self.dropout = Dropout(dropout)

    def forward(self, vectors: Tensor, batch: Batch) -> Tensor:
        steps = by_time_step(batch.examples)
        on_cpu = vectors.device.type == "cpu" and vectors.dtype == torch.float32
        run = run_compiled if on_cpu else run_stock
        first, *others = self.layers
        states = run(first, vectors, batch.tokens, steps)
        for layer in others:
            states = run(layer, self.dropout(states.flatten(1)), np.arange(len(states)), steps)
        return states


def run_stock(layer: Any, inputs: Tensor, sources: Ints, steps: Steps) -> Tensor:
    """Run a layer as torch does. Token t reads `inputs[sources[t]]`."""
    data = inputs.index_select(0, beside(inputs, sources[steps.forwards]))
    packed, _ = layer(PackedSequence(data, torch.from_numpy(steps.sizes)))  # sizes stay on the CPU
    states: Tensor = packed.data.index_select(0, beside(inputs, np.argsort(steps.forwards)))
    return states.view(len(states), -1, layer.hidden_size)


def run_compiled(layer: Any, inputs: Tensor, sources: Ints, steps: Steps) -> Tensor:
    """The same from the same weights, projecting each distinct input once."""
    arguments = []
    for w_ih, w_hh, b_ih, b_hh in layer.all_weights:
        arguments += [nn.functional.linear(inputs, w_ih, b_ih), w_hh, b_hh]
    states: Tensor = _TimeLoop.apply(sources, steps, *arguments)  # type: ignore[no-untyped-call]
    return states


class _TimeLoop(torch.autograd.Function):
    """One graph node for every step in every direction."""

    @staticmethod
    def forward(ctx: Any, sources: Ints, steps: Steps, *tensors: Tensor) -> Tensor:
        arrays = [tensor.detach().numpy() for tensor in tensors]
        rows, hidden = len(sources), arrays[1].shape[1]
        states = np.empty((rows, len(arrays) // 3, hidden), np.float32)
        ctx.directions = []
        for direction in range(states.shape[1]):
            projected, w_hh, b_hh = arrays[3 * direction : 3 * direction + 3]
            projected, b_hh = (
                projected.reshape(len(projected), -1, hidden),
                b_hh.reshape(-1, hidden),
            )
            places = steps.backwards if direction else steps.forwards
            route = (sources[places], places, steps.sizes)
            gates = np.empty((rows, *b_hh.shape), np.float32)
            before, memory = np.empty((2, rows, hidden), np.float32)
            kept = (gates, before, memory)
            cells.forward(projected, *route, w_hh.T.copy(), b_hh, states, direction, *kept)
            ctx.directions.append((projected.shape, route, w_hh, kept))
        return torch.from_numpy(states)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        directions, d = ctx.directions, d_states.contiguous().numpy()
        del ctx.directions  # the kernel overwrites the gates, so there can be no second pass
        gradients = []
        for direction, (shape, route, w_hh, (gates, before, memory)) in enumerate(directions):
            d_projected = np.zeros(shape, np.float32)
            sources, places, sizes = route
            cells.backward(
                d_projected, sources, places, sizes, w_hh, d, direction, gates, before, memory
            )
            d_gates = gates.reshape(len(d), -1)
            d_w_hh, d_b_hh = d_gates.T @ before, np.ones(len(d), np.float32) @ d_gates
            gradients += [d_projected.reshape(shape[0], -1), d_w_hh, d_b_hh]
        return None, None, *map(torch.from_numpy, gradients)
