"""Featurizers side by side."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from sentiboard import Examples, Featurizer, InputError, Sequences


@dataclass(eq=False, repr=False)
class Concat:
    """Two featurizers' features side by side, as in concat(glove, ngrams(n=2)). They can nest.

    It offers the views that both do. For a network, each word's two vectors are joined.
    """

    a: Featurizer
    b: Featurizer
    view: str = "matrix"

    reads: ClassVar[str] = "examples"

    @property
    def offers(self) -> list[str]:
        ours, theirs = (
            np.atleast_1d(getattr(part, "offers", "matrix")) for part in (self.a, self.b)
        )
        if not (shared := [str(view) for view in ours if view in theirs and view != "text"]):
            raise InputError("its two featurizers have no view in common that can be joined")
        return shared

    @property
    def coverage_(self) -> float | None:
        """The lesser, if both have word vectors."""
        shares = [getattr(part, "coverage_", None) for part in (self.a, self.b)]
        return min((share for share in shares if share is not None), default=None)

    def fit(self, X: Examples, y: Any) -> Self:
        for part in (self.a, self.b):
            part.fit(_read(X, part), y)
        return self

    def transform(self, X: Examples) -> Any:
        left, right = (part.transform(_read(X, part)) for part in (self.a, self.b))
        if self.view != "matrix":
            return _joined(left, right)
        if sparse.issparse(left) or sparse.issparse(right):
            return sparse.hstack([*map(sparse.csr_matrix, (left, right))], format="csr")
        return np.hstack([left, right])


def _read(X: Examples, featurizer: Featurizer) -> Any:
    return X.read_as(getattr(featurizer, "reads", "text"))


def _joined(left: Sequences, right: Sequences) -> Sequences:
    """A word for each pair of words that a token became."""
    if not np.array_equal(left.offsets, right.offsets):
        raise InputError("concat's two featurizers split the texts into different tokens")
    size = max(1, len(right.vocabulary))
    pairs, ids = np.unique(left.ids.astype(np.int64) * size + right.ids, return_inverse=True)
    ours, theirs = np.divmod(pairs, size)
    words = (
        f"{left.vocabulary[a]}\t{right.vocabulary[b]}" for a, b in zip(ours, theirs, strict=True)
    )
    vectors = np.hstack([left.vectors[ours], right.vectors[theirs]])
    return replace(left, vocabulary=tuple(words), ids=ids, vectors=vectors)
