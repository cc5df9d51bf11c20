"""Count vectors from the training texts, or from any corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sentiboard import Corpus, cached, read_texts
from sentiboard_builtins.featurizers.count_vectors import CountVectors
from sentiboard_builtins.vectors.cooccurrence import Settings, Table, count_vectors


@dataclass(eq=False, repr=False)
class Lsa(CountVectors):
    """Word vectors by PMI and LSA, from the training texts or from a `corpus` of your own.

    Parameters:
        corpus: Texts to count in place of the training texts: a file with a document on each line,
            a table, or a folder of text files.
    """

    corpus: Path | None = None

    def fit(self, X: Corpus, y: object = None) -> Self:
        if self.corpus:
            built = cached(_of_file, Path(self.corpus), self.lowercase, self.settings)
        else:
            _, words = self._spellings(X.vocabulary)
            spelt = dict(zip(X.vocabulary, words, strict=True))
            built = count_vectors(X.rewritten(lambda token: [spelt[token]]), self.settings)
        self.vocabulary_, self.vectors_ = built
        return super().fit(X, y)


def _of_file(path: Path, lowercase: bool, settings: Settings) -> Table:
    texts = read_texts(path)
    if lowercase:
        texts = map(str.lower, texts)
    return count_vectors(Corpus.from_texts(texts), settings)
