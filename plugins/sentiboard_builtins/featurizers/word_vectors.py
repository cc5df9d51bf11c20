"""What all word-vector featurizers share: finding a token's word, and the three views."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from sentiboard import Corpus, Sequences, Trees
from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.saving import Saveable, State

UNKNOWN = "$UNK"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_POOLING_CHUNK = 256  # examples, so that memory does not grow with the corpus
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(eq=False, repr=False, kw_only=True)
class WordVectors(Saveable, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    r"""A subclass implements `look_up` and `whole_table`.

    Parameters:
        pool: How a text's word vectors become one vector, for a model such as `logreg`. Words
            without a vector are skipped, and a text with no vector at all gets zeros.
        lowercase: Whether a token without a vector of its own is looked up in lower case.
        unescape: Whether to undo a treebank's escapes, so that `-LRB-` is read as `(`, and `1\/2`
            as `1/2`.
        max_words: A network keeps only this many training words, and reads the rest as `$UNK`. With
            `none` it keeps all, and a word first met in a scored text gets its pretrained vector.
        missing: The vector that a network starts with for a word that has none. `random` is uniform
            in ±0.5, and depends only on the word's spelling.
    """

    pool: Literal["sum", "mean", "max", "product"] = "mean"
    lowercase: bool = True
    unescape: bool = True
    max_words: Count | None = None
    missing: Literal["zeros", "random"] = "zeros"
    view: Literal["matrix", "sequences", "trees"] = "matrix"

    reads: ClassVar[str] = "corpus"
    offers: ClassVar[tuple[str, ...]] = ("matrix", "sequences", "trees")
    saved_as: ClassVar[str] = "vectors"

    def look_up(self, words: list[str]) -> tuple[list[str], Floats]:
        """Those of `words` that have a vector, and their vectors."""
        raise NotImplementedError

    def whole_table(self) -> tuple[list[str], Floats]:
        """Every word that has a vector, and their vectors."""
        raise NotImplementedError

    def state(self, folder: Path) -> State:
        """Wherever the vectors came from, they are saved as one table."""
        shared = {field.name: getattr(self, field.name) for field in fields(WordVectors)}
        vocabulary, vectors = self.whole_table()
        return shared | {
            "words_": sorted(self.words_),
            "vocabulary": vocabulary,
            "vectors": vectors,
        }

    @classmethod
    def restored(cls, state: State) -> Any:
        parameters = {name: value for name, value in state.items() if name != "words_"}
        featurizer = SavedVectors(**parameters)
        featurizer.words_ = set(state["words_"])
        return featurizer

    def fit(self, X: Corpus, y: object = None) -> Self:
        words, rows, _ = self._resolve(X.vocabulary)
        counts = self._count(X, words)
        self.words_ = self._most_frequent(counts)
        covered = sum(counts.get(word, 0) for word in rows)
        self.coverage_ = covered / max(1, sum(counts.values()))
        return self

    def transform(self, X: Corpus) -> Floats | Sequences:
        words, rows, vectors = self._resolve(X.vocabulary)
        if self.view != "matrix":
            # A word first met now may keep its own vector: that depends on the word alone.
            also_known = rows if self.max_words is None else {}
            words = [w if w in self.words_ or w in also_known else UNKNOWN for w in words]
        merged = Corpus.from_tokens([words])  # tokens that stand for one word get one id
        vocabulary = merged.vocabulary
        ids = merged.ids[X.ids]
        sources = np.array([rows.get(word, -1) for word in vocabulary], dtype=np.intp)
        found = sources >= 0
        table = np.zeros((len(vocabulary), vectors.shape[1]), dtype=np.float32)
        table[found] = vectors[sources[found]]
        if self.missing == "random":
            for row in np.flatnonzero(~found).tolist():
                own_generator = np.random.default_rng(zlib.crc32(vocabulary[row].encode()))
                table[row] = own_generator.uniform(-0.5, 0.5, vectors.shape[1])

        if self.view == "trees":
            if X.children is None:
                raise ValueError("the trees view needs examples with parse trees")
            parsed: dict[str, Any] = {**vars(X), "vocabulary": vocabulary, "ids": ids}
            return Trees(**parsed, vectors=table)
        sequences = Sequences(vocabulary=vocabulary, ids=ids, offsets=X.offsets, vectors=table)
        return sequences if self.view == "sequences" else _pooled(sequences, found, self.pool)

    def _resolve(self, tokens: Sequence[str]) -> tuple[list[str], dict[str, int], Floats]:
        """The word that stands for each token, and the row of each word that has a vector."""
        faithful, fallbacks = self._spellings(tokens)
        found, vectors = self.look_up(list(dict.fromkeys(faithful + fallbacks)))
        rows = {word: row for row, word in enumerate(found)}
        pairs = zip(faithful, fallbacks, strict=True)
        words = [word if word in rows else fallback for word, fallback in pairs]
        return words, rows, vectors

    def _spellings(self, tokens: Sequence[str]) -> tuple[list[str], list[str]]:
        """How each token may be written among the vectors: as it is, and failing that."""
        if self.unescape:
            tokens = [_BRACKETS.get(t, t).replace("\\/", "/").replace("\\*", "*") for t in tokens]
        fallbacks = map(str.lower, tokens) if self.lowercase else tokens
        return list(tokens), list(fallbacks)

    def _most_frequent(self, counts: dict[str, int]) -> set[str]:
        if self.max_words is None:
            return set(counts)
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        return set(ranked[: self.max_words])

    @staticmethod
    def _count(X: Corpus, words: list[str]) -> dict[str, int]:
        """The count of each word that occurs, in alphabetical order. `words` spells each token."""
        merged = Corpus.from_tokens([words])
        counts = np.bincount(merged.ids[X.ids]).tolist()
        return {word: n for word, n in zip(merged.vocabulary, counts, strict=False) if n}


@dataclass(eq=False, repr=False)
class SavedVectors(WordVectors):
    """The word vectors of a saved model. Of a repeated word the first wins."""

    vocabulary: list[str]
    vectors: Floats

    def look_up(self, words: list[str]) -> tuple[list[str], Floats]:
        found = [word for word in words if word in self._rows]
        return found, self.vectors[[self._rows[word] for word in found]]

    def whole_table(self) -> tuple[list[str], Floats]:
        return self.vocabulary, self.vectors

    @cached_property
    def _rows(self) -> dict[str, int]:
        last_first = reversed(list(enumerate(self.vocabulary)))
        return {word: row for row, word in last_first}


def select(vocabulary: list[str], table: Floats, words: list[str]) -> tuple[list[str], Floats]:
    """`look_up` for a table in memory."""
    rows = {word: row for row, word in enumerate(vocabulary)}
    found = [word for word in words if word in rows]
    return found, table[[rows[word] for word in found]]


def _pooled(X: Sequences, found: np.ndarray, pool: str) -> Floats:
    """One row for each example, from its words that were `found`. Zeros if none was."""
    kept = found[X.ids]
    ids = X.ids[kept]
    kept_before = np.concatenate([[0], np.cumsum(kept)])
    offsets = kept_before[X.offsets]
    lengths = np.diff(offsets)
    table = X.vectors.astype(np.float64)
    if pool in ("sum", "mean"):
        counts = sparse.csr_array((np.ones(len(ids)), ids, offsets), shape=(len(X), len(table)))
        sums: Floats = counts @ table
        return sums if pool == "sum" else sums / np.maximum(lengths, 1)[:, None]
    pooled = np.zeros((len(X), table.shape[1]))
    reduce = np.maximum.reduceat if pool == "max" else np.multiply.reduceat
    filled = np.flatnonzero(lengths)
    for start in range(0, len(filled), _POOLING_CHUNK):
        rows = filled[start : start + _POOLING_CHUNK]
        first = offsets[rows[0]]
        end = offsets[rows[-1] + 1]
        with np.errstate(over="ignore", invalid="ignore"):  # a long product can leave any range
            pooled[rows] = reduce(table[ids[first:end]], offsets[rows] - first)
    return np.nan_to_num(pooled).clip(-_LARGEST, _LARGEST)
