"""Update rules, written in the arithmetic that NumPy arrays and torch tensors share.

That is why `0 * x` stands for zeros of the shape of `x`, on its device.
"""

from sentiboard_builtins.annotations import Array

_EPSILON = 1e-8  # keeps a divisor above zero


class Sgd:
    """Gradient descent on one array, in place. `decay` is the strength of an L2 penalty."""

    def __init__(self, weights: Array, rate: float, decay: float) -> None:
        self.weights = weights
        self.rate = rate
        self.decay = decay

    def step(self, gradient: Array) -> None:
        if self.decay:
            gradient = gradient + self.decay * self.weights
        self.weights -= self._change(gradient)

    def _change(self, gradient: Array) -> Array:
        return self.rate * gradient


class Adam(Sgd):
    """Kingma and Ba (2015), with their default constants: β1 is 0.9 and β2 is 0.999."""

    def __init__(self, weights: Array, rate: float, decay: float) -> None:
        super().__init__(weights, rate, decay)
        self.mean = 0 * weights  # a running mean of the gradient
        self.square = 0 * weights  # and of its square
        self.steps = 0

    def _change(self, gradient: Array) -> Array:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient * gradient - self.square)
        # Both means start at zero, so after a few steps they are only this share of the truth.
        share_of_mean = 1 - 0.9**self.steps
        share_of_square = 1 - 0.999**self.steps
        spread = (self.square / share_of_square) ** 0.5 + _EPSILON
        return self.rate / share_of_mean * self.mean / spread


class AdamW(Adam):
    """Adam whose `decay` shrinks the weights directly (Loshchilov and Hutter 2019)."""

    def step(self, gradient: Array) -> None:
        self.weights *= 1 - self.rate * self.decay
        self.weights -= self._change(gradient)


OPTIMIZERS: dict[str, type[Sgd]] = {"adam": Adam, "adamw": AdamW, "sgd": Sgd}


class RowAdagrad:
    """Adagrad with one step size a row, so that a batch touches only its own words' vectors."""

    def __init__(self, table: Array, rate: float) -> None:
        self.table = table  # (words, dim)
        self.rate = rate
        self.squares = 0 * table[:, 0]  # (words,) each row's mean squared gradient, summed so far
        # A product with this gives the mean of each row, and is quicker than mean(1).
        self.averager = 0 * table[0] + 1 / table.shape[1]  # (dim,)

    def step(self, rows: Array, gradient: Array) -> None:
        squares = self.squares[rows] + (gradient * gradient) @ self.averager
        self.squares[rows] = squares
        step_sizes = self.rate / (squares**0.5 + _EPSILON)
        self.table[rows] -= step_sizes[:, None] * gradient


def clip(gradients: list[Array], limit: float) -> None:
    """Scale the gradients down together, in place, if their joint norm is above `limit`."""
    norm: Array = sum(gradient.ravel() @ gradient.ravel() for gradient in gradients) ** 0.5
    scale = (limit / (norm + 1e-6)).clip(max=1)
    for gradient in gradients:
        gradient *= scale


def assign(arrays: list[Array], values: list[Array]) -> None:
    """Overwrite each array with its value, so that whatever shares its memory sees the change."""
    for array, value in zip(arrays, values, strict=True):
        array[...] = value
