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
    """A network that gives each node of a tree a state, which one softmax can classify.

    Parameters:
        subtrees: Whether to train on the labels of phrases too. That marks the row †.
    """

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
        """With `subtrees`, turn a lesson on the roots into one on every node that has a class."""
        if not self.subtrees:
            return lesson
        if node_labels is None:
            raise ValueError("subtrees=true needs fit(X, y, node_labels=...)")
        labels = np.concatenate(node_labels)  # (nodes,)
        matches = labels[:, None] == self.classes_  # (nodes, classes)
        has_class = matches.any(axis=1)
        targets = matches.argmax(axis=1)
        importance = np.ones(len(labels), np.float32)

        # A root keeps the class and the importance of its example.
        roots = lesson.batch.examples.node_offsets[1:] - 1
        has_class[roots] = True
        targets[roots] = lesson.targets
        importance[roots] = lesson.importance

        nodes = np.flatnonzero(has_class)
        return Lesson(replace(lesson.batch, nodes=nodes), targets[nodes], importance[nodes])


@dataclass(eq=False, repr=False, kw_only=True)
class TreeNN(TreeNetwork):
    """A tree network in which a parent is tanh([left; right] W + b).

    Parameters:
        start: `average` starts W so that a parent is near the mean of its children. `random` starts
            it at random.
    """

    start: Literal["average", "random"] = "average"

    def first_composition(self, dim: int, rng: np.random.Generator) -> Floats:
        """The W to start from: (2 dim, dim).

        Starting near the mean of the children lets a leaf's signal reach the root at once.
        """
        noise = rng.uniform(-1, 1, (2 * dim, dim)) * (2 / dim) ** 0.5
        if self.start == "random":
            return np.asarray(noise, np.float32)
        mean_of_children = np.vstack([np.eye(dim), np.eye(dim)]) / 2
        return np.asarray(mean_of_children + noise / 10, np.float32)
