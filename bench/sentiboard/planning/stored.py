"""Finding the stored run that a planned one may reuse."""

import uuid
from collections import defaultdict
from collections.abc import Iterator

from sentiboard.keys.digests import digest
from sentiboard.keys.reads import UNSETTLED, Reads, changes
from sentiboard.planning.plan import PlannedRow
from sentiboard.running.job import Job
from sentiboard.running.process import worker_environment
from sentiboard.store.records import Run, Scored
from sentiboard.store.results_folder import Store


def full_key(planned_key: str, reads: Reads) -> str:
    """The key of a finished run. What it read without declaring it is known only by then."""
    if UNSETTLED in reads.values():
        return f"{planned_key}-{uuid.uuid4().hex}"
    return f"{planned_key}-{digest(reads)}" if reads else planned_key


class StoredRuns:
    """One invocation's view of a store, by planned key."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._with_reads: dict[str, list[str]] = defaultdict(list)  # planned key → full keys
        for name in store.names(Run):
            if "-" in name:
                self._with_reads[name.partition("-")[0]].append(name)
        self._chosen: dict[str, tuple[str, Reads]] = {}  # planned key → its full key and reads
        self._changes: dict[str, list[str]] = {}
        self._sound_examples: set[str] = set()

    def find(self, planned: PlannedRow, seed: int) -> Run | None:
        if not planned.job:
            return None
        key = planned.row.runs[seed]
        if key in self._chosen:
            return self._read(self._chosen[key][0])
        for run in self._candidates(key):
            if not self._changed_reads(run, planned.job):
                self._choose(key, run)
                return run
        return None

    def unstored_seeds(self, planned: PlannedRow) -> list[int]:
        return [seed for seed in planned.seeds if not self.find(planned, seed)]

    def changed_reads(self, planned: PlannedRow, seed: int) -> list[str]:
        """What keeps the newest stored run of a seed from being reused."""
        runs = list(self._candidates(planned.row.runs[seed]))
        if not (runs and planned.job):
            return []
        return self._changed_reads(max(runs, key=lambda run: run.created), planned.job)

    def add(self, planned_key: str, run: Run) -> None:
        self.store.add(run.key, run)
        self._choose(planned_key, run)

    def keys_and_reads(self, planned: PlannedRow) -> tuple[dict[int, str], Reads]:
        """Each seed's full key, as far as it is known yet, and all that those runs read."""
        keys, reads = {}, Reads()
        for seed, key in planned.row.runs.items():
            if key in self._with_reads and key not in self._chosen:
                self.find(planned, seed)
            keys[seed], own = self._chosen.get(key, (key, {}))
            reads |= own
        return keys, reads

    def _choose(self, planned_key: str, run: Run) -> None:
        if run.outcome.reads:
            self._chosen[planned_key] = run.key, run.outcome.reads

    def _candidates(self, key: str) -> Iterator[Run]:
        return filter(None, map(self._read, [key, *self._with_reads.get(key, [])]))

    def _read(self, name: str) -> Run | None:
        run = self.store.read(Run, name)
        if run and run.outcome.examples not in self._sound_examples:
            if not self.store.read(Scored, run.outcome.examples):
                return None
            self._sound_examples.add(run.outcome.examples)
        return run

    def _changed_reads(self, run: Run, job: Job) -> list[str]:
        if not run.outcome.reads:
            return []
        question = digest(run.outcome.reads, run.key_parts)  # the seeds of a row share an answer
        if question not in self._changes:
            environment = worker_environment(job.threads)
            self._changes[question] = changes(run.outcome.reads, job.sources, environment)
        return self._changes[question]
