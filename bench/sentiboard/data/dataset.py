"""Labelled examples, and the datasets made of them."""

import copy
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sentiboard.data.corpus import Corpus, Ints, offsets_of
from sentiboard.data.sameness import fingerprints
from sentiboard.data.text import read_lines
from sentiboard.data.trees import Parse, balanced, parse_tree
from sentiboard.errors import InputError, located, unknown

READS = ("text", "tokens", "nltk", "corpus", "examples")


class Examples:
    """Texts, token lists or trees, with a label each.

    Trees are `nltk.Tree`s or bracketed strings, and their roots give the default labels. Examples
    that share a `group` (an author, a product) are never split apart.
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
    ) -> None:
        self._node_labels: Corpus | None = None
        given_texts = None if texts is None else _strings(texts)
        if trees is not None:
            parses = _parse_all(trees)
            self.corpus = _parsed_corpus(parses)
            self._node_labels = Corpus.from_tokens(parse.labels for parse in parses)
            labels = [parse.labels[-1] for parse in parses] if labels is None else labels
        elif tokens is not None:
            self.corpus = Corpus.from_tokens(_strings(document) for document in tokens)
        elif given_texts is not None:
            self.corpus = Corpus.from_texts(given_texts)
        else:
            raise InputError("Examples needs texts, tokens or trees")
        self.texts = given_texts or tuple(map(" ".join, self.corpus.tokens()))
        self.labels = ("",) * len(self) if labels is None else tuple(map(_name, labels))
        self.ids = None if ids is None else tuple(map(_name, ids))
        self.groups = None if groups is None else tuple(map(_name, groups))
        for name, column in self._columns().items():
            if len(column) != len(self):
                raise InputError(f"{len(self):,} examples were given {len(column):,} {name}")

    def _columns(self) -> dict[str, tuple[str, ...]]:
        names = ("texts", "labels", "ids", "groups")
        return {name: column for name in names if (column := getattr(self, name)) is not None}

    def __len__(self) -> int:
        return len(self.corpus)

    def __repr__(self) -> str:
        return f"<Examples: {len(self):,} {'trees' if self.parsed else 'texts'}>"

    def __getitem__(self, key: Any) -> Self:
        """The examples picked by indices, a slice or a mask, with no trace of the others."""
        rows = np.atleast_1d(np.arange(len(self))[key]).tolist()
        picked = copy.copy(self)
        picked.corpus = self.corpus[key].compacted()
        if self._node_labels is not None:
            picked._node_labels = self._node_labels[key].compacted()
        for name in [*self._columns(), *vars(self).keys() & {"hashes"}]:
            setattr(picked, name, tuple(map(getattr(self, name).__getitem__, rows)))
        if "fingerprints" in vars(self):
            picked.fingerprints = self.fingerprints[rows]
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
                blank = copy.copy(self)
                blank.labels = ("",) * len(self)
                blank._node_labels = _blank_labels(self.corpus) if self.parsed else None
                return blank
        raise unknown("form", reads, READS)

    def with_balanced_trees(self) -> Self:
        """Halving stands in for a parse. An empty text gets one blank leaf."""
        grown = copy.copy(self)
        corpus = Corpus.from_tokens(tokens or [""] for tokens in self.corpus.tokens())
        lengths, kinds = np.unique(corpus.lengths, return_inverse=True)
        shapes = _parsed_corpus([*map(balanced, lengths.tolist())])[kinds]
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
        """Each distinct labelled phrase as an example. A sentence's own label wins."""
        labels, roots = np.concatenate(self.node_labels(classes)), self.corpus.node_offsets[1:] - 1
        labels[roots] = self.class_indices(classes)
        candidates = np.concatenate([roots, np.flatnonzero(labels >= 0)])
        starts, lengths = (spans[candidates].tolist() for spans in self.corpus.node_spans())
        distinct: dict[bytes, int] = {}
        for node, start, length in zip(candidates.tolist(), starts, lengths, strict=True):
            distinct.setdefault(self.corpus.ids[start : start + length].tobytes(), node)
        nodes, found = np.array([*distinct.values()]), object.__new__(type(self))
        found.corpus, found.ids, found.groups = self.corpus.subtrees(nodes), None, None
        found.texts = tuple(map(" ".join, found.corpus.tokens()))
        found.labels = tuple(classes[label] for label in labels[nodes].tolist())
        found._node_labels = _blank_labels(found.corpus)
        return found

    def without_labels_on(self, scored: "Examples") -> Self:
        """The same trees, with no label on any phrase that is a near-copy of a scored text."""
        assert self._node_labels is not None
        tokens = np.array(self.corpus.vocabulary, dtype=object)[self.corpus.ids].tolist()
        starts, lengths = (spans.tolist() for spans in self.corpus.node_spans())
        phrases = [" ".join(tokens[at : at + n]) for at, n in zip(starts, lengths, strict=True)]
        is_copy = np.isin(fingerprints(phrases), scored.fingerprints)
        names = (*self._node_labels.vocabulary, "")
        ids = np.where(is_copy, len(names) - 1, self._node_labels.ids)
        cleared = copy.copy(self)
        cleared._node_labels = replace(self._node_labels, vocabulary=names, ids=ids)
        return cleared

    def content(self) -> list[Any]:
        """Everything that tells these examples from others, for hashing."""
        nodes = None if self._node_labels is None else vars(self._node_labels)
        return [self._columns(), vars(self.corpus), nodes]


