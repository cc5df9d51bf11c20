"""A batch of examples, and the two orders in which networks walk through it without padding."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sentiboard import Corpus
from sentiboard_builtins.annotations import Floats, Ints


@dataclass(frozen=True)
class Batch:
    """Networks get a vector for each distinct word, and `tokens` picks from those."""

    examples: Corpus
    words: Ints  # (distinct words,) rows of the vector table
    tokens: Ints  # (tokens,)
    nodes: Ints | None = None  # which nodes of the trees to classify; the roots if None

    @staticmethod
    def of(examples: Corpus, nodes: Ints | None = None) -> "Batch":
        words, tokens = np.unique(examples.ids, return_inverse=True)
        return Batch(examples, words, tokens, nodes)

    @property
    def owners(self) -> Ints:
        """The example that each token belongs to."""
        return np.repeat(np.arange(len(self.examples)), self.examples.lengths)

    def as_attention(self, weights: Floats) -> list[dict[str, Floats]]:
        """A weight for each token, in the form that `explain` returns."""
        return [{"attention": own} for own in np.split(weights, self.examples.offsets[1:-1])]


class Steps(NamedTuple):
    """Tokens by time step, longest example first, so each step is a prefix of the one before."""

    sizes: Ints  # (steps,) how many examples are still going
    forwards: Ints  # (tokens,) every first token, then every second, and so on
    backwards: Ints  # (tokens,) every last token, then every last but one, and so on


def by_time_step(examples: Corpus) -> Steps:
    lengths = examples.lengths
    longest_first = np.argsort(-lengths, kind="stable")
    sizes = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    step = np.repeat(np.arange(len(sizes)), sizes)
    example = longest_first[np.arange(len(step)) - (np.cumsum(sizes) - sizes)[step]]
    return Steps(sizes, examples.offsets[example] + step, examples.offsets[example + 1] - 1 - step)


class Levels(NamedTuple):
    """Nodes renumbered by height. Leaves come first, in the order of their tokens."""

    spans: list[slice]  # the nodes of each height from 1 up
    children: Ints  # (nodes, 2)
    outputs: Ints  # the nodes to classify


def by_height(batch: Batch) -> Levels:
    trees = batch.examples
    assert trees.children is not None
    assert trees.heights is not None
    order = np.argsort(trees.heights, kind="stable")
    renumbered = np.empty_like(order)
    renumbered[order] = np.arange(len(order))
    offsets = trees.node_offsets
    children = trees.children + np.repeat(offsets[:-1], np.diff(offsets))[:, None]
    ends = np.cumsum(np.bincount(trees.heights)).tolist()
    outputs = offsets[1:] - 1 if batch.nodes is None else batch.nodes
    return Levels([*map(slice, ends, ends[1:])], renumbered[children[order]], renumbered[outputs])
