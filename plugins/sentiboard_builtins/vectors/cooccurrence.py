"""Word vectors from co-occurrence: counts, then PMI, then LSA."""

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from sentiboard import Corpus, InputError
from sentiboard_builtins.annotations import Floats

Table = tuple[list[str], Floats]  # words, and a vector for each
Settings = tuple[int, int, bool, bool, int]  # words, window, scaled, positive, dim


def count_vectors(corpus: Corpus, settings: Settings) -> Table:
    """A vector for each common word. A corpus with fewer words than `dim` gives fewer columns."""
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
    gaps = np.repeat(corpus.offsets[1:], window)  # a window's worth after each document
    text = np.insert(ranks[corpus.ids], gaps, other)

    width = other + 1
    counts = np.zeros(width * width)  # flat, since np.add.at is far faster in one dimension
    row_starts = text * width
    for distance in range(1, window + 1):
        cells = row_starts[:-distance] + text[distance:]
        np.add.at(counts, cells, 1 / distance if scaled else 1.0)
    rightwards = counts.reshape(width, width)[:other, :other]
    return [corpus.vocabulary[word] for word in commonest], rightwards + rightwards.T


def reduced(counts: Floats, positive: bool, dim: int) -> Floats:
    if dim > min(counts.shape):
        raise InputError(f"dim={dim} is more than the {min(counts.shape)} words counted")
    return lsa(pmi(counts, positive), dim)


def pmi(counts: Floats, positive: bool) -> Floats:
    """ln(observed / expected), and 0 for pairs that were never seen."""
    rows = counts.sum(axis=1)
    columns = counts.sum(axis=0)
    ratios = counts.astype(np.float32)
    ratios *= (rows.sum() / np.where(rows, rows, 1)).astype(np.float32)[:, None]
    ratios /= np.where(columns, columns, 1).astype(np.float32)
    np.copyto(ratios, 1, where=ratios == 0)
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
