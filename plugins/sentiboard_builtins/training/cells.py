"""The time loops of torch's RNN, GRU and LSTM, and the Tree-LSTM's cell, compiled for the CPU.

Each gate starts as a sum of two shares: the input's, x W_ih + b_ih, and that of the state before,
h_before W_hh + b_hh. `new` then passes through tanh, and the other gates through a sigmoid.

    RNN     new                      h = new
    GRU     reset, update, new       h = new + update ⊙ (h_before - new), where the state's share
                                     of `new`, called `recalled`, is first multiplied by `reset`
    LSTM    admit, keep, new, show   c = keep ⊙ c_before + admit ⊙ new;  h = show ⊙ tanh(c)

The gates are in torch's order, and rows are tokens in the order of time_steps.py. `d_x` is the
gradient of the loss with respect to x. The loops are written out, one small one after another,
because that is what Numba turns into vector instructions.

Numba's cache notices edits to this file only, so everything that it compiles stays here.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from sentiboard_builtins.annotations import Floats, Ints

# The number of rows in each step; the input that each row reads; the output that each row fills.
Route = tuple[Ints, Ints, Ints]
UNWANTED = -1  # the output of a row that fills none

# A cell is known by its number of gates.
RNN = 1
GRU = 3
LSTM = 4

# A plain Python number would turn the arithmetic into float64.
_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_ONE = np.float32(1)
_SATURATED = np.float32(9)  # beyond this, tanh is ±1 in float32
_NEGLIGIBLE = np.float32(1e-20)
# A minimax fit of tanh(x) / x by a ratio P / Q of polynomials in x², up to saturation.
_P = tuple(map(np.float32, (1, 1.338031587e-1, 3.494756268e-3, 2.0596046e-5, 1.333799846e-8)))
_Q = tuple(map(np.float32, (1, 4.671363329e-1, 2.58737842e-2, 3.284300987e-4, 7.769435446e-7)))

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# Numba's names for the types of a kernel's arguments. All the arrays are contiguous.
_INTEGER = "intp"
_INTEGER_MATRIX = "intp[:, ::1]"
_VECTOR = "float32[::1]"
_MATRIX = "float32[:, ::1]"
_CUBE = "float32[:, :, ::1]"
_ROUTE = "UniTuple(intp[::1], 3)"


def _compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a part of a kernel. Python never calls it, so it needs no wrapper."""
    return cast(Function, numba.njit(**_OPTIONS, **_UNWRAPPED)(function))


def _kernel[Function: Callable[..., Any]](*argument_types: str) -> Callable[[Function], Function]:
    """Mark a function that Python calls.

    It is compiled on import and kept on disk, so that checking a board compiles it once for all the
    workers.
    """
    signature = f"({', '.join(argument_types)})"

    def build(function: Function) -> Function:
        compile_it = numba.njit(signature, cache=_can_be_kept(function), **_OPTIONS)
        return cast(Function, compile_it(function))

    return build


def _can_be_kept(function: Callable[..., Any]) -> bool:
    """Whether Numba can write to the package's folder or to the user's cache."""
    try:
        numba.njit(cache=True)(function)  # without a signature, this compiles nothing
    except RuntimeError:
        return False
    return True


@_compiled
def _tanh(x: Any) -> Any:
    """Tanh, right to float32's rounding. Unlike the C library's it vectorises. NaN stays NaN."""
    if x > _SATURATED:
        x = _SATURATED
    if x < -_SATURATED:
        x = -_SATURATED
    u = x * x
    p = _P[0] + u * (_P[1] + u * (_P[2] + u * (_P[3] + u * _P[4])))
    q = _Q[0] + u * (_Q[1] + u * (_Q[2] + u * (_Q[3] + u * _Q[4])))
    return x * p / q


@_compiled
def _sigmoid(x: Any) -> Any:
    return _HALF + _HALF * _tanh(_HALF * x)


@_compiled
def _flushed(x: Any) -> Any:
    """Zero for a gradient that has all but faded. It would turn denormal, which is very slow."""
    return _ZERO if abs(x) < _NEGLIGIBLE else x


@_compiled
def _add(total: Floats, term: Floats) -> None:
    """Do `total += term`. Numba's own neither vectorises nor compiles quickly."""
    for n in range(len(total)):
        total[n] += term[n]


