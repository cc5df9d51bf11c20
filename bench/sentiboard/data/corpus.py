"""Tokens and trees as flat arrays that index by example."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from nltk import Tree

from sentiboard.data.text import tokenize

Ints = NDArray[np.signedinteger[Any]]


def offsets_of(lengths: ArrayLike) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalpha()


def _gather(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Where the items of some spans lie in a flat array, and their offsets once taken out."""
    offsets = offsets_of(lengths)
    shifts = starts - offsets[:-1]  # from where each span will be to where it is
    return np.arange(offsets[-1]) + np.repeat(shifts, lengths), offsets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Corpus:
    """Example `i` has the tokens `ids[offsets[i]:offsets[i + 1]]`, which index `vocabulary`.

    A parsed corpus has binary trees too. A tree of n tokens has 2n - 1 nodes, children before
    parents and the root last. `children` counts from the tree's first node and is -1 at leaves.
    Leaves have height 0 and come in the order of their tokens.
    """

    vocabulary: Sequence[str]
    ids: Ints  # (tokens,)
    offsets: Ints  # (examples + 1,)
    children: Ints | None = None  # (nodes, 2)
    heights: Ints | None = None  # (nodes,)

    @staticmethod
    def from_tokens(documents: Iterable[Sequence[str]]) -> Corpus:
        # Words are first numbered as they are met: looking up a new one gives it the next number.
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        number_of = numbers.__getitem__
        met = array("i")
        offsets = array("q", [0])
        for document in documents:
            met.fromlist(list(map(number_of, document)))
            offsets.append(len(met))
        # Sorted, so that the order of ids owes nothing to the order or the company of examples.
        vocabulary = tuple(sorted(numbers))
        renumbered = np.empty(len(vocabulary), np.int32)
        renumbered[list(map(number_of, vocabulary))] = np.arange(len(vocabulary))
        ids = renumbered[np.asarray(met)]
        return Corpus(vocabulary=vocabulary, ids=ids, offsets=np.array(offsets))

    @staticmethod
    def from_texts(texts: Iterable[str]) -> Corpus:
        """Split by `tokenize`. No token spans a space, so each distinct chunk is split once."""
        chunks = Corpus.from_tokens(map(str.split, texts))
        return chunks.rewritten(lambda word: [word] if _is_plain(word) else tokenize(word))

    @staticmethod
    def joined(parts: Sequence[Corpus]) -> Corpus:
        """The examples of all the parts, in order. They keep their trees if all have them."""
        whole = Corpus.from_tokens(tokens for part in parts for tokens in part.tokens())
        children = [part.children for part in parts if part.children is not None]
        heights = [part.heights for part in parts if part.heights is not None]
        if len(children) < len(parts):
            return whole
        return replace(whole, children=np.concatenate(children), heights=np.concatenate(heights))

    def rewritten(self, rewrite: Callable[[str], Sequence[str]]) -> Corpus:
        """Each token replaced by none, one or several. `rewrite` sees each word once."""
        by_word = Corpus.from_tokens(map(rewrite, self.vocabulary))  # an example for each word
        pieces = by_word[self.ids]  # and now for each token
        return replace(pieces, offsets=pieces.offsets[self.offsets])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} examples, {len(self.ids):,} tokens>"

    def __getitem__(self, key: Any) -> Self:
        """The examples picked by indices, a slice or a mask. The vocabulary stays whole."""
        starts = np.atleast_1d(self.offsets[:-1][key])
        lengths = self.offsets[1:][key] - starts
        tokens, offsets = _gather(starts, lengths)
        if self.children is None or self.heights is None:
            return replace(self, ids=self.ids.take(tokens), offsets=offsets)
        rows = np.searchsorted(self.offsets, starts)  # no tree is empty, so offsets differ
        first_nodes = 2 * starts - rows  # each earlier tree has twice its tokens, less one
        nodes, _ = _gather(first_nodes, 2 * lengths - 1)
        return replace(
            self,
            ids=self.ids.take(tokens),
            offsets=offsets,
            children=self.children.take(nodes, axis=0),
            heights=self.heights.take(nodes),
        )

    @property
    def shape(self) -> tuple[int]:
        """Tells scikit-learn to index this like an array."""
        return (len(self),)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def node_offsets(self) -> Ints:
        return 2 * self.offsets - np.arange(len(self.offsets))

    def tokens(self) -> Iterator[list[str]]:
        words = np.array(self.vocabulary, dtype=object)[self.ids].tolist()
        return (words[start:end] for start, end in pairwise(self.offsets.tolist()))

    def compacted(self) -> Self:
        """The same examples, with a vocabulary of only the words that they use."""
        used = np.zeros(len(self.vocabulary), dtype=bool)
        used[self.ids] = True
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return replace(self._with_words(np.flatnonzero(used)), ids=renumbered[self.ids])

    def _with_words(self, used: Ints) -> Self:
        return replace(self, vocabulary=tuple(self.vocabulary[word] for word in used.tolist()))

    def node_spans(self) -> tuple[Ints, Ints]:
        """Where in `ids` each node's tokens start, and how many it has."""
        assert self.children is not None
        assert self.heights is not None
        tree_starts = np.repeat(self.node_offsets[:-1], 2 * self.lengths - 1)
        below = self.children + tree_starts[:, None]  # counted from the corpus's first node
        # These are right for the leaves. Each level above is then filled in from those below it.
        starts = np.cumsum(self.heights == 0) - 1
        lengths = np.ones(len(below), np.int64)
        by_height = np.argsort(self.heights, kind="stable")
        level_ends = np.cumsum(np.bincount(self.heights))
        for first, end in pairwise(level_ends):
            level = by_height[first:end]
            starts[level] = starts[below[level, 0]]
            lengths[level] = lengths[below[level]].sum(axis=1)
        return starts, lengths

    def subtrees(self, nodes: Ints) -> Self:
        """An example for each node. None may be one that was added to make a tree binary."""
        assert self.children is not None
        assert self.heights is not None
        every_start, every_length = self.node_spans()
        lengths = every_length[nodes]
        tokens, offsets = _gather(every_start[nodes], lengths)
        # A subtree's nodes lie together, and end with its root.
        sizes = 2 * lengths - 1
        firsts = nodes - sizes + 1
        members, _ = _gather(firsts, sizes)
        # Its children counted from the first node of the whole tree, and must now from its own.
        trees = np.searchsorted(self.node_offsets, nodes, side="right") - 1
        shifts = np.repeat(firsts - self.node_offsets[trees], sizes)[:, None]
        children = self.children[members]
        return replace(
            self,
            ids=self.ids[tokens],
            offsets=offsets,
            children=np.where(children < 0, children, children - shifts).astype(np.int32),
            heights=self.heights[members],
        )

    def to_nltk(self, labels: Iterable[str] | None = None) -> list[Any]:
        """An `nltk.Tree` for each example. Nodes are blank unless `labels` names them all."""
        if self.children is None:
            raise ValueError("these examples have no parse trees")
        names = iter(labels if labels is not None else [""] * len(self.children))
        spans = pairwise(self.node_offsets.tolist())
        trees = []
        for tokens, (start, end) in zip(self.tokens(), spans, strict=True):
            words = iter(tokens)
            nodes: list[Any] = []
            for left, right in self.children[start:end].tolist():
                below = [next(words)] if left < 0 else [nodes[left], nodes[right]]
                nodes.append(Tree(next(names), below))
            trees.append(nodes[-1])
        return trees


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sequences(Corpus):
    """The "sequences" view: token ids, with a vector for each word of the vocabulary."""

    vectors: NDArray[np.float32]  # (vocabulary, dimensions)

    def _with_words(self, used: Ints) -> Self:
        return replace(super()._with_words(used), vectors=self.vectors[used])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trees(Sequences):
    """The "trees" view: sequences that are sure to have `children` and `heights`."""

    children: Ints
    heights: Ints
