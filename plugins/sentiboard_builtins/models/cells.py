"""The time loops of torch's RNN, GRU and LSTM, compiled for the CPU.

Rows are tokens in time-step order (see `by_time_step`), and gates are in torch's order. Numba
notices edits to this file only, so everything that it compiles stays here.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from sentiboard_builtins.annotations import Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

# A cell is known by its number of gates.
RNN, GRU, LSTM = 1, 3, 4

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_SATURATED = np.float32(9)
_NEGLIGIBLE = np.float32(1e-20)
# A minimax fit of tanh(x) / x by a ratio of polynomials in x², up to saturation.
_P1, _P2, _P3, _P4 = map(np.float32, (1.338031587e-1, 3.494756268e-3, 2.0596046e-5, 1.333799846e-8))
_Q1, _Q2, _Q3, _Q4 = map(
    np.float32, (4.671363329e-1, 2.58737842e-2, 3.284300987e-4, 7.769435446e-7)
)


def _compiled(function: F) -> F:
    return cast(F, numba.njit(cache=True, fastmath={"contract"}, error_model="numpy")(function))


@_compiled
def _tanh(x: Any) -> Any:
    """Right to float32's rounding, and unlike libm's it vectorises. NaN stays NaN."""
    x = _SATURATED if x > _SATURATED else x
    x = -_SATURATED if x < -_SATURATED else x
    u = x * x
    above = _ONE + u * (_P1 + u * (_P2 + u * (_P3 + u * _P4)))
    below = _ONE + u * (_Q1 + u * (_Q2 + u * (_Q3 + u * _Q4)))
    return x * above / below


@_compiled
def _sigmoid(x: Any) -> Any:
    return _HALF + _HALF * _tanh(_HALF * x)


@_compiled
def _flushed(x: Any) -> Any:
    """A gradient that fades over many steps would turn denormal, which is very slow."""
    return _ZERO if abs(x) < _NEGLIGIBLE else x


@_compiled
def forward(
    projected: Floats,  # (inputs, gates, hidden): each input times W_ih, plus b_ih
    sources: Ints,  # (rows,) the input of each row
    places: Ints,  # (rows,) the token of each row
    sizes: Ints,  # (steps,)
    w_hh_t: Floats,  # (hidden, gates * hidden)
    b_hh: Floats,  # (gates, hidden)
    states: Floats,  # (tokens, directions, hidden), filled in for one direction
    direction: int,
    gates: Floats,  # (rows, gates, hidden), filled in with their activations
    before: Floats,  # (rows, hidden), filled in with the state before each row
    memory: Floats,  # (rows, hidden), filled in with the LSTM's c, or what the GRU's r scales
) -> None:
    cell, hidden = b_hh.shape
    flat_gates = gates.reshape(len(gates), cell * hidden)
    h, c = np.zeros((sizes[0], hidden), np.float32), np.zeros((sizes[0], hidden), np.float32)
    start = 0
    for size in sizes:
        np.dot(h[:size], w_hh_t, flat_gates[start : start + size])
        for i in range(size):
            row = start + i
            x, token = sources[row], places[row]
            for j in range(hidden):
                before[row, j] = h[i, j]
            # The sigmoid gates, and for an RNN or LSTM the tanh one.
            for k in range(2 if cell == GRU else cell):
                if cell == RNN or k == 2:
                    for j in range(hidden):
                        gates[row, k, j] = _tanh(gates[row, k, j] + b_hh[k, j] + projected[x, k, j])
                else:
                    for j in range(hidden):
                        gates[row, k, j] = _sigmoid(
                            gates[row, k, j] + b_hh[k, j] + projected[x, k, j]
                        )
            if cell == RNN:
                for j in range(hidden):
                    h[i, j] = gates[row, 0, j]
            elif cell == GRU:  # r, z, n
                for j in range(hidden):
                    memory[row, j] = gates[row, 2, j] + b_hh[2, j]
                for j in range(hidden):
                    n = _tanh(projected[x, 2, j] + gates[row, 0, j] * memory[row, j])
                    gates[row, 2, j] = n
                    h[i, j] = n + gates[row, 1, j] * (h[i, j] - n)
            else:  # i, f, g, o
                for j in range(hidden):
                    memory[row, j] = c[i, j]
                    c[i, j] = gates[row, 1, j] * c[i, j] + gates[row, 0, j] * gates[row, 2, j]
                for j in range(hidden):
                    h[i, j] = gates[row, 3, j] * _tanh(c[i, j])
            for j in range(hidden):
                states[token, direction, j] = h[i, j]
        start += size


@_compiled
def backward(
    d_projected: Floats,  # added to
    sources: Ints,
    places: Ints,
    sizes: Ints,
    w_hh: Floats,  # (gates * hidden, hidden)
    d_states: Floats,
    direction: int,
    gates: Floats,  # overwritten with the gradient of h W_hh + b_hh
    before: Floats,
    memory: Floats,
) -> None:
    _, cell, hidden = gates.shape
    flat_gates = gates.reshape(len(gates), cell * hidden)
    # What reaches an earlier step: through W_hh, and past it (the LSTM's c, the GRU's kept h).
    d_h, d_past = np.zeros((sizes[0], hidden), np.float32), np.zeros((sizes[0], hidden), np.float32)
    d = np.empty(hidden, np.float32)
    start = len(gates)
    for step in range(len(sizes) - 1, -1, -1):
        size = sizes[step]
        start -= size
        for i in range(size):
            row = start + i
            x, token = sources[row], places[row]
            for j in range(hidden):
                d[j] = _flushed(d_h[i, j] + d_states[token, direction, j])
            if cell == RNN:
                for j in range(hidden):
                    gates[row, 0, j] = d[j] * (_ONE - gates[row, 0, j] * gates[row, 0, j])
            elif cell == GRU:
                for j in range(hidden):
                    d[j] += d_past[i, j]
                    d_past[i, j] = _flushed(d[j] * gates[row, 1, j])
                for j in range(hidden):
                    z, n = gates[row, 1, j], gates[row, 2, j]
                    gates[row, 1, j] = d[j] * (before[row, j] - n) * z * (_ONE - z)
                    d[j] *= (_ONE - z) * (_ONE - n * n)
                for j in range(hidden):
                    r = gates[row, 0, j]
                    gates[row, 0, j] = d[j] * memory[row, j] * r * (_ONE - r)
                    gates[row, 2, j] = d[j] * r
                for j in range(hidden):
                    d_projected[x, 2, j] += d[j]  # r scales the state's share of n, not the input's
            else:
                for j in range(hidden):
                    c = gates[row, 1, j] * memory[row, j] + gates[row, 0, j] * gates[row, 2, j]
                    squashed, o = _tanh(c), gates[row, 3, j]
                    gates[row, 3, j] = d[j] * squashed * o * (_ONE - o)
                    d[j] = d[j] * o * (_ONE - squashed * squashed) + d_past[i, j]  # now of c
                for j in range(hidden):
                    f = gates[row, 1, j]
                    gates[row, 1, j] = d[j] * memory[row, j] * f * (_ONE - f)
                    d_past[i, j] = _flushed(d[j] * f)
                for j in range(hidden):
                    admitted, g = gates[row, 0, j], gates[row, 2, j]
                    gates[row, 0, j] = d[j] * g * admitted * (_ONE - admitted)
                    gates[row, 2, j] = d[j] * admitted * (_ONE - g * g)
            for k in range(2 if cell == GRU else cell):
                for j in range(hidden):
                    d_projected[x, k, j] += gates[row, k, j]
        np.dot(flat_gates[start : start + size], w_hh, d_h[:size])
