"""Batches of examples, and the two orders in which networks walk through one without padding."""

from collections.abc import Iterator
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
        # Several times faster than np.unique, which sorts. Of repeated indices the last wins.
        ids, positions = examples.ids.astype(np.intp), np.arange(len(examples.ids))
        places = np.empty(len(examples.vocabulary), np.intp)
        places[ids] = positions
        words = ids[places[ids] == positions]
        places[words] = positions[: len(words)]
        return Batch(examples, words, places[ids], nodes)

    @property
    def owners(self) -> Ints:
        """The example that each token belongs to."""
        return np.repeat(np.arange(len(self.examples)), self.examples.lengths)

    def as_attention(self, weights: Floats) -> list[dict[str, Floats]]:
        """A weight for each token, in the form that `explain` returns."""
        return [{"attention": own} for own in np.split(weights, self.examples.offsets[1:-1])]


def shuffled(lengths: Ints, size: int, bucket: int, rng: np.random.Generator) -> list[Ints]:
    """The rows of each batch of an epoch, sorted by length within each `bucket` of batches.

    Examples of like length end together, so a batch takes fewer and fuller steps.
    """
    rows = rng.permutation(len(lengths))
    rows = rows[np.lexsort([lengths[rows], np.arange(len(rows)) // (size * bucket)])]
    return [rows[start : start + size] for start in rng.permutation(range(0, len(rows), size))]


def by_length(lengths: Ints, tokens: int) -> Iterator[Ints]:
    """The rows of batches of like length, with about so many `tokens` in each."""
    order = np.argsort(lengths, kind="stable")
    numbers = np.cumsum(lengths[order]) // tokens
    return filter(len, np.split(order, np.flatnonzero(np.diff(numbers)) + 1))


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
    """The states of a batch of trees: one for each distinct word, then the parents by height.

    Parent p has its children in seats 2p and 2p + 1. The roots take the last seats, so every
    node has one.
    """

    spans: list[slice]  # the parents of each height
    seated: Ints  # (nodes,) the state in each seat
    parent_seats: Ints  # (parents,)
    output_seats: Ints | slice  # of the nodes to classify

    @property
    def children(self) -> Ints:
        """(parents, 2) states"""
        return self.seated[: 2 * len(self.parent_seats)].reshape(-1, 2)


def by_height(batch: Batch) -> Levels:
    trees = batch.examples
    assert trees.children is not None
    assert trees.heights is not None
    counts, offsets = np.bincount(trees.heights), trees.node_offsets
    small_heights = trees.heights.astype(np.min_scalar_type(len(counts)))  # these sort by radix
    order = np.argsort(small_heights, kind="stable")
    leaves, parents = order[: counts[0]], order[counts[0] :]
    states = np.empty_like(order)
    states[leaves], states[parents] = batch.tokens, len(batch.words) + np.arange(len(parents))
    firsts = np.repeat(offsets[:-1], np.diff(offsets))[parents]
    children = trees.children.take(parents, axis=0).ravel() + firsts.repeat(2)
    nodes = np.concatenate([children, offsets[1:] - 1])  # by seat
    seats, ends = inverse(nodes), (np.cumsum(counts) - counts[0]).tolist()
    outputs = slice(len(children), None) if batch.nodes is None else seats[batch.nodes]
    return Levels([*map(slice, ends, ends[1:])], states[nodes], seats[parents], outputs)


def inverse(permutation: Ints) -> Ints:
    places = np.empty_like(permutation)
    places[permutation] = np.arange(len(permutation))
    return places
