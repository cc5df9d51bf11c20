"""Update rules, written in the arithmetic that NumPy arrays and torch tensors share."""

from collections.abc import Sequence
from typing import Any

Array = Any  # a NumPy array or a torch tensor


class Sgd:
    def __init__(self, weights: Sequence[Array], rate: float, decay: float) -> None:
        self.weights, self.rate, self.decay = weights, rate, decay

    def step(self, gradients: Sequence[Array]) -> None:
        for position, (weight, gradient) in enumerate(zip(self.weights, gradients, strict=True)):
            weight -= self._change(
                position, gradient + self.decay * weight if self.decay else gradient
            )

    def _change(self, position: int, gradient: Array) -> Array:
        return self.rate * gradient


class Adam(Sgd):
    """Kingma and Ba (2015), with their default constants."""

    def __init__(self, weights: Sequence[Array], rate: float, decay: float) -> None:
        super().__init__(weights, rate, decay)
        self.moments = [(0 * weight, 0 * weight) for weight in weights]
        self.steps = 0

    def step(self, gradients: Sequence[Array]) -> None:
        self.steps += 1
        super().step(gradients)

    def _change(self, position: int, gradient: Array) -> Array:
        mean, square = self.moments[position]
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient * gradient - square)
        spread = (square / (1 - 0.999**self.steps)) ** 0.5 + 1e-8
        return self.rate / (1 - 0.9**self.steps) * mean / spread


class RowAdagrad:
    """Adagrad with one step size a row, so that a batch touches only its own words' vectors."""

    def __init__(self, table: Array, rate: float) -> None:
        self.table, self.rate = table, rate
        self.squares = 0 * table[:, 0]

    def step(self, rows: Array, gradient: Array) -> None:
        squares = self.squares[rows] + (gradient * gradient).mean(1)
        self.squares[rows] = squares
        self.table[rows] -= (self.rate / (squares**0.5 + 1e-8))[:, None] * gradient


def clipped(gradients: Sequence[Array], limit: float) -> list[Array]:
    """Scaled down together, if their joint norm is above `limit`."""
    norm: Array = sum((gradient * gradient).sum() for gradient in gradients) ** 0.5
    scale = (limit / (norm + 1e-6)).clip(max=1)
    return [scale * gradient for gradient in gradients]