# One step of each cell. The numbers of all the step's rows come as flat arrays, which vectorise
# whatever the hidden size. Going forwards, `gates` turns from sums into activations. Going back, it
# turns into the gradients of those sums. `d_past` is the gradient that passes from a step to the
# one before other than through W_hh: that of h for the GRU, and that of c for the LSTM.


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
        reset[n] = _sigmoid(reset[n])
        update[n] = _sigmoid(update[n])
    for n in range(len(h)):
        new[n] = _tanh(new[n] + reset[n] * recalled[n])
        h[n] = new[n] + update[n] * (h_before[n] - new[n])


@_compiled
def _gru_back(gates: Floats, h_before: Floats, d_h: Floats, d_past: Floats) -> None:
    for n in range(gates.shape[1]):
        reset, update, recalled, new = gates[0, n], gates[1, n], gates[2, n], gates[3, n]
        d_own_h = _flushed(d_h[n] + d_past[n])
        d_new_sum = d_own_h * (_ONE - update) * (_ONE - new * new)
        gates[0, n] = d_new_sum * recalled * reset * (_ONE - reset)
        gates[1, n] = d_own_h * (h_before[n] - new) * update * (_ONE - update)
        gates[2, n] = d_new_sum * reset
        gates[3, n] = d_new_sum
        d_past[n] = d_own_h * update


@_compiled
def _lstm(gates: Floats, c_before: Floats, c: Floats, h: Floats) -> None:
    admit, keep, new, show = gates[0], gates[1], gates[2], gates[3]
    for n in range(len(h)):
        admit[n] = _sigmoid(admit[n])
        keep[n] = _sigmoid(keep[n])
    for n in range(len(h)):
        new[n] = _tanh(new[n])
        show[n] = _sigmoid(show[n])
    for n in range(len(h)):
        c[n] = keep[n] * c_before[n] + admit[n] * new[n]
        h[n] = show[n] * _tanh(c[n])


@_compiled
def _lstm_back(gates: Floats, c_before: Floats, c: Floats, d_h: Floats, d_past: Floats) -> None:
    for n in range(len(c)):
        show = gates[3, n]
        tanh_c = _tanh(c[n])
        d_own_h = _flushed(d_h[n])
        gates[3, n] = d_own_h * tanh_c * show * (_ONE - show)
        d_past[n] = _flushed(d_past[n] + d_own_h * show * (_ONE - tanh_c * tanh_c))
    for n in range(len(c)):
        admit, keep, new = gates[0, n], gates[1, n], gates[2, n]
        d_c = d_past[n]
        gates[0, n] = d_c * new * admit * (_ONE - admit)
        gates[1, n] = d_c * c_before[n] * keep * (_ONE - keep)
        gates[2, n] = d_c * admit * (_ONE - new * new)
        d_past[n] = d_c * keep


@_compiled
def _sum_shares(
    sums: Floats,  # (slots, rows, hidden), filled in
    projected: Floats,  # (inputs, gates, hidden): each input times W_ih
    sources: Ints,  # (rows,) the input that each row reads
    from_h: Floats,  # (rows, gates, hidden): each row's h_before times W_hh
    b_ih: Floats,  # (gates, hidden)
    b_hh: Floats,
) -> None:
    """Add the input's and the state's share of each gate.

    The GRU needs the two shares of `new` apart, so it has four slots for its three gates.
    """
    cell, hidden = b_hh.shape
    summed_gates = 2 if cell == GRU else cell
    for i, x in enumerate(sources):
        for k in range(summed_gates):
            for j in range(hidden):
                sums[k, i, j] = projected[x, k, j] + b_ih[k, j] + from_h[i, k, j] + b_hh[k, j]
        if cell == GRU:
            for j in range(hidden):
                sums[2, i, j] = from_h[i, 2, j] + b_hh[2, j]
            for j in range(hidden):
                sums[3, i, j] = projected[x, 2, j] + b_ih[2, j]