class Dataset:
    """Training examples, with dev and test examples where the dataset has official ones.

    `classes` fixes the order of the class names, which are otherwise sorted. `note` is a few words
    that must accompany any score, such as "synthetic". `remarks` tell the user how it was read.
    `renamed` gives the class that each label of the source became, or "" if its rows were dropped,
    so that answers made elsewhere may use those labels too. If the classes are `ordered`, they
    run from least to most.
    """

    def __init__(
        self,
        train: Examples,
        dev: Examples | None = None,
        test: Examples | None = None,
        *,
        classes: Iterable[object] | None = None,
        note: str = "",
        remarks: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
        ordered: bool = False,
    ) -> None:
        self.ordered = ordered
        self.renamed = dict(renamed or {})
        self.remarks = tuple(remarks)
        self.train, self.dev, self.test, self.note = train, dev, test, str(note)
        if classes is None:
            classes = sorted({label for split in self.splits.values() for label in split.labels})
        self.classes = tuple(map(_name, classes))
        for name, examples in self.splits.items():
            if not examples:
                raise InputError(f"the {name} split has no examples")
            if strange := set(examples.labels) - set(filter(None, self.classes)):
                row, label = next((n, x) for n, x in enumerate(examples.labels, 1) if x in strange)
                with located(f"{name} example {row}"):
                    raise (
                        unknown("label", label, self.classes)
                        if label
                        else InputError("it has no label")
                    )
        if len(set(train.labels)) < 2:
            raise InputError(f"every training example has the label {train.labels[0]!r}")

    @property
    def splits(self) -> dict[str, Examples]:
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: examples for name, examples in splits.items() if examples is not None}

    @property
    def held_out(self) -> dict[str, Examples]:
        """The splits that may be scored."""
        return {name: examples for name, examples in self.splits.items() if name != "train"}

    def with_splits(self, *splits: Examples | None) -> "Dataset":
        train, dev, test = splits
        assert train is not None
        return Dataset(
            train,
            dev,
            test,
            classes=self.classes,
            note=self.note,
            remarks=self.remarks,
            renamed=self.renamed,
            ordered=self.ordered,
        )

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(examples):,} {name}" for name, examples in self.splits.items())
        note = f" ({self.note})" if self.note else ""
        return f"<Dataset{note}: {sizes}; classes {', '.join(self.classes)}>"


def read_trees(path: Path, labels: Mapping[str, str | None] | None = None) -> Examples:
    """Read a treebank with one bracketed tree a line.

    `labels` maps every label in the file to a class. `None` leaves a node without a label, and
    leaves out a tree whose root has it. A tree's id gives its place among all those of the file.
    """
    parses, ids = [], []
    for place, (number, line) in enumerate(read_lines(path), start=1):
        with located(f"{path}, line {number}"):
            parse = parse_tree(line)
            if labels is not None:
                # Only nodes below the root may go without a label.
                if strange := {*filter(None, parse.labels), parse.labels[-1]} - labels.keys():
                    raise unknown("label", min(strange), labels)
                if labels[parse.labels[-1]] is None:
                    continue
                parse.labels = [labels.get(label) or "" for label in parse.labels]
        parses.append(parse)
        ids.append(f"{path.stem}-{place}")
    if not parses:
        raise InputError(f"{path} has no labelled trees")
    return Examples(trees=parses, ids=ids)


def text_hash(text: str) -> str:
    return short_hash(" ".join(text.casefold().split()))


def short_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _blank_labels(trees: Corpus) -> Corpus:
    offsets = offsets_of(2 * trees.lengths - 1)
    return Corpus(vocabulary=("",), ids=np.zeros(offsets[-1], np.int32), offsets=offsets)


def _name(value: object) -> str:
    """A label, id or group as text. None and NaN are missing values, not names."""
    missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")
    return "" if missing else str(value)


def _strings(values: Iterable[str]) -> tuple[str, ...]:
    if isinstance(values, str):
        raise InputError(f"expected a list of strings, not the one string {values[:40]!r}")
    strings = tuple(values)
    with suppress(TypeError, UnicodeError):
        "".join(strings).encode()  # one call clears the usual case
        return strings
    for number, value in enumerate(strings, start=1):
        if not isinstance(value, str):
            raise InputError(f"item {number} should be a string, not {value!r}")
    # Half of an emoji, as tweets cut short leave, could not be written to a file.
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
