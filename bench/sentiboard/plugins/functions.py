"""A plain feature function as a featurizer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
lazy from sklearn.feature_extraction import DictVectorizer

from sentiboard.errors import InputError, unknown

_READS = ("text", "tokens", "nltk")


def features(phi: Callable[[Any], Any], reads: str = "text") -> FeatureFunction:
    """A featurizer from `phi`, which gives a dict of counts, or a vector, for one example.

    `reads` is what `phi` takes: "text", "tokens" or an "nltk" tree. The result can stand in a
    system from Python, or be returned from the `sentiboard_featurizers` hook.
    """
    if reads not in _READS:
        raise unknown("value of reads", reads, _READS)
    return FeatureFunction(phi, reads)


class FeatureFunction:
    def __init__(self, phi: Callable[[Any], Any], reads: str) -> None:
        self.phi = phi
        self.reads = reads
        self.__doc__ = phi.__doc__  # for `sentiboard list`

    def __call__(self) -> FeatureFunction:
        """An unfitted copy. Being callable lets a hook offer this object as a factory."""
        return FeatureFunction(self.phi, self.reads)

    def __repr__(self) -> str:
        return f"features({getattr(self.phi, '__name__', type(self.phi).__name__)})"

    def fit(self, X: Sequence[Any], y: object = None) -> Self:
        gives_dicts = isinstance(self.phi(X[0]), Mapping)
        self.vectorizer_ = DictVectorizer().fit(map(self.phi, X)) if gives_dicts else None
        return self

    def transform(self, X: Sequence[Any]) -> Any:
        if self.vectorizer_:
            matrix = self.vectorizer_.transform(map(self.phi, X))
            # Built anew, it takes the 32-bit indices that liblinear insists on.
            return type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
        try:
            return np.array(list(map(self.phi, X)), dtype=float).reshape(len(X), -1)
        except (ValueError, TypeError) as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # it came from phi
                raise
            raise InputError(f"{self} should give dicts, or vectors of one length") from None
