"""One epoch of updates to a network's weights and word vectors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sentiboard_builtins.annotations import Array, Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Lesson, Net
from sentiboard_builtins.training.optimizers import OPTIMIZERS, RowAdagrad, Sgd, assign, clip


@dataclass(frozen=True)
class UpdateRules:
    """Those of a network's parameters that say how a gradient changes it."""

    optimizer: str
    learning_rate: float
    weight_decay: float
    clip: float | None
    adversarial: float
    averaging: bool
    train_vectors: bool
    vector_rate: float | None


class Trainer:
    """Updates a network and its table of word vectors in place, a batch at a time.

    It never reads a number before an epoch ends, since on a GPU that would mean waiting for it.
    """

    def __init__(self, net: Net, table: Array, rules: UpdateRules) -> None:
        self.net = net
        self.table = table
        self.rules = rules
        self.weights = net.weights
        self.latest = _FlatCopy(net)  # the weights after the last step
        self.total = _FlatCopy(net)  # their sum over the epoch's steps
        self.gradient = _FlatCopy(net)
        assign(self.latest.parts, self.weights)

        optimizer = OPTIMIZERS[rules.optimizer]
        self.optimizer = optimizer(self.latest.whole, rules.learning_rate, rules.weight_decay)
        self.vector_optimizer: RowAdagrad | Sgd
        if rules.vector_rate:
            self.vector_optimizer = RowAdagrad(table, rules.vector_rate)
        else:
            self.vector_optimizer = optimizer(table, rules.learning_rate, rules.weight_decay)

    def run_epoch(self, lessons: Iterable[Lesson]) -> Array:
        """Take a step for each lesson, and return the summed loss.

        With averaging, the network is left with the mean of its weights over the steps. The next
        epoch goes on from the latest weights, and not from that mean.
        """
        assign(self.weights, self.latest.parts)
        self.total.whole[...] = 0
        loss = 0
        steps = 0
        for batch, targets, importance in lessons:
            examples = len(batch.examples)
            loss += examples * self._step(batch, targets, importance / examples)
            self.total.whole += self.latest.whole
            steps += 1
        if self.rules.averaging:
            assign(self.weights, [total / steps for total in self.total.parts])
        return loss

    def _step(self, batch: Batch, targets: Ints, importance: Floats) -> Array:
        words = self.net.place(batch.words)
        loss, gradients = self.net.gradients(self.table[words], batch, targets, importance)
        if self.rules.adversarial:
            # Learn as well from vectors nudged the way that hurts most (Miyato et al. 2017).
            nudged = self.table[words] + self.rules.adversarial * _direction(gradients[-1])
            _, harder = self.net.gradients(nudged, batch, targets, importance)
            gradients = [(one + other) / 2 for one, other in zip(gradients, harder, strict=True)]

        *d_weights, d_vectors = gradients
        assign(self.gradient.parts, d_weights)
        if self.rules.clip:
            to_apply = [self.gradient.whole]
            if self.rules.train_vectors:
                to_apply.append(d_vectors)
            clip(to_apply, self.rules.clip)

        self.update_weights()
        if self.rules.train_vectors:
            self._update_vectors(words, d_vectors)
        return loss

    def update_weights(self) -> None:
        """Apply `gradient`, and leave the result in both `latest` and the network."""
        self.optimizer.step(self.gradient.whole)
        assign(self.weights, self.latest.parts)

    def _update_vectors(self, words: Array, d_vectors: Array) -> None:
        if isinstance(self.vector_optimizer, RowAdagrad):
            self.vector_optimizer.step(words, d_vectors)
        else:
            d_table = 0 * self.table
            d_table[words] = d_vectors
            self.vector_optimizer.step(d_table)


def _direction(d_vectors: Array) -> Array:
    """The gradient, scaled so that the root mean square of its rows' lengths is 1."""
    squared_lengths = (d_vectors**2).sum(1)  # (words,)
    return d_vectors / (squared_lengths.mean() ** 0.5 + 1e-12)


class _FlatCopy:
    """A number for each of a network's weights, so that an update takes a few calls in all.

    `whole` is one flat array. `parts` are views of it, with the shapes of the network's weights.
    """

    def __init__(self, net: Net) -> None:
        shapes = [weight.shape for weight in net.weights]
        sizes = [math.prod(shape) for shape in shapes]
        self.whole = net.place(np.zeros(sum(sizes), np.float32))
        self.parts = []
        start = 0
        for shape, size in zip(shapes, sizes, strict=True):
            self.parts.append(self.whole[start : start + size].reshape(shape))
            start += size
