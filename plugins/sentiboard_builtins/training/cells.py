"""The time loops of torch's RNN, GRU and LSTM, and the Tree-LSTM's cell, compiled for the CPU.

Rows are tokens in time-step order (see `by_time_step`), and gates are in torch's order. Numba
notices edits to this file only, so everything that it compiles stays here.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from sentiboard_builtins.annotations import Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

# The number of rows in each step; the input of each row; its place among the outputs, or -1.
Route = tuple[Ints, Ints, Ints]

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


_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_VECTOR, _MATRIX, _CUBE = "f4[::1]", "f4[:, ::1]", "f4[:, :, ::1]"
_ROUTE = "UniTuple(intp[::1], 3)"


def _compiled(function: F) -> F:
    """A part of a kernel. Python never calls it, so it needs no wrapper."""
    return cast(F, numba.njit(**_OPTIONS, **_UNWRAPPED)(function))


def _kernel(*arguments: str) -> Callable[[F], F]:
    """Compiled on import and kept, so that checking a board does it once for all the workers."""
    signature = f"({', '.join(arguments)})"

    def build(function: F) -> F:
        return cast(F, numba.njit(signature, cache=_can_be_kept(function), **_OPTIONS)(function))

    return build


def _can_be_kept(function: Callable[..., Any]) -> bool:
    """Numba raises if neither the package's folder nor the user's cache can be written to."""
    try:
        numba.njit(cache=True)(function)  # without a signature, this compiles nothing
    except RuntimeError:
        return False
    return True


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


# One step of each cell, over all its rows' numbers as flat arrays, which vectorise whatever the
# hidden size. Going forwards, `gates` turns from sums into activations; going back, into the
# gradients of the sums. `d_past` is what reaches the step before other than through W_hh.


@_compiled
def _rnn(gates: Floats, h: Floats) -> None:
    for n in range(len(h)):
        h[n] = _tanh(gates[0, n])


@_compiled
def _rnn_back(gates: Floats, h: Floats, d_h: Floats) -> None:
    for n in range(len(h)):
        gates[0, n] = _flushed(d_h[n]) * (_ONE - h[n] * h[n])


@_compiled
def _gru(gates: Floats, h_before: Floats, h: Floats) -> None:
    reset, update, recalled, new = gates[0], gates[1], gates[2], gates[3]
    for n in range(len(h)):
        reset[n], update[n] = _sigmoid(reset[n]), _sigmoid(update[n])
    for n in range(len(h)):
        new[n] = _tanh(new[n] + reset[n] * recalled[n])
        h[n] = new[n] + update[n] * (h_before[n] - new[n])


@_compiled
def _gru_back(gates: Floats, h_before: Floats, d_h: Floats, d_past: Floats) -> None:
    reset, update, recalled, new = gates[0], gates[1], gates[2], gates[3]
    for n in range(len(reset)):
        r, z, candidate, d = reset[n], update[n], new[n], _flushed(d_h[n] + d_past[n])
        d_new = d * (_ONE - z) * (_ONE - candidate * candidate)
        reset[n] = d_new * recalled[n] * r * (_ONE - r)
        update[n] = d * (h_before[n] - candidate) * z * (_ONE - z)
        recalled[n], new[n], d_past[n] = d_new * r, d_new, d * z


@_compiled
def _lstm(gates: Floats, c_before: Floats, c: Floats, h: Floats) -> None:
    admit, keep, new, show = gates[0], gates[1], gates[2], gates[3]
    for n in range(len(h)):
        admit[n], keep[n] = _sigmoid(admit[n]), _sigmoid(keep[n])
    for n in range(len(h)):
        new[n], show[n] = _tanh(new[n]), _sigmoid(show[n])
    for n in range(len(h)):
        c[n] = keep[n] * c_before[n] + admit[n] * new[n]
        h[n] = show[n] * _tanh(c[n])


@_compiled
def _lstm_back(gates: Floats, c_before: Floats, c: Floats, d_h: Floats, d_past: Floats) -> None:
    admit, keep, new, show = gates[0], gates[1], gates[2], gates[3]
    for n in range(len(c)):
        o, squashed, d = show[n], _tanh(c[n]), _flushed(d_h[n])
        show[n] = d * squashed * o * (_ONE - o)
        d_past[n] = _flushed(d_past[n] + d * o * (_ONE - squashed * squashed))  # now of c
    for n in range(len(c)):
        i, f, g, d_c = admit[n], keep[n], new[n], d_past[n]
        admit[n] = d_c * g * i * (_ONE - i)
        keep[n] = d_c * c_before[n] * f * (_ONE - f)
        new[n], d_past[n] = d_c * i * (_ONE - g * g), d_c * f


@_compiled
def _sum_shares(
    sums: Floats, projected: Floats, sources: Ints, recalled: Floats, b_ih: Floats, b_hh: Floats
) -> None:
    """Add the input's and the state's share of each gate. The GRU keeps its last two apart."""
    cell, hidden = b_hh.shape
    for i, x in enumerate(sources):
        for k in range(2 if cell == GRU else cell):
            for j in range(hidden):
                sums[k, i, j] = projected[x, k, j] + b_ih[k, j] + recalled[i, k, j] + b_hh[k, j]
        if cell == GRU:
            for j in range(hidden):
                sums[2, i, j] = recalled[i, 2, j] + b_hh[2, j]
            for j in range(hidden):
                sums[3, i, j] = projected[x, 2, j] + b_ih[2, j]


@_compiled
def _sum_shares_back(
    d_sums: Floats, d_projected: Floats, sources: Ints, d_recalled: Floats
) -> None:
    _, cell, hidden = d_recalled.shape
    for i, x in enumerate(sources):
        for k in range(cell):
            of_input = 3 if cell == GRU and k == 2 else k
            for j in range(hidden):
                d_recalled[i, k, j] = d_sums[k, i, j]
                d_projected[x, k, j] += d_sums[of_input, i, j]


@_compiled
def _add(total: Floats, term: Floats) -> None:
    """Numba's own += neither vectorises nor compiles quickly."""
    for n in range(len(total)):
        total[n] += term[n]


