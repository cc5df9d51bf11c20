"""Featurizers side by side."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from sentiboard import Examples, Featurizer, InputError, Sequences
from sentiboard_builtins.saving import Saveable


@dataclass(eq=False, repr=False)
class Concat(Saveable):
    """Two featurizers' features side by side, as in concat(glove, ngrams(n=2)). They can nest.

    It offers the views that both do. For a network, each word's two vectors are joined.

    Parameters:
        a: The first featurizer.
        b: The second featurizer.
    """

    a: Featurizer
    b: Featurizer
    view: str = "matrix"

    reads: ClassVar[str] = "examples"
    saved_as: ClassVar[str] = "concat"

    @property
    def offers(self) -> list[str]:
        theirs = _views(self.b)
        shared = [view for view in _views(self.a) if view in theirs and view != "text"]
        if not shared:
            raise InputError("its two featurizers have no view in common that can be joined")
        return shared

    @property
    def coverage_(self) -> float | None:
        """The lesser, if both have word vectors."""
        shares = [getattr(part, "coverage_", None) for part in (self.a, self.b)]
        return min((share for share in shares if share is not None), default=None)

    def seen_datasets(self) -> list[str]:
        parts = [part for part in (self.a, self.b) if hasattr(part, "seen_datasets")]
        return [name for part in parts for name in part.seen_datasets()]

    def fit(self, X: Examples, y: Any) -> Self:
        for part in (self.a, self.b):
            part.fit(_read(X, part), y)
        return self

    def transform(self, X: Examples) -> Any:
        left = self.a.transform(_read(X, self.a))
        right = self.b.transform(_read(X, self.b))
        if self.view != "matrix":
            return _joined(left, right)
        if sparse.issparse(left) or sparse.issparse(right):
            return sparse.hstack([sparse.csr_matrix(left), sparse.csr_matrix(right)], format="csr")
        return np.hstack([left, right])


def _views(featurizer: Featurizer) -> list[str]:
    offers = getattr(featurizer, "offers", "matrix")
    return [offers] if isinstance(offers, str) else list(offers)


def _read(X: Examples, featurizer: Featurizer) -> Any:
    return X.read_as(getattr(featurizer, "reads", "text"))


def _joined(left: Sequences, right: Sequences) -> Sequences:
    """A word for each pair of words that a token became."""
    if not np.array_equal(left.offsets, right.offsets):
        raise InputError("concat's two featurizers split the texts into different tokens")
    size = max(1, len(right.vocabulary))
    codes = left.ids.astype(np.int64) * size + right.ids  # one number for each token's pair
    pairs, ids = np.unique(codes, return_inverse=True)
    ours, theirs = np.divmod(pairs, size)
    words = [
        f"{left.vocabulary[a]}\t{right.vocabulary[b]}" for a, b in zip(ours, theirs, strict=True)
    ]
    vectors = np.hstack([left.vectors[ours], right.vectors[theirs]])
    return replace(left, vocabulary=tuple(words), ids=ids, vectors=vectors)
