"""Word vectors that start from nothing."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from sentiboard import Corpus
from sentiboard_builtins.annotations import Count, Floats, Positive
from sentiboard_builtins.featurizers.word_vectors import WordVectors, select


@dataclass(eq=False, repr=False)
class Learned(WordVectors):
    """Random vectors for the training words, for a model to train.

    Parameters:
        dim: The size of each vector.
        distribution: `normal` draws from N(0, scale²), and `uniform` from ±scale. Each seed draws
            afresh.
        scale: The spread of that distribution.
    """

    dim: Count = 50
    distribution: Literal["normal", "uniform"] = "normal"
    scale: Positive = 0.1
    random_state: int | None = None

    def fit(self, X: Corpus, y: object = None) -> Self:
        _, words = self._spellings(X.vocabulary)
        counts = self._count(X, words)
        self.words_ = self._most_frequent(counts)
        self.vocabulary_ = [word for word in counts if word in self.words_]
        # A stream of its own, since the model starts from the same seed.
        rng = np.random.default_rng(self.random_state).spawn(1)[0]
        shape = (len(self.vocabulary_), self.dim)
        if self.distribution == "normal":
            draws = rng.normal(size=shape)
        else:
            draws = rng.uniform(-1, 1, shape)
        self.vectors_ = (self.scale * draws).astype(np.float32)
        return self

    def look_up(self, words: list[str]) -> tuple[list[str], Floats]:
        return select(self.vocabulary_, self.vectors_, words)

    def whole_table(self) -> tuple[list[str], Floats]:
        return self.vocabulary_, self.vectors_