@_kernel(_CUBE, _ROUTE, _MATRIX, _VECTOR, _VECTOR, _CUBE, "intp")
def forward(
    projected: Floats,  # (inputs, gates, hidden): each input times W_ih
    route: Route,
    w_hh: Floats,  # (gates * hidden, hidden)
    b_ih: Floats,
    b_hh: Floats,
    states: Floats,  # (outputs, directions, hidden), filled in for one direction
    direction: int,
) -> tuple[Floats, Floats, Floats]:
    """Returns what `backward` needs: the gates, h and c of every row."""
    sizes, sources, places = route
    _, cell, hidden = projected.shape
    slots, w_hh_t, rows = 1 if cell == RNN else 4, np.ascontiguousarray(w_hh.T), len(sources)
    biases = b_ih.reshape(cell, hidden), b_hh.reshape(cell, hidden)
    kept = np.empty((rows, slots * hidden), np.float32)
    # After the last row come zeros, for the state before the first step.
    h = np.empty((rows + sizes[0], hidden), np.float32)
    c = np.empty_like(h) if cell == LSTM else h
    h[rows:], c[rows:] = 0, 0
    recalled = np.zeros((sizes[0], cell * hidden), np.float32)
    start, earlier = 0, rows
    for size in sizes:
        now, before = slice(start, start + size), slice(earlier, earlier + size)
        if start:
            np.dot(h[before], w_hh_t, recalled[:size])
        sums = kept[now].reshape(slots, size, hidden)
        _sum_shares(sums, projected, sources[now], recalled.reshape(-1, cell, hidden), *biases)
        gates = sums.reshape(slots, -1)
        if cell == RNN:
            _rnn(gates, h[now].ravel())
        elif cell == GRU:
            _gru(gates, h[before].ravel(), h[now].ravel())
        else:
            _lstm(gates, c[before].ravel(), c[now].ravel(), h[now].ravel())
        for i, place in enumerate(places[now]):
            if place >= 0:
                for j in range(hidden):
                    states[place, direction, j] = h[start + i, j]
        start, earlier = start + size, start
    return kept, h, c


