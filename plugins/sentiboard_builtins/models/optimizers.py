"""Update rules, written in the arithmetic that NumPy arrays and torch tensors share."""

from typing import Any

Array = Any  # a NumPy array or a torch tensor


class Sgd:
    def __init__(self, weights: Array, rate: float, decay: float) -> None:
        self.weights, self.rate, self.decay = weights, rate, decay

    def step(self, gradient: Array) -> None:
        self.weights -= self._change(
            gradient + self.decay * self.weights if self.decay else gradient
        )

    def _change(self, gradient: Array) -> Array:
        return self.rate * gradient


class Adam(Sgd):
    """Kingma and Ba (2015), with their default constants."""

    def __init__(self, weights: Array, rate: float, decay: float) -> None:
        super().__init__(weights, rate, decay)
        self.mean, self.square, self.steps = 0 * weights, 0 * weights, 0

    def _change(self, gradient: Array) -> Array:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient * gradient - self.square)
        spread = (self.square / (1 - 0.999**self.steps)) ** 0.5 + 1e-8
        return self.rate / (1 - 0.9**self.steps) * self.mean / spread


class RowAdagrad:
    """Adagrad with one step size a row, so that a batch touches only its own words' vectors."""

    def __init__(self, table: Array, rate: float) -> None:
        self.table, self.rate = table, rate
        self.squares = 0 * table[:, 0]
        self.row_mean = 0 * table[0] + 1 / table.shape[1]  # a product is quicker than mean(1)

    def step(self, rows: Array, gradient: Array) -> None:
        squares = self.squares[rows] + (gradient * gradient) @ self.row_mean
        self.squares[rows] = squares
        self.table[rows] -= (self.rate / (squares**0.5 + 1e-8))[:, None] * gradient


def clip(gradients: list[Array], limit: float) -> None:
    """Scale them down together, if their joint norm is above `limit`."""
    norm: Array = sum(gradient.ravel() @ gradient.ravel() for gradient in gradients) ** 0.5
    scale = (limit / (norm + 1e-6)).clip(max=1)
    for gradient in gradients:
        gradient *= scale
