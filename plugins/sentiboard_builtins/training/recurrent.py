"""Stacks of torch's recurrent layers, run over a batch without padding.

A layer's weights always live in torch's own module. On a GPU that module runs too. On the CPU, the
compiled time loop of cells.py runs in its place, on the same weights.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.utils.rnn import PackedSequence

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.training import cells
from sentiboard_builtins.training.batches import Batch, inverse
from sentiboard_builtins.training.time_steps import Steps, by_time_step
from sentiboard_builtins.training.torch_devices import beside
from sentiboard_builtins.training.torch_net import Dropout

Cell = Literal["rnn", "lstm", "gru"]
Wanted = tuple[Ints, Ints]  # the tokens whose states are wanted, forwards and backwards

_MODULES = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
_WEIGHTS_PER_DIRECTION = 4  # w_ih, w_hh, b_ih and b_hh


class Recurrent(nn.Module):
    """Gives the states at the `wanted` tokens, or at all, with the two directions side by side."""

    def __init__(
        self, cell: Cell, dim: int, hidden: int, bidirectional: bool, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.size = 2 * hidden if bidirectional else hidden
        input_sizes = [dim] + [self.size] * (layers - 1)
        # A module for each layer, because the dropout inside cuDNN's does not repeat by seed.
        self.layers = nn.ModuleList(
            _MODULES[cell](size, hidden, bidirectional=bidirectional) for size in input_sizes
        )
        self.dropout = Dropout(dropout)

    @torch.no_grad()
    def favour_memory(self, bias: float) -> None:
        """Add `bias` to an LSTM's forget gate, which is the second of its four."""
        layer: Any
        for layer in self.layers:
            forget_gate = slice(layer.hidden_size, 2 * layer.hidden_size)
            for _w_ih, _w_hh, _b_ih, b_hh in layer.all_weights:
                b_hh[forget_gate] += bias

    def forward(self, vectors: Tensor, batch: Batch, wanted: Wanted | None = None) -> Tensor:
        can_be_compiled = vectors.is_cpu and vectors.dtype == torch.float32
        run = run_compiled if can_be_compiled else run_stock
        steps = by_time_step(batch.examples)
        every_token = np.arange(len(batch.tokens))
        every_state = (every_token, every_token)

        # In the first layer, a token reads its word's vector. Above it, it reads its own state.
        inputs = vectors
        sources = batch.tokens
        *lower_layers, top_layer = self.layers
        for layer in lower_layers:
            inputs = self.dropout(run(layer, inputs, sources, steps, every_state))
            sources = every_token
        return run(top_layer, inputs, sources, steps, wanted or every_state)


def run_stock(layer: Any, inputs: Tensor, sources: Ints, steps: Steps, wanted: Wanted) -> Tensor:
    """Run a layer as torch does. Token t reads `inputs[sources[t]]`."""
    by_step = inputs.index_select(0, beside(inputs, sources[steps.forwards]))
    sizes = torch.from_numpy(steps.sizes)  # these stay on the CPU
    packed, _ = layer(PackedSequence(by_step, sizes))
    states: Tensor = packed.data.reshape(-1, layer.hidden_size)  # (tokens * directions, hidden)

    directions = len(layer.all_weights)
    place_of_token = inverse(steps.forwards)
    rows = [place_of_token[wanted[d]] * directions + d for d in range(directions)]
    side_by_side = np.stack(rows, axis=1)  # (outputs, directions)
    picked = states.index_select(0, beside(states, side_by_side.ravel()))
    return picked.view(len(side_by_side), -1)


def run_compiled(layer: Any, inputs: Tensor, sources: Ints, steps: Steps, wanted: Wanted) -> Tensor:
    """Give what `run_stock` gives, faster: each distinct input meets W_ih only once."""
    orders = (steps.forwards, steps.backwards)
    routes = []
    weights = []
    for direction, own_weights in enumerate(layer.all_weights):
        order = orders[direction]
        output_of_token = np.full(len(order), cells.UNWANTED)
        output_of_token[wanted[direction]] = np.arange(len(wanted[direction]))
        routes.append((steps.sizes, sources[order], output_of_token[order]))
        weights += own_weights
    outputs = len(wanted[0])
    states: Tensor = _CompiledLayer.apply(routes, outputs, inputs, *weights)
    return states.flatten(1)


class _Pass(NamedTuple):
    """What the forward pass in one direction leaves for the backward pass."""

    route: cells.Route
    w_ih: Floats
    w_hh: Floats
    kept: tuple[Floats, Floats, Floats]  # the gates, h and c of every token


class _CompiledLayer(torch.autograd.Function):
    """One node of autograd's graph for all the steps, in both directions."""

    @staticmethod
    def forward(ctx: Any, routes: list[cells.Route], outputs: int, *tensors: Tensor) -> Tensor:
        inputs, *weights = (tensor.detach().contiguous().numpy() for tensor in tensors)
        hidden = weights[1].shape[1]  # the width of w_hh
        states = np.empty((outputs, len(routes), hidden), np.float32)
        ctx.inputs = inputs
        ctx.passes = []
        for direction, route in enumerate(routes):
            first = direction * _WEIGHTS_PER_DIRECTION
            w_ih, w_hh, b_ih, b_hh = weights[first : first + _WEIGHTS_PER_DIRECTION]
            projected = (inputs @ w_ih.T).reshape(len(inputs), -1, hidden)  # by gate
            kept = cells.forward(projected, route, w_hh, b_ih, b_hh, states, direction)
            ctx.passes.append(_Pass(route, w_ih, w_hh, kept))
        return torch.from_numpy(states)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        d_states = d_output.contiguous().numpy()  # (outputs, directions, hidden)
        hidden = d_states.shape[2]
        inputs = ctx.inputs
        passes = ctx.passes
        del ctx.passes  # the kernel overwrites what was kept, so there can be no second call

        d_inputs = np.zeros_like(inputs)
        d_weights = []
        for direction, (route, w_ih, w_hh, kept) in enumerate(passes):
            d_projected = np.zeros((len(inputs), len(w_ih)), np.float32)
            by_gate = d_projected.reshape(len(inputs), -1, hidden)
            d_w_hh, d_b_hh = cells.backward(by_gate, route, w_hh, d_states, direction, *kept)
            d_w_ih = d_projected.T @ inputs
            d_b_ih = np.einsum("ig->g", d_projected)  # quicker than sum(axis=0)
            d_weights += [d_w_ih, d_w_hh, d_b_ih, d_b_hh]
            d_inputs += d_projected @ w_ih
        gradients = [torch.from_numpy(gradient) for gradient in [d_inputs, *d_weights]]
        return None, None, *gradients  # `routes` and `outputs` have none