@_kernel(_CUBE, _ROUTE, _MATRIX, _CUBE, "intp", _MATRIX, _MATRIX, _MATRIX)
def backward(
    d_projected: Floats,  # added to
    route: Route,
    w_hh: Floats,
    d_states: Floats,
    direction: int,
    kept: Floats,  # overwritten
    h: Floats,
    c: Floats,
) -> tuple[Floats, Floats]:
    """Returns the gradients of W_hh and b_hh."""
    sizes, sources, places = route
    _, cell, hidden = d_projected.shape
    d_h, d_past = np.zeros((sizes[0], hidden), np.float32), np.zeros(sizes[0] * hidden, np.float32)
    d_recalled, ones = np.empty((sizes[0], len(w_hh)), np.float32), np.ones(sizes[0], np.float32)
    d_w_hh_t, d_b_hh = np.zeros((hidden, len(w_hh)), np.float32), np.zeros(len(w_hh), np.float32)
    start = len(sources)
    for step in range(len(sizes) - 1, -1, -1):
        size = sizes[step]
        start -= size
        earlier = start - sizes[step - 1] if step else len(sources)
        now, before = slice(start, start + size), slice(earlier, earlier + size)
        for i, place in enumerate(places[now]):
            if place >= 0:
                for j in range(hidden):
                    d_h[i, j] += d_states[place, direction, j]
        gates = kept[now].reshape(-1, size * hidden)
        if cell == RNN:
            _rnn_back(gates, h[now].ravel(), d_h.ravel())
        elif cell == GRU:
            _gru_back(gates, h[before].ravel(), d_h.ravel(), d_past)
        else:
            _lstm_back(gates, c[before].ravel(), c[now].ravel(), d_h.ravel(), d_past)
        d_sums = gates.reshape(-1, size, hidden)
        _sum_shares_back(d_sums, d_projected, sources[now], d_recalled.reshape(-1, cell, hidden))
        _add(d_b_hh, np.dot(ones[:size], d_recalled[:size]))
        if step:
            _add(d_w_hh_t.ravel(), np.dot(h[before].T, d_recalled[:size]).ravel())
            np.dot(d_recalled[:size], w_hh, d_h[:size])
    return d_w_hh_t.T, d_b_hh


# One level of a Tree-LSTM. Its gates are: admit, keep left, keep right, show, new.


@_kernel(_CUBE, _MATRIX, "intp[:, ::1]", "intp", _MATRIX, _MATRIX)
def tree_up(gates: Floats, b: Floats, children: Ints, first: int, h: Floats, c: Floats) -> None:
    """Turns `gates` into activations, and fills in the states from row `first` on."""
    hidden = h.shape[1]
    for p in range(len(gates)):
        g, left, right = gates[p], c[children[p, 0]], c[children[p, 1]]
        sums, bias, own_c, own_h = g.ravel(), b.ravel(), c[first + p], h[first + p]
        for j in range(4 * hidden):
            sums[j] = _sigmoid(sums[j] + bias[j])
        for j in range(hidden):
            g[4, j] = _tanh(g[4, j] + b[4, j])
        for j in range(hidden):
            own_c[j] = g[0, j] * g[4, j] + g[1, j] * left[j] + g[2, j] * right[j]
        for j in range(hidden):
            own_h[j] = g[3, j] * _tanh(own_c[j])


@_kernel(_CUBE, "intp[:, ::1]", "intp", _MATRIX, _MATRIX, _MATRIX, _CUBE)
def tree_down(
    gates: Floats, children: Ints, first: int, c: Floats, d_h: Floats, d_c: Floats, d_below: Floats
) -> None:
    """Turns `gates` into the gradients of their sums. `d_below` gets those of the children's c."""
    hidden = c.shape[1]
    for p in range(len(gates)):
        admit, show, new, own_c = gates[p, 0], gates[p, 3], gates[p, 4], c[first + p]
        d_own_h, d = d_h[p], d_c[p]
        for j in range(hidden):
            o, squashed = show[j], _tanh(own_c[j])
            show[j] = _flushed(d_own_h[j] * squashed * o * (_ONE - o))
            d[j] = _flushed(d[j] + d_own_h[j] * o * (_ONE - squashed * squashed))
        for j in range(hidden):
            i, u = admit[j], new[j]
            admit[j], new[j] = d[j] * u * i * (_ONE - i), d[j] * i * (_ONE - u * u)
        for side in range(2):
            keep, child, d_child = gates[p, 1 + side], c[children[p, side]], d_below[p, side]
            for j in range(hidden):
                d_child[j] = d[j] * keep[j]
                keep[j] = d_child[j] * child[j] * (_ONE - keep[j])