@_compiled
def _sum_shares_back(d_sums: Floats, d_projected: Floats, sources: Ints, d_from_h: Floats) -> None:
    """Hand the gradient of each sum to its two shares."""
    _, cell, hidden = d_from_h.shape
    for i, x in enumerate(sources):
        for k in range(cell):
            slot_of_input = 3 if cell == GRU and k == 2 else k
            for j in range(hidden):
                d_from_h[i, k, j] = d_sums[k, i, j]
                d_projected[x, k, j] += d_sums[slot_of_input, i, j]


@_kernel(_CUBE, _ROUTE, _MATRIX, _VECTOR, _VECTOR, _CUBE, _INTEGER)
def forward(
    projected: Floats,  # (inputs, gates, hidden): each input times W_ih
    route: Route,
    w_hh: Floats,  # (gates * hidden, hidden)
    b_ih: Floats,  # (gates * hidden,)
    b_hh: Floats,
    states: Floats,  # (outputs, directions, hidden), filled in for one direction
    direction: int,
) -> tuple[Floats, Floats, Floats]:
    """Take every step. Return what `backward` needs: the gates, h and c of every row."""
    sizes, sources, outputs = route
    _, cell, hidden = projected.shape
    rows = len(sources)
    slots = 1 if cell == RNN else 4
    w_hh_transposed = np.ascontiguousarray(w_hh.T)
    biases = b_ih.reshape(cell, hidden), b_hh.reshape(cell, hidden)

    all_gates = np.empty((rows, slots * hidden), np.float32)
    # After the last row come zeros, which stand for the state before the first step.
    h = np.empty((rows + sizes[0], hidden), np.float32)
    c = np.empty_like(h) if cell == LSTM else h  # the other cells have no c
    h[rows:] = 0
    c[rows:] = 0
    from_h = np.zeros((sizes[0], cell * hidden), np.float32)

    start = 0
    start_before = rows
    for size in sizes:
        now = slice(start, start + size)
        before = slice(start_before, start_before + size)
        if start > 0:
            np.dot(h[before], w_hh_transposed, from_h[:size])
        sums = all_gates[now].reshape(slots, size, hidden)
        _sum_shares(sums, projected, sources[now], from_h.reshape(-1, cell, hidden), *biases)

        gates = sums.reshape(slots, -1)
        if cell == RNN:
            _rnn(gates, h[now].ravel())
        elif cell == GRU:
            _gru(gates, h[before].ravel(), h[now].ravel())
        else:
            _lstm(gates, c[before].ravel(), c[now].ravel(), h[now].ravel())

        for i, output in enumerate(outputs[now]):
            if output != UNWANTED:
                for j in range(hidden):
                    states[output, direction, j] = h[start + i, j]
        start_before = start
        start += size
    return all_gates, h, c


@_kernel(_CUBE, _ROUTE, _MATRIX, _CUBE, _INTEGER, _MATRIX, _MATRIX, _MATRIX)
def backward(
    d_projected: Floats,  # (inputs, gates, hidden), added to
    route: Route,
    w_hh: Floats,
    d_states: Floats,  # (outputs, directions, hidden)
    direction: int,
    all_gates: Floats,  # from `forward`, and overwritten
    h: Floats,
    c: Floats,
) -> tuple[Floats, Floats]:
    """Take every step back, from the last. Return the gradients of W_hh and b_hh."""
    sizes, sources, outputs = route
    _, cell, hidden = d_projected.shape
    rows = len(sources)
    examples = sizes[0]

    d_h = np.zeros((examples, hidden), np.float32)
    d_past = np.zeros(examples * hidden, np.float32)
    d_from_h = np.empty((examples, cell * hidden), np.float32)
    d_w_hh_transposed = np.zeros((hidden, cell * hidden), np.float32)
    d_b_hh = np.zeros(cell * hidden, np.float32)
    ones = np.ones(examples, np.float32)  # a product with these adds up rows

    start = rows
    for step in range(len(sizes) - 1, -1, -1):
        size = sizes[step]
        start -= size
        start_before = start - sizes[step - 1] if step > 0 else rows
        now = slice(start, start + size)
        before = slice(start_before, start_before + size)
        for i, output in enumerate(outputs[now]):
            if output != UNWANTED:
                for j in range(hidden):
                    d_h[i, j] += d_states[output, direction, j]

        gates = all_gates[now].reshape(-1, size * hidden)
        if cell == RNN:
            _rnn_back(gates, h[now].ravel(), d_h.ravel())
        elif cell == GRU:
            _gru_back(gates, h[before].ravel(), d_h.ravel(), d_past)
        else:
            _lstm_back(gates, c[before].ravel(), c[now].ravel(), d_h.ravel(), d_past)

        d_sums = gates.reshape(-1, size, hidden)
        _sum_shares_back(d_sums, d_projected, sources[now], d_from_h.reshape(-1, cell, hidden))
        _add(d_b_hh, np.dot(ones[:size], d_from_h[:size]))
        if step > 0:
            _add(d_w_hh_transposed.ravel(), np.dot(h[before].T, d_from_h[:size]).ravel())
            np.dot(d_from_h[:size], w_hh, d_h[:size])  # d_h is now that of the step before
    return d_w_hh_transposed.T, d_b_hh


