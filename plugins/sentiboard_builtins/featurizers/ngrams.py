"""Bags of words and word sequences."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, cast
from unicodedata import normalize

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from sentiboard import Corpus, InputError
from sentiboard_builtins.annotations import Count, Ints
from sentiboard_builtins.saving import Saveable


@dataclass(eq=False, repr=False)
class Ngrams(Saveable, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Counts or TF-IDF weights of the sequences of up to `n` words or characters.

    Parameters:
        n: The length of the longest sequence.
        weighting: `tfidf` takes the logarithm of the counts, weights rare n-grams up, and scales
            each example to unit length. `counts` leaves the counts as they are.
        lowercase: Whether to lower-case the texts first.
        min_count: An n-gram is kept only if it occurs in this many training examples.
        unit: Whether the sequences are of words or of characters.
    """

    n: Count = 1
    weighting: Literal["tfidf", "counts"] = "tfidf"
    lowercase: bool = True
    min_count: Count = 1
    unit: Literal["word", "character"] = "word"

    saved_as: ClassVar[str] = "ngrams"
    learnt: ClassVar[tuple[str, ...]] = ("words_", "codes_", "kept_", "idf_")

    @property
    def reads(self) -> str:
        return "corpus" if self.unit == "word" else "text"

    def fit(self, X: Any, y: object = None) -> Self:
        X = self._units(X)
        self.words_ = {word: number for number, word in enumerate(sorted(set(X.vocabulary)))}
        self.codes_: list[Ints] = []  # of the known pairs, then of the known triples, and so on
        counts = self._counts(X)
        examples = np.bincount(counts.indices, minlength=counts.shape[1])
        self.kept_ = np.flatnonzero(examples >= self.min_count)
        if not len(self.kept_):
            raise InputError(f"no n-gram occurs in {self.min_count} or more training examples")
        self.idf_ = 1 + np.log((1 + len(X)) / (1 + examples[self.kept_]))
        return self

    def transform(self, X: Any) -> Any:
        counts = self._counts(self._units(X))[:, self.kept_]
        if self.weighting == "counts":
            return counts
        # As scikit-learn's TfidfTransformer, whose import would double a saved model's start-up.
        weights = (1 + np.log(counts.data)) * self.idf_[counts.indices]
        owners = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        lengths = np.sqrt(np.bincount(owners, weights**2))
        counts.data = weights / lengths[owners]
        return counts

    def _units(self, X: Any) -> Corpus:
        case = str.lower if self.lowercase else str
        if self.unit == "character":
            return Corpus.from_tokens(" ".join(normalize("NFC", case(text)).split()) for text in X)
        # A word may then stand twice in the vocabulary, which is far cheaper than new ids.
        return replace(cast(Corpus, X), vocabulary=tuple(map(case, X.vocabulary)))

    def _counts(self, X: Corpus) -> Any:
        """A column for each known word, then for each known pair, and so on.

        The known n-grams of each length are numbered. An n-gram's code is the number of its first
        n - 1 words, times the count of words, plus the number of its last word. Its own number is
        then its place among the sorted codes, which the first call, from `fit`, records.
        """
        numbers = np.array([self.words_.get(word, -1) for word in X.vocabulary], np.int64)
        words = numbers[X.ids]  # (tokens,), with -1 for an unknown word
        owners = np.repeat(np.arange(len(X), dtype=np.int32), X.lengths)  # each token's example
        # Whether a known word follows each token in the same example.
        is_followed = np.append((words[1:] >= 0) & (owners[1:] == owners[:-1]), False)

        ends = np.flatnonzero(words >= 0)  # the token at which each known n-gram ends
        grams = words[ends]  # and its number
        blocks = [_tally(owners[ends], grams, (len(X), len(self.words_)))]
        for level in range(self.n - 1):
            grows = is_followed[ends]
            ends = ends[grows] + 1
            codes = grams[grows] * len(self.words_) + words[ends]
            distinct, which = np.unique(codes, return_inverse=True)
            if level == len(self.codes_):
                self.codes_.append(distinct)
            known = self.codes_[level]
            places = np.searchsorted(known, distinct)
            is_known = np.append(known, -1)[places] == distinct  # a place may lie past the end
            kept = is_known[which]
            ends = ends[kept]
            grams = places[which[kept]]
            blocks.append(_tally(owners[ends], grams, (len(X), len(known))))
        return sparse.hstack(blocks, format="csr")


def _tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape=shape)
