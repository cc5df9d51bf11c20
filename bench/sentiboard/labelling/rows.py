"""Adding a trained system's answers to rows of texts, a batch at a time."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
lazy import polars as pl

from sentiboard.data.readers.documents import Documents, Rows
from sentiboard.errors import InputError
from sentiboard.labelling.asking import Asking, here
from sentiboard.running.trained import TrainedSystem
from sentiboard.scoring.prediction import Prediction
from sentiboard.tables.table import Batch, Table, distinct, rounded

_FEWEST_CHARACTERS = 4096  # in a batch, as at the start
_MOST_CHARACTERS = 1 << 21
_MOST_PROBABILITIES = 1 << 20
_QUICK = 0.5  # seconds. Batches grow while they take less, so a slow model shows its progress too


class Labelling:
    """`counts` says how many rows were decided, blank, doubtful or given no class so far."""

    def __init__(
        self,
        model: TrainedSystem,
        documents: Documents,
        min_confidence: float | None,
        advance: Callable[[int], object],
        asking: Asking | None = None,
    ) -> None:
        self.asking = asking or here(model)
        self.model = model
        self.documents = documents
        self.min_confidence = min_confidence
        self.advance = advance
        self.counts: Counter[str] = Counter()
        self._characters = _FEWEST_CHARACTERS
        wanted = ["prediction", "confidence", *(f"p_{name}" for name in model.classes)]
        self.added = distinct(wanted, documents.names)
        self.renamed = {old: new for old, new in zip(wanted, self.added, strict=True) if old != new}

    def table(self) -> Table:
        own = self.documents.names
        return Table([*own, *self.added], self._batches(), self.documents.count, copied=len(own))

    def _batches(self) -> Iterator[Batch]:
        jobs = self.asking.jobs
        with ThreadPoolExecutor(jobs) as threads:
            # A lone job runs here, since reading ahead would hold up the answer to a typed line.
            each = partial(threads.map, buffersize=jobs + 1) if jobs > 1 else map
            for piece, filled, found in each(self._asked, self._pieces()):
                size = len(piece.texts)
                yield [*piece.columns, *self._added_columns(size, filled, found)]
                self.advance(size)

    def _pieces(self) -> Iterator[Rows]:
        most_rows = _MOST_PROBABILITIES // len(self.model.classes)
        for columns, texts in self.documents.batches:
            ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
            start = 0
            while start < len(texts):
                fitting = int(np.searchsorted(ends, ends[start] + self._characters))
                end = min(fitting, start + most_rows)
                yield Rows([cells[start:end] for cells in columns], texts[start:end])
                start = end

    def _asked(self, piece: Rows) -> tuple[Rows, list[int], Prediction]:
        """Also gives the rows that were put to the model, which are those with a text."""
        filled = [row for row, text in enumerate(piece.texts) if text and not text.isspace()]
        started = time.perf_counter()
        found = self.asking.ask([piece.texts[row] for row in filled])
        if time.perf_counter() - started < _QUICK:
            self._characters = min(4 * self._characters, _MOST_CHARACTERS)
        if self.min_confidence is not None and found.probabilities is None:
            raise InputError(f"{self.model.spec} gives no probabilities, so it has no confidence")
        return piece, filled, found

    def _added_columns(self, size: int, filled: list[int], found: Prediction) -> list[Any]:
        classes = self.model.classes
        undecided = len(classes)
        confidences = rounded(found.confidences)
        is_doubtful = confidences < (self.min_confidence or 0)
        no_class = int((found.classes == undecided).sum())
        self.counts["blank"] += size - len(filled)
        self.counts["doubtful"] += int(is_doubtful.sum())
        self.counts["no class"] += no_class
        self.counts["decided"] += len(filled) - int(is_doubtful.sum()) - no_class

        indices = np.full(size, undecided)
        indices[filled] = np.where(is_doubtful, undecided, found.classes)
        numbers = np.full((1 + len(classes), size), np.nan)
        numbers[0, filled] = confidences
        if found.probabilities is not None:
            numbers[1:, filled] = rounded(found.probabilities).T
        return [pl.Series([*classes, None]).gather(indices), *numbers]


def are_labelled(names: list[str]) -> bool:
    """Whether a table's last columns are those that labelling adds."""
    added = r"\0prediction(_\d+)?\0confidence(_\d+)?(\0p_[^\0]*){2,}$"
    return bool(re.search(added, "\0".join(names)))
