"""Word vectors from co-occurrence: counts, then PMI, then LSA."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from sentiboard import Corpus, InputError
from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.featurizers.word_vectors import WordVectors, select

Table = tuple[list[str], Floats]
Settings = tuple[int, int, bool, bool, int]  # words, window, scaled, positive, dim


@dataclass(eq=False, repr=False, kw_only=True)
class CountVectors(WordVectors):
    """A subclass sets `vocabulary_` and `vectors_` in `fit`."""

    dim: Count = 50
    window: Annotated[int, Meta(ge=1, le=1000)] = 20
    weighting: Literal["flat", "scaled"] = "flat"
    positive: bool = False
    words: Annotated[int, Meta(ge=2, le=20_000)] = 5000

    @property
    def settings(self) -> Settings:
        return self.words, self.window, self.weighting == "scaled", self.positive, self.dim

    def look_up(self, words: list[str]) -> Table:
        return select(self.vocabulary_, self.vectors_, words)


def count_vectors(corpus: Corpus, settings: Settings) -> Table:
    """A corpus with fewer words than `dim` gives that many dimensions."""
    words, window, scaled, positive, dim = settings
    if not len(corpus.ids):
        raise InputError("the corpus has no words")
    vocabulary, counts = cooccurrences(corpus, words, window, scaled)
    return vocabulary, reduced(counts, positive, min(dim, len(vocabulary)))


def cooccurrences(corpus: Corpus, size: int, window: int, scaled: bool) -> tuple[list[str], Floats]:
    """How often the `size` commonest words stand within `window` tokens of each other.

    Rarer words still take up their places. With `scaled`, a pair counts 1 / distance.
    """
    frequencies = np.bincount(corpus.ids, minlength=len(corpus.vocabulary))
    commonest = np.argsort(-frequencies, kind="stable")[:size]
    other = len(commonest)  # one more row takes rarer words, and the gaps between documents
    ranks = np.full(len(corpus.vocabulary), other)
    ranks[commonest] = np.arange(other)
    window = min(window, int(corpus.lengths.max()))
    text = np.insert(ranks[corpus.ids], np.repeat(corpus.offsets[1:], window), other)
    rows = text * (other + 1)

    counts = np.zeros((other + 1) ** 2)
    for distance in range(1, window + 1):
        np.add.at(counts, rows[:-distance] + text[distance:], 1 / distance if scaled else 1.0)
    rightwards = counts.reshape(other + 1, -1)[:other, :other]
    return [corpus.vocabulary[word] for word in commonest], rightwards + rightwards.T


def reduced(counts: Floats, positive: bool, dim: int) -> Floats:
    if dim > min(counts.shape):
        raise InputError(f"dim={dim} is more than the {min(counts.shape)} words counted")
    return lsa(pmi(counts, positive), dim)


def pmi(counts: Floats, positive: bool) -> Floats:
    """ln(observed / expected), and 0 for pairs that were never seen."""
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    ratios = counts.astype(np.float32)
    ratios *= (rows.sum() / np.where(rows, rows, 1)).astype(np.float32)[:, None]
    ratios /= np.where(columns, columns, 1).astype(np.float32)
    ratios += ratios == 0
    scores: Floats = np.log(ratios, out=ratios)
    return scores.clip(min=0, out=scores) if positive else scores


def lsa(matrix: Floats, dim: int) -> Floats:
    """U·S of the uncentred SVD, cut to `dim` columns."""
    with threadpool_limits(1):  # the result is cached, so it may not depend on who asks first
        left, singular_values, _ = randomized_svd(
            np.asarray(matrix, np.float32), dim, n_oversamples=60, n_iter=16, random_state=0
        )
    vectors: Floats = left * singular_values
    return vectors
