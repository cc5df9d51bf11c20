"""Reading stored runs as the answers of each seed."""

import sys
from functools import cache

import numpy as np

from sentiboard.reports.answers import Answers, ScoredSet
from sentiboard.scoring.prediction import Prediction
from sentiboard.store.records import Failure, Row, Run, Scored
from sentiboard.store.results_folder import Store


class Reader:
    """Keeps one copy of whatever runs have in common, since there may be very many."""

    def __init__(self) -> None:
        self._scored_set = cache(_read_scored_set)
        self._joined = cache(ScoredSet.joined)
        self._shared = cache(dict[str, str])

    def outcomes(self, store: Store, rows: list[Row]) -> dict[int, Answers | Failure | None]:
        """How each seed of one line went, given the line's records. None means unfinished."""
        rows_of_seed: dict[int, list[Row]] = {}
        for row in rows:
            for seed in row.runs:
                rows_of_seed.setdefault(seed, []).append(row)
        return {seed: self._outcome(store, own, seed) for seed, own in rows_of_seed.items()}

    def _outcome(self, store: Store, rows: list[Row], seed: int) -> Answers | Failure | None:
        """A seed has answers only if all its folds have, since some would be no fair sample."""
        found = [row.failures.get(seed) or self._answers(store, row.runs[seed]) for row in rows]
        for outcome in found:
            if isinstance(outcome, Failure):
                return outcome
        parts = [outcome for outcome in found if isinstance(outcome, Answers)]
        if len(parts) < (rows[0].folds or 1):
            return None
        columns = [row.columns[seed] for row in rows if seed in row.columns]
        if len(parts) == 1:
            parts[0].columns = columns
            return parts[0]
        are_copies = rows[0].further_set is not None
        return Answers(
            runs=[part.run for part in parts],
            scored=self._joined(tuple(part.scored for part in parts), are_copies),
            prediction=Prediction(np.concatenate([part.classes for part in parts])),
            columns=columns,
        )

    def _answers(self, store: Store, key: str) -> Answers | Failure | None:
        run = store.read(Run, key)
        scored = self._scored_set(store, run.examples) if run else None
        if not run or not scored:
            return None
        classes = np.array(run.predictions)
        if not scored.record.admits(classes):
            message = f"its predictions do not fit its examples; delete runs/{key}.json"
            return Failure(message=message)
        run.predictions = []  # the array replaces the list, which takes far more memory
        run.examples = sys.intern(run.examples)
        run.environment = self._shared(tuple(run.environment.items()))
        run.key_parts = self._shared(tuple(run.key_parts.items()))
        smallest_signed_type = np.min_scalar_type(-1 - len(scored.classes))
        return Answers([run], scored, Prediction(classes.astype(smallest_signed_type)))


def _read_scored_set(store: Store, name: str) -> ScoredSet | None:
    record = store.read(Scored, name)
    if not record:
        return None
    return ScoredSet(store, (name,), record, folds=np.zeros(len(record.gold), np.int16))
