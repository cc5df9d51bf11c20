"""Finding the stored runs that a fit may reuse."""

import uuid
from collections import defaultdict
from collections.abc import Iterator

from sentiboard.keys.digests import digest
from sentiboard.keys.reads import UNSETTLED, Reads, changes
from sentiboard.running.fit import Fit
from sentiboard.running.process import worker_environment
from sentiboard.store.records import Run, Scored
from sentiboard.store.results_folder import Store


def full_key(planned_key: str, reads: Reads) -> str:
    """The key of a finished run. What it read without declaring it is known only by then."""
    if UNSETTLED in reads.values():
        return f"{planned_key}-{uuid.uuid4().hex}"
    return f"{planned_key}-{digest(reads)}" if reads else planned_key


class StoredRuns:
    """One invocation's view of a store, by the keys that were planned."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._with_reads: dict[str, list[str]] = defaultdict(list)  # planned key → full keys
        for name in store.names(Run):
            if "-" in name:
                self._with_reads[name.partition("-")[0]].append(name)
        self._chosen: dict[str, tuple[str, Reads]] = {}  # planned key → its full key and reads
        self._changes: dict[str, list[str]] = {}
        self._sound_examples: set[str] = set()

    def find(self, fit: Fit, scored_set: str) -> Run | None:
        key = fit.run_keys[scored_set]
        if key in self._chosen:
            return self._read(self._chosen[key][0])
        for run in self._candidates(key):
            if not self._changed_reads(run, fit):
                self._choose(key, run)
                return run
        return None

    def has(self, fit: Fit) -> bool:
        return all(self.find(fit, name) for name in fit.fold.scored)

    def add(self, planned_key: str, run: Run) -> None:
        self.store.add(run.key, run)
        self._choose(planned_key, run)

    def key_and_reads(self, fit: Fit, scored_set: str) -> tuple[str, Reads]:
        """The run's full key as far as it is known yet, and what the run read."""
        key = fit.run_keys[scored_set]
        if key in self._with_reads and key not in self._chosen:
            self.find(fit, scored_set)
        return self._chosen.get(key, (key, {}))

    def changed_reads(self, fit: Fit) -> list[str]:
        """What keeps the fit's newest stored run from being reused."""
        runs = [run for key in fit.run_keys.values() for run in self._candidates(key)]
        if not runs:
            return []
        return self._changed_reads(max(runs, key=lambda run: run.created), fit)

    def _choose(self, planned_key: str, run: Run) -> None:
        if run.training.reads:
            self._chosen[planned_key] = run.key, run.training.reads

    def _candidates(self, key: str) -> Iterator[Run]:
        return filter(None, map(self._read, [key, *self._with_reads.get(key, [])]))

    def _read(self, name: str) -> Run | None:
        """None unless the run and the files that it names are all sound."""
        run = self.store.read(Run, name)
        if not run or not self.store.has_probabilities_of(run):
            return None
        if run.examples not in self._sound_examples:
            if not self.store.read(Scored, run.examples):
                return None
            self._sound_examples.add(run.examples)
        return run

    def _changed_reads(self, run: Run, fit: Fit) -> list[str]:
        reads = run.training.reads
        if not reads:
            return []
        question = digest(reads, fit.family)  # the seeds of a row share an answer
        if question not in self._changes:
            self._changes[question] = changes(reads, fit.sources, worker_environment(fit.threads))
        return self._changes[question]
