"""One epoch of updates to a network's weights and vectors."""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Protocol

import numpy as np

from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.models.batches import Batch
from sentiboard_builtins.models.optimizers import Adam, Array, RowAdagrad, Sgd, clip

if TYPE_CHECKING:
    from sentiboard_builtins.models.network import Network

# A batch, the right class of each thing that it classifies, and how much each answer matters.
Lesson = tuple[Batch, Ints, Floats]


class Net(Protocol):
    """The arithmetic of one network, in NumPy or in torch."""

    @property
    def weights(self) -> list[Array]:
        """Updated in place."""

    @property
    def statistics(self) -> list[Array]:
        """Whatever else it learns, such as running means."""

    def place(self, array: np.ndarray) -> Array:
        """The array where this network's weights are."""

    def logits(self, vectors: Array, batch: Batch) -> Floats: ...

    def gradients(
        self, vectors: Array, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Array, list[Array]]:
        """The weighted sum of cross-entropies, and its gradients: of `weights`, then `vectors`."""


class Trainer:
    """Never reads a number before an epoch ends, since on a GPU that would mean waiting for it."""

    def __init__(self, model: "Network") -> None:
        self.model, self.net, self.weights = model, model.net_, model.net_.weights
        self.latest, self.gradient, self.total = (_Joined(self.net) for _ in range(3))
        assign(self.latest.parts, self.weights)
        rule = Adam if model.optimizer == "adam" else Sgd
        self.optimizer = rule(self.latest.whole, model.learning_rate, model.weight_decay)
        self.vector_optimizer = (
            RowAdagrad(model.table_, model.vector_rate)
            if model.vector_rate
            else rule(model.table_, model.learning_rate, model.weight_decay)
        )

    def run_epoch(self, lessons: Iterable[Lesson]) -> Array:
        """The summed loss. With averaging, the network is left with the epoch's mean weights."""
        assign(self.weights, self.latest.parts)
        loss, steps, self.total.whole[...] = 0, 0, 0
        for batch, targets, importance in lessons:
            size, steps = len(batch.examples), steps + 1
            loss += size * self._step(batch, targets, importance / size)
            self.total.whole += self.latest.whole
        if self.model.averaging:
            assign(self.weights, [total / steps for total in self.total.parts])
        return loss

    def _step(self, batch: Batch, targets: Ints, importance: Floats) -> Array:
        model, words = self.model, self.net.place(batch.words)
        loss, gradients = self.net.gradients(model.table_[words], batch, targets, importance)
        if model.adversarial:
            # Learn as well from vectors nudged the way that hurts most (Miyato et al. 2017).
            uphill = gradients[-1] / ((gradients[-1] ** 2).sum(1).mean() ** 0.5 + 1e-12)
            nudged = model.table_[words] + model.adversarial * uphill
            _, harder = self.net.gradients(nudged, batch, targets, importance)
            gradients = [(one + other) / 2 for one, other in zip(gradients, harder, strict=True)]
        *d_weights, d_vectors = gradients
        assign(self.gradient.parts, d_weights)
        if model.clip:
            clip([self.gradient.whole, *[d_vectors] * model.train_vectors], model.clip)
        self.optimizer.step(self.gradient.whole)
        assign(self.weights, self.latest.parts)
        if model.train_vectors:
            self._update_vectors(words, d_vectors)
        return loss

    def _update_vectors(self, words: Array, d_vectors: Array) -> None:
        if isinstance(self.vector_optimizer, RowAdagrad):
            self.vector_optimizer.step(words, d_vectors)
        else:
            d_table = 0 * self.model.table_
            d_table[words] = d_vectors
            self.vector_optimizer.step(d_table)


class _Joined:
    """A number for each weight in one array, so that an update costs a few calls in all."""

    def __init__(self, net: Net) -> None:
        shapes = [weight.shape for weight in net.weights]
        ends = [0, *accumulate(map(math.prod, shapes))]
        self.whole = net.place(np.zeros(ends[-1], np.float32))
        self.parts = [
            self.whole[start:end].reshape(shape)
            for (start, end), shape in zip(pairwise(ends), shapes, strict=True)
        ]


def assign(arrays: list[Array], values: list[Array]) -> None:
    for array, value in zip(arrays, values, strict=True):
        array[...] = value
