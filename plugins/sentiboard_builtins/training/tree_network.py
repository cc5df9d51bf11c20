"""What tree models share: their use of phrase labels, and for the two TreeNNs, first weights."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from sentiboard import Sequences
from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.training.net import Lesson
from sentiboard_builtins.training.network import Network


@dataclass(eq=False, repr=False, kw_only=True)
class TreeNetwork(Network):
    subtrees: bool = False

    takes: ClassVar[str] = "trees"

    @property
    def uses_node_labels(self) -> bool:
        return self.subtrees

    def explain(self, X: Sequences) -> list[dict[str, Any]]:
        """The class that the root's softmax gives to every node."""
        vectors, batch = self.one_batch(X)
        every_node = replace(batch, nodes=np.arange(X.node_offsets[-1]))
        classes = self.classes_[self.net_.logits(vectors, every_node).argmax(axis=1)]
        return [{"node_classes": nodes} for nodes in np.split(classes, X.node_offsets[1:-1])]

    def with_phrases(self, lesson: Lesson, node_labels: list[Ints] | None) -> Lesson:
        if not self.subtrees:
            return lesson
        if node_labels is None:
            raise ValueError("subtrees=true needs fit(X, y, node_labels=...)")
        batch, targets, importance = lesson
        labels = np.concatenate(node_labels)
        matches = labels[:, None] == self.classes_  # (nodes, classes)
        node_targets, labelled = matches.argmax(axis=1), matches.any(axis=1)
        node_importance = np.ones(len(labels), dtype=np.float32)
        roots = batch.examples.node_offsets[1:] - 1
        node_targets[roots], node_importance[roots], labelled[roots] = targets, importance, True
        nodes = np.flatnonzero(labelled)
        return Lesson(replace(batch, nodes=nodes), node_targets[nodes], node_importance[nodes])


@dataclass(eq=False, repr=False, kw_only=True)
class TreeNN(TreeNetwork):
    start: Literal["average", "random"] = "average"

    def first_composition(self, dim: int, rng: np.random.Generator) -> Floats:
        """Starting near the mean of the children lets a leaf's signal reach the root at once."""
        noise = rng.uniform(-1, 1, (2 * dim, dim)) * (2 / dim) ** 0.5
        average = np.vstack([np.eye(dim)] * 2) / 2
        return np.asarray(noise if self.start == "random" else average + noise / 10, np.float32)
