"""What the training loop asks of a network, whether it is written in NumPy or in torch."""

from typing import NamedTuple, Protocol

import numpy as np

from sentiboard_builtins.annotations import Array, Floats, Ints
from sentiboard_builtins.training.batches import Batch


class Lesson(NamedTuple):
    """A batch with its right answers. An output is an example, or a labelled node of a tree."""

    batch: Batch
    targets: Ints  # (outputs,) the right class
    importance: Floats  # (outputs,) the weight in the loss


class Net(Protocol):
    """The arithmetic of one network."""

    @property
    def weights(self) -> list[Array]:
        """The arrays that gradients change. The loop updates them in place."""

    @property
    def statistics(self) -> list[Array]:
        """Whatever else it learns, such as running means."""

    def place(self, array: np.ndarray) -> Array:
        """Copy an array to the device that holds the weights, unless it is there already."""

    def logits(self, vectors: Array, batch: Batch) -> Floats:
        """A score for each output and class, from a vector for each of the batch's words."""

    def gradients(
        self, vectors: Array, batch: Batch, targets: Ints, importance: Floats
    ) -> tuple[Array, list[Array]]:
        """The weighted sum of cross-entropies, and its gradients: of `weights`, then `vectors`."""
