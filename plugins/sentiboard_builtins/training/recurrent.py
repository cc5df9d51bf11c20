"""Stacks of torch's recurrent layers, run over a batch without padding."""

from itertools import chain
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.utils.rnn import PackedSequence

from sentiboard_builtins.annotations import Ints
from sentiboard_builtins.training import cells
from sentiboard_builtins.training.batches import Batch, Steps, by_time_step, inverse
from sentiboard_builtins.training.torch_net import Dropout, beside

Cell = Literal["rnn", "lstm", "gru"]
Wanted = tuple[Ints, Ints]  # the tokens whose states are wanted, forwards and backwards
_MODULES = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}


class Recurrent(nn.Module):
    """The states at the `wanted` tokens, or at all, with the two directions side by side."""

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

    @torch.no_grad()
    def favour_memory(self, bias: float) -> None:
        """Open an LSTM's forget gate, which is its second."""
        layer: Any
        for layer in self.layers:
            for *_, b_hh in layer.all_weights:
                b_hh[layer.hidden_size : 2 * layer.hidden_size] += bias

    def forward(self, vectors: Tensor, batch: Batch, wanted: Wanted | None = None) -> Tensor:
        steps, every_token = by_time_step(batch.examples), np.arange(len(batch.tokens))
        on_cpu = vectors.is_cpu and vectors.dtype == torch.float32
        run = run_compiled if on_cpu else run_stock
        *lower, top = self.layers
        inputs, sources, everything = vectors, batch.tokens, (every_token, every_token)
        for layer in lower:
            inputs = self.dropout(run(layer, inputs, sources, steps, everything))
            sources = every_token
        return run(top, inputs, sources, steps, wanted or everything)


def run_stock(layer: Any, inputs: Tensor, sources: Ints, steps: Steps, wanted: Wanted) -> Tensor:
    """Run a layer as torch does. Token t reads `inputs[sources[t]]`."""
    data = inputs.index_select(0, beside(inputs, sources[steps.forwards]))
    packed, _ = layer(PackedSequence(data, torch.from_numpy(steps.sizes)))  # sizes stay on the CPU
    directions, rows = len(layer.all_weights), inverse(steps.forwards)
    places = np.stack([rows[wanted[d]] * directions + d for d in range(directions)], axis=1)
    states = packed.data.reshape(-1, layer.hidden_size)
    return torch.index_select(states, 0, beside(states, places.ravel())).view(len(places), -1)


def run_compiled(layer: Any, inputs: Tensor, sources: Ints, steps: Steps, wanted: Wanted) -> Tensor:
    """The same from the same weights, projecting each distinct input once."""
    routes = []
    for order, tokens in zip((steps.forwards, steps.backwards), wanted, strict=True):
        places = np.full(len(order), -1)
        places[tokens] = np.arange(len(tokens))
        routes.append((steps.sizes, sources[order], places[order]))
    weights = chain.from_iterable(layer.all_weights)
    states: Tensor = _Layer.apply(routes, len(wanted[0]), inputs, *weights)  # type: ignore[no-untyped-call]
    return states.flatten(1)


class _Layer(torch.autograd.Function):
    """One graph node for every step in every direction."""

    @staticmethod
    def forward(ctx: Any, routes: list[cells.Route], outputs: int, *tensors: Tensor) -> Tensor:
        inputs, *weights = (tensor.detach().contiguous().numpy() for tensor in tensors)
        states = np.empty((outputs, len(weights) // 4, weights[1].shape[1]), np.float32)
        ctx.inputs, ctx.directions = inputs, []
        for direction, route in enumerate(routes[: states.shape[1]]):
            w_ih, w_hh, b_ih, b_hh = weights[4 * direction : 4 * direction + 4]
            projected = (inputs @ w_ih.T).reshape(len(inputs), -1, states.shape[2])
            kept = cells.forward(projected, route, w_hh, b_ih, b_hh, states, direction)
            ctx.directions.append((route, w_ih, w_hh, kept))
        return torch.from_numpy(states)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        inputs, directions, d = ctx.inputs, ctx.directions, d_states.contiguous().numpy()
        del ctx.directions  # the kernel overwrites what was kept, so there can be no second pass
        d_inputs, d_weights = 0, []
        for direction, (route, w_ih, w_hh, kept) in enumerate(directions):
            d_projected = np.zeros((len(inputs), len(w_ih)), np.float32)
            by_gate = d_projected.reshape(len(inputs), -1, d.shape[2])
            d_w_hh, d_b_hh = cells.backward(by_gate, route, w_hh, d, direction, *kept)
            d_b_ih = np.einsum("ig->g", d_projected)
            d_weights += [d_projected.T @ inputs, d_w_hh, d_b_ih, d_b_hh]
            d_inputs += d_projected @ w_ih
        return None, None, *map(torch.from_numpy, [d_inputs, *d_weights])