# One level of a Tree-LSTM, whose equations are in models/tree_lstm.py. These are its gates.
_ADMIT, _KEEP_LEFT, _KEEP_RIGHT, _SHOW, _NEW = range(5)


@_kernel(_CUBE, _MATRIX, _INTEGER_MATRIX, _INTEGER, _MATRIX, _MATRIX)
def tree_up(
    gates: Floats,  # (parents, 5, hidden): each pair times U
    b: Floats,  # (5, hidden)
    child_rows: Ints,  # (parents, 2) rows of h and c
    first_row: int,  # that of the level's first parent
    h: Floats,
    c: Floats,
) -> None:
    """Turn `gates` into activations, and fill in the level's rows of `h` and `c`."""
    hidden = h.shape[1]
    flat_b = b.ravel()
    for p in range(len(gates)):
        own = gates[p]
        flat_own = own.ravel()
        for j in range(_NEW * hidden):  # the four gates before `new`
            flat_own[j] = _sigmoid(flat_own[j] + flat_b[j])
        for j in range(hidden):
            own[_NEW, j] = _tanh(own[_NEW, j] + b[_NEW, j])

        c_left = c[child_rows[p, 0]]
        c_right = c[child_rows[p, 1]]
        own_c = c[first_row + p]
        own_h = h[first_row + p]
        for j in range(hidden):
            own_c[j] = (
                own[_ADMIT, j] * own[_NEW, j]
                + own[_KEEP_LEFT, j] * c_left[j]
                + own[_KEEP_RIGHT, j] * c_right[j]
            )
        for j in range(hidden):
            own_h[j] = own[_SHOW, j] * _tanh(own_c[j])


@_kernel(_CUBE, _INTEGER_MATRIX, _INTEGER, _MATRIX, _MATRIX, _MATRIX, _CUBE)
def tree_down(
    gates: Floats,  # (parents, 5, hidden), from `tree_up`
    child_rows: Ints,
    first_row: int,
    c: Floats,
    d_h: Floats,  # (parents, hidden)
    d_c: Floats,  # (parents, hidden), added to
    d_c_children: Floats,  # (parents, 2, hidden), filled in
) -> None:
    """Turn `gates` into the gradients of their sums, and pass that of c on to the children."""
    hidden = c.shape[1]
    for p in range(len(gates)):
        own = gates[p]
        own_c = c[first_row + p]
        d_own_h = d_h[p]
        d_own_c = d_c[p]
        for j in range(hidden):
            show = own[_SHOW, j]
            tanh_c = _tanh(own_c[j])
            own[_SHOW, j] = _flushed(d_own_h[j] * tanh_c * show * (_ONE - show))
            d_own_c[j] = _flushed(d_own_c[j] + d_own_h[j] * show * (_ONE - tanh_c * tanh_c))
        for j in range(hidden):
            admit = own[_ADMIT, j]
            new = own[_NEW, j]
            own[_ADMIT, j] = d_own_c[j] * new * admit * (_ONE - admit)
            own[_NEW, j] = d_own_c[j] * admit * (_ONE - new * new)
        for side in range(2):
            keep = own[_KEEP_LEFT + side]
            c_child = c[child_rows[p, side]]
            d_c_child = d_c_children[p, side]
            for j in range(hidden):
                d_c_child[j] = d_own_c[j] * keep[j]
                keep[j] = d_c_child[j] * c_child[j] * (_ONE - keep[j])
