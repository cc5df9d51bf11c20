"""Bags of words and word sequences."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from sentiboard_builtins.annotations import Count


@dataclass(eq=False, repr=False)
class Ngrams(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Counts or TF-IDF weights of the sequences of up to `n` tokens.

    TF-IDF takes the logarithm of counts and scales each example to unit length. An n-gram is kept
    if it occurs in at least `min_count` training examples.
    """

    n: Count = 1
    weighting: Literal["tfidf", "counts"] = "tfidf"
    lowercase: bool = True
    min_count: Count = 1

    reads: ClassVar[str] = "tokens"

    def fit(self, X: list[list[str]], y: object = None) -> Self:
        options = {
            "ngram_range": (1, self.n),
            "min_df": self.min_count,
            "preprocessor": _lowered if self.lowercase else list,
            "tokenizer": list,
            "token_pattern": None,
        }
        if self.weighting == "tfidf":
            self.vectorizer_ = TfidfVectorizer(sublinear_tf=True, **options).fit(X)
        else:
            self.vectorizer_ = CountVectorizer(dtype=float, **options).fit(X)
        return self

    def transform(self, X: list[list[str]]) -> Any:
        return self.vectorizer_.transform(X)


def _lowered(tokens: list[str]) -> list[str]:
    return [token.lower() for token in tokens]
