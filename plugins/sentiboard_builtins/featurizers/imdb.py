"""Count vectors from the IMDB training reviews (Maas et al. 2011)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
lazy import pandas as pd

from sentiboard import Archive, Corpus, Download, InputError, cached
from sentiboard_builtins.featurizers.count_vectors import CountVectors
from sentiboard_builtins.vectors.cooccurrence import Settings, Table, count_vectors, reduced

_ARCHIVE = (
    "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
    "sha256:c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
)
FOLDERS = [
    Download(name, [Archive(*_ARCHIVE, member=name)])
    for name in ("aclImdb/train/neg", "aclImdb/train/pos")
]


@dataclass(eq=False, repr=False)
class Imdb(CountVectors):
    """Word vectors from co-occurrence in the IMDB training reviews, by PMI and LSA.

    The reviews' labels are not used.

    Parameters:
        counts: A CSV file of counts to use in place of the reviews, such as CS224u's
            `imdb_window20-flat.csv.gz`. Its header and first column hold the words.
    """

    counts: Path | None = None

    def depends_on(self) -> list[Download]:
        return [] if self.counts else FOLDERS

    def fit(self, X: Corpus, y: object = None) -> Self:
        if self.counts:
            built = cached(_matrix_vectors, Path(self.counts), self.positive, self.dim)
        else:
            folders = [folder.fetch() for folder in FOLDERS]
            built = cached(_imdb_vectors, folders, self.settings)
        self.vocabulary_, self.vectors_ = built
        return super().fit(X, y)


def _imdb_vectors(folders: list[Path], settings: Settings) -> Table:
    return count_vectors(cached(imdb_corpus, folders), settings)


def imdb_corpus(folders: list[Path]) -> Corpus:
    paths = [path for folder in folders for path in sorted(folder.glob("*.txt"))]
    if not paths:
        raise InputError(f"there are no reviews (*.txt) in {folders[0].parent}")
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in paths)
    return Corpus.from_texts(text.lower().replace("<br />", " ") for text in texts)


def _matrix_vectors(path: Path, positive: bool, dim: int) -> Table:
    try:
        # "nan", "null" and "007" are words here.
        table = pd.read_csv(path, converters={0: str}, keep_default_na=False)
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"{path} cannot be read as a table of counts: {error}") from None
    cells = table.iloc[:, 1:]
    if len(cells.select_dtypes("number").columns) < len(cells.columns):
        cells = cells.apply(pd.to_numeric, errors="coerce")
    counts = cells.to_numpy(dtype=float)
    is_count = np.isfinite(counts) & (counts >= 0)
    bad_rows = np.flatnonzero(~is_count.all(axis=1))
    if len(bad_rows):
        raise InputError(f"{path}, line {bad_rows[0] + 2}: expected a word and then counts")
    return table.iloc[:, 0].tolist(), reduced(counts, positive, dim)
