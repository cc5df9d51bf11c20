"""Mittens (Dingwall and Potts 2018): GloVe, adapted to the counts of the IMDB reviews."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from threadpoolctl import threadpool_limits

from sentiboard import Download, cached
from sentiboard_builtins.annotations import Count, Floats, NonNegative
from sentiboard_builtins.featurizers.glove import Glove
from sentiboard_builtins.featurizers.imdb import FOLDERS, imdb_corpus
from sentiboard_builtins.featurizers.word_vectors import WordVectors, select
from sentiboard_builtins.vectors.cooccurrence import Table, cooccurrences
from sentiboard_builtins.vectors.vector_files import read_vectors

_RATE = 0.05
_X_MAX = 100  # GloVe weighs a count x by f(x) = min(x / _X_MAX, 1) ** _ALPHA
_ALPHA = 0.75
_ROWS_AT_ONCE = 128  # so that their errors stay in the processor's cache


@dataclass(eq=False, repr=False)
class Mittens(WordVectors):
    """GloVe 6B vectors, trained further on co-occurrence in the IMDB training reviews.

    Parameters:
        dim: The size of each vector.
        mu: How strongly each vector is held to the GloVe vector that it started as.
        iterations: How many steps of Adagrad to take on the whole objective.
        window: Two words count as a pair if they are at most this far apart. A pair counts as 1 /
            distance.
        words: How many of the commonest words to adapt. Other words keep their GloVe vectors.
    """

    dim: Literal[50, 100, 200, 300] = 50
    mu: NonNegative = 0.1
    iterations: Count = 200
    window: Annotated[int, Meta(ge=1, le=1000)] = 10
    words: Annotated[int, Meta(ge=2, le=20_000)] = 5000

    def depends_on(self) -> list[Download]:
        return [Glove(self.dim).depends_on(), *FOLDERS]

    def look_up(self, words: list[str]) -> Table:
        adapted, vectors = select(*self._adapted_table(), words)
        others, originals = Glove(self.dim).look_up(sorted(set(words) - set(adapted)))
        return adapted + others, np.vstack([vectors, originals])

    def whole_table(self) -> Table:
        adapted, vectors = self._adapted_table()
        others, originals = Glove(self.dim).whole_table()
        return [*adapted, *others], np.vstack([vectors, originals])

    def _adapted_table(self) -> Table:
        glove, *folders = (download.fetch() for download in self.depends_on())
        settings = self.dim, self.words, self.window, self.mu, self.iterations
        return cached(_adapted, glove, folders, *settings)

    @property
    def file_bytes(self) -> int:
        return Glove(self.dim).file_bytes


def _adapted(
    glove: Path, folders: list[Path], dim: int, words: int, window: int, mu: float, iterations: int
) -> Table:
    vocabulary, counts = cooccurrences(cached(imdb_corpus, folders), words, window, scaled=True)
    found, vectors = read_vectors(glove, vocabulary, dim)
    row_of = {word: row for row, word in enumerate(vocabulary)}
    rows = [row_of[word] for word in found]
    # A word that GloVe lacks starts at random, and nothing pulls it back there.
    start = np.random.default_rng(0).normal(0, 0.1, (len(vocabulary), dim))
    pull = np.zeros(len(vocabulary))
    start[rows] = vectors
    pull[rows] = mu
    with threadpool_limits(1):  # the result is cached, so it may not depend on who asks first
        return vocabulary, mittens(counts, start, pull, iterations)


def mittens(counts: Floats, start: Floats, pull: Floats, iterations: int) -> Floats:
    """w + c, after Adagrad on the objective

        sum f(X_ij) (w_i · c_j + b_i + d_j - ln X_ij)² + sum pull_i |w_i + c_i - start_i|²

    The counts are symmetric and both halves begin at start / 2, so c stays equal to w, and d to b.
    Only one half is worked out.
    """
    counts = counts.astype(np.float32)
    weights = np.minimum(counts / _X_MAX, 1) ** _ALPHA
    logs = np.log(np.where(counts == 0, 1, counts))  # a pair that was never seen has no weight
    ones = np.ones((len(counts), 1), np.float32)
    learnt = np.hstack([start / 2, np.zeros_like(ones)], dtype=np.float32)  # [w, b]
    squares = np.full_like(learnt, 0.1)  # Adagrad's running sum of squared gradients
    gradient = np.empty_like(learnt)
    for _ in range(iterations):
        w = learnt[:, :-1]
        b = learnt[:, -1:]
        left = np.hstack([w, b, ones])  # so that (left @ right)[i, j] = w_i · w_j + b_i + b_j
        right = np.vstack([w.T, ones.T, b.T])
        slopes = np.hstack([w, ones])  # of that sum, with respect to w_i and b_i
        for first in range(0, len(counts), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            errors = left[rows] @ right
            errors -= logs[rows]
            errors *= weights[rows]
            gradient[rows] = 2 * (errors @ slopes)
        gradient[:, :-1] += 2 * pull[:, None] * (2 * w - start)
        squares += gradient**2
        learnt -= _RATE * gradient / squares**0.5
    return 2 * learnt[:, :-1]
