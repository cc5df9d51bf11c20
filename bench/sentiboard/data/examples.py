"""Labelled texts, token lists or trees."""

import copy
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiboard.data.corpus import Corpus, Ints, offsets_of
from sentiboard.data.sameness import fingerprints
from sentiboard.data.trees import Parse, balanced, parse_tree
from sentiboard.errors import InputError, located, unknown

READS = ("text", "tokens", "nltk", "corpus", "examples")


class Examples:
    """Texts, token lists or trees, with a label each.

    Trees are `nltk.Tree`s or bracketed strings, and their roots give the default labels. Examples
    that share a `group` (an author, a product) are never split apart. `columns` has any further
    facts about each example, by name, for scoring slices. No model sees those.
    """

    def __init__(
        self,
        *,
        texts: Iterable[str] | None = None,
        tokens: Iterable[Sequence[str]] | None = None,
        trees: Iterable[Any] | None = None,
        labels: Iterable[object] | None = None,
        ids: Iterable[object] | None = None,
        groups: Iterable[object] | None = None,
        columns: Mapping[str, Iterable[object]] | None = None,
    ) -> None:
        self._node_labels: Corpus | None = None
        given_texts = None if texts is None else _strings(texts)
        if trees is not None:
            parses = _parse_all(trees)
            self.corpus = _parsed_corpus(parses)
            self._node_labels = Corpus.from_tokens(parse.labels for parse in parses)
            if labels is None:
                labels = [parse.labels[-1] for parse in parses]  # the root comes last
        elif tokens is not None:
            self.corpus = Corpus.from_tokens(_strings(document) for document in tokens)
        elif given_texts is not None:
            self.corpus = Corpus.from_texts(given_texts)
        else:
            raise InputError("Examples needs texts, tokens or trees")
        self.texts = given_texts or tuple(map(" ".join, self.corpus.tokens()))
        self.labels = ("",) * len(self) if labels is None else tuple(map(as_name, labels))
        self.ids = None if ids is None else tuple(map(as_name, ids))
        self.groups = None if groups is None else tuple(map(as_name, groups))
        self.columns = {str(name): _cells(values) for name, values in (columns or {}).items()}
        sizes = {name: len(values) for name, values in self._fields().items()}
        sizes |= {f"values of {name}": len(cells) for name, cells in self.columns.items()}
        for name, size in sizes.items():
            if size != len(self):
                raise InputError(f"{len(self):,} examples were given {size:,} {name}")

    @staticmethod
    def joined(parts: Sequence[Examples]) -> Examples:
        """The examples of all the parts, in order, without their ids and further columns."""
        whole = Examples(texts=[])
        whole.corpus = Corpus.joined([part.corpus for part in parts])
        whole.texts = tuple(text for part in parts for text in part.texts)
        whole.labels = tuple(label for part in parts for label in part.labels)
        if any(part.groups for part in parts):
            groups = [part.groups or ("",) * len(part) for part in parts]
            whole.groups = tuple(chain.from_iterable(groups))
        node_labels = [part._node_labels for part in parts if part._node_labels is not None]
        if len(node_labels) == len(parts):
            whole._node_labels = Corpus.joined(node_labels)
        return whole

    def _fields(self) -> dict[str, tuple[str, ...]]:
        fields = {
            "texts": self.texts,
            "labels": self.labels,
            "ids": self.ids,
            "groups": self.groups,
        }
        return {name: values for name, values in fields.items() if values is not None}

    def __len__(self) -> int:
        return len(self.corpus)

    def __repr__(self) -> str:
        return f"<Examples: {len(self):,} {'trees' if self.parsed else 'texts'}>"

    def __getitem__(self, key: Any) -> Self:
        """The examples picked by indices, a slice or a mask, with no trace of the others."""
        positions = np.atleast_1d(np.arange(len(self))[key]).tolist()
        picked = copy.copy(self)
        picked.corpus = self.corpus[key].compacted()
        if self._node_labels is not None:
            picked._node_labels = self._node_labels[key].compacted()
        picked.columns = {name: cells[positions] for name, cells in self.columns.items()}
        fields = self._fields()
        # The cached properties are picked from too, but only if they have been worked out already.
        if "hashes" in vars(self):
            fields["hashes"] = self.hashes
        for name, values in fields.items():
            setattr(picked, name, tuple([values[position] for position in positions]))
        if "fingerprints" in vars(self):
            picked.fingerprints = self.fingerprints[positions]
        return picked

    @cached_property
    def hashes(self) -> tuple[str, ...]:
        """Equal for texts that differ only in letter case and spacing."""
        return tuple(map(text_hash, self.texts))

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """Equal for texts that are near-copies of each other."""
        return fingerprints(self.texts)

    @property
    def parsed(self) -> bool:
        return self._node_labels is not None

    @property
    def tokens(self) -> list[list[str]]:
        return list(self.corpus.tokens())

    @property
    def trees(self) -> list[Any] | None:
        """The examples as `nltk.Tree`s with their node labels, if they were parsed."""
        if self._node_labels is None:
            return None
        return self.corpus.to_nltk(chain.from_iterable(self._node_labels.tokens()))

    def read_as(self, reads: str) -> Any:
        """The examples in the form that a featurizer reads, without any label."""
        match reads:
            case "text":
                return list(self.texts)
            case "tokens":
                return self.tokens
            case "nltk":
                return self.corpus.to_nltk()
            case "corpus":
                return self.corpus
            case "examples":
                blank = self.without_columns()
                blank.labels = ("",) * len(self)
                blank._node_labels = _blank_labels(self.corpus) if self.parsed else None
                return blank
        raise unknown("form", reads, READS)

    def without_columns(self) -> Self:
        bare = copy.copy(self)
        bare.columns = {}
        return bare

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same examples, with each label replaced by its entry in `names`."""
        changed = copy.copy(self)
        changed.labels = tuple(names[label] for label in self.labels)
        return changed

    def with_balanced_trees(self) -> Self:
        """The same examples, each with a tree that halves its tokens again and again.

        That lets a tree model run on texts that have no parse. An empty text gets one blank leaf.
        """
        grown = copy.copy(self)
        corpus = Corpus.from_tokens(tokens or [""] for tokens in self.corpus.tokens())
        # Texts of one length share a shape, so each shape is built once.
        lengths, shape_of_text = np.unique(corpus.lengths, return_inverse=True)
        distinct_shapes = _parsed_corpus([balanced(length) for length in lengths.tolist()])
        shapes = distinct_shapes[shape_of_text]
        grown.corpus = replace(corpus, children=shapes.children, heights=shapes.heights)
        grown._node_labels = _blank_labels(grown.corpus)
        return grown

    def class_indices(self, classes: Sequence[str]) -> Ints:
        index = {name: position for position, name in enumerate(classes)}
        return np.array([index[label] for label in self.labels], dtype=np.int64)

    def node_labels(self, classes: Sequence[str]) -> list[Ints]:
        """For each tree, the class index of each node, or -1 where its label is not a class."""
        if self._node_labels is None:
            raise InputError("these examples have no parse trees")
        index = {name: position for position, name in enumerate(classes)}
        indices = np.array([index.get(name, -1) for name in self._node_labels.vocabulary])
        return np.split(indices[self._node_labels.ids], self._node_labels.offsets[1:-1])

    def phrases(self, classes: Sequence[str]) -> Self:
        """Each distinct labelled phrase of the trees, as an example of its own.

        A phrase that is also a whole sentence takes that sentence's label.
        """
        labels = np.concatenate(self.node_labels(classes))
        roots = self.corpus.node_offsets[1:] - 1
        labels[roots] = self.class_indices(classes)
        candidates = np.concatenate([roots, np.flatnonzero(labels >= 0)])
        all_starts, all_lengths = self.corpus.node_spans()
        starts = all_starts[candidates].tolist()
        lengths = all_lengths[candidates].tolist()
        first_nodes: dict[bytes, int] = {}  # by the token ids of their phrases
        for node, start, length in zip(candidates.tolist(), starts, lengths, strict=True):
            first_nodes.setdefault(self.corpus.ids[start : start + length].tobytes(), node)
        nodes = np.array(list(first_nodes.values()))
        found = object.__new__(type(self))  # without __init__, which would parse them again
        found.corpus = self.corpus.subtrees(nodes)
        found.ids = None
        found.groups = None
        found.columns = {}
        found.texts = tuple(map(" ".join, found.corpus.tokens()))
        found.labels = tuple(classes[label] for label in labels[nodes].tolist())
        found._node_labels = _blank_labels(found.corpus)
        return found

    def without_labels_on(self, scored: Examples) -> Self:
        """The same trees, with no label on any phrase that is a near-copy of a scored text."""
        assert self._node_labels is not None
        tokens = np.array(self.corpus.vocabulary, dtype=object)[self.corpus.ids].tolist()
        starts, lengths = self.corpus.node_spans()
        spans = zip(starts.tolist(), lengths.tolist(), strict=True)
        phrases = [" ".join(tokens[start : start + length]) for start, length in spans]
        is_copy = np.isin(fingerprints(phrases), scored.fingerprints)
        names = (*self._node_labels.vocabulary, "")
        ids = np.where(is_copy, len(names) - 1, self._node_labels.ids)
        cleared = copy.copy(self)
        cleared._node_labels = replace(self._node_labels, vocabulary=names, ids=ids)
        return cleared

    def content(self) -> list[Any]:
        """All that tells these examples from others, for hashing. Further columns do not."""
        nodes = None if self._node_labels is None else vars(self._node_labels)
        return [self._fields(), vars(self.corpus), nodes]


def text_hash(text: str) -> str:
    """A hash that overlooks letter case and spacing."""
    return short_hash(" ".join(text.casefold().split()))


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _blank_labels(trees: Corpus) -> Corpus:
    """An empty label for each node. A binary tree with n leaves has 2n - 1 nodes."""
    offsets = offsets_of(2 * trees.lengths - 1)
    return Corpus(vocabulary=("",), ids=np.zeros(offsets[-1], np.int32), offsets=offsets)


def as_name(value: object) -> str:
    """A label, id or group as text. None and NaN are missing values, not names."""
    missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")
    return "" if missing else str(value)


def _cells(values: Iterable[object]) -> NDArray[np.object_]:
    return np.array([as_name(value).strip() for value in values], dtype=object)


def _strings(values: Iterable[str]) -> tuple[str, ...]:
    """Check that the values are strings, and replace what UTF-8 cannot encode."""
    if isinstance(values, str):
        raise InputError(f"expected a list of strings, not the one string {values[:40]!r}")
    strings = tuple(values)
    with suppress(TypeError, UnicodeError):
        "".join(strings).encode()  # checks them all at once, and usually passes
        return strings
    for number, value in enumerate(strings, start=1):
        if not isinstance(value, str):
            raise InputError(f"item {number} should be a string, not {value!r}")
    # A tweet that was cut short may end in half of an emoji, which no file can hold.
    return tuple(s if s.isascii() else s.encode(errors="replace").decode() for s in strings)


def _parse_all(trees: Iterable[Any]) -> list[Parse]:
    parses = []
    for number, tree in enumerate(trees, start=1):
        with located(f"tree {number}"):
            parses.append(parse_tree(tree))
    return parses


def _parsed_corpus(parses: list[Parse]) -> Corpus:
    children = [pair for parse in parses for pair in parse.children]
    return replace(
        Corpus.from_tokens(parse.tokens for parse in parses),
        children=np.array(children, dtype=np.int32).reshape(-1, 2),
        heights=np.array([height for parse in parses for height in parse.heights], dtype=np.int32),
    )
