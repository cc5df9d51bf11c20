"""Training the runs that the store lacks, and storing each as soon as it ends."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Never

from tqdm import tqdm

from sentiboard.errors import InputError, RunError
from sentiboard.folders import anonymous, cache_folder
from sentiboard.planning.plan import PlannedRow
from sentiboard.runs.features import partition_of
from sentiboard.runs.pool import Pool
from sentiboard.runs.scored import describe
from sentiboard.runs.training import train_and_score
from sentiboard.store.folder import Store, new_manifest_id
from sentiboard.store.records import Failure, Manifest, Run, Scored, Texts

Task = tuple[PlannedRow, int]


def unstored_seeds(planned: PlannedRow, store: Store) -> list[int]:
    if planned.job is None:
        return list(planned.seeds)
    runs = {seed: store.read(Run, key) for seed, key in planned.row.runs.items()}
    examples = {run.outcome.examples for run in runs.values() if run}
    sound = {name for name in examples if store.read(Scored, name)}
    return [seed for seed, run in runs.items() if not run or run.outcome.examples not in sound]


@dataclass
class Runner:
    rows: list[PlannedRow]
    pool: Pool
    store: Store
    timeout: float | None = None
    progress: bool = True
    _computed: set[str] = field(default_factory=set)
    _failures: dict[str, Failure] = field(default_factory=dict)
    _stored_examples: set[str] = field(default_factory=set)

    def run(self) -> None:
        tasks = self._tasks()
        if not tasks:
            return
        cache_folder().mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(
                prefix="features-", dir=cache_folder(), ignore_cleanup_errors=True
            ) as scratch,
            ThreadPoolExecutor(self.pool.jobs) as threads,
            self._progress_bar(len(tasks)) as bar,
        ):
            try:
                each = map if self.pool.jobs == 1 else threads.map
                for _ in each(lambda task: self._run(task[0], task[1], Path(scratch)), tasks):
                    bar.update()
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self.pool.close()
                raise

    def manifest(self, board: str | None, tag: str | None, command: str) -> Manifest:
        """The record of what has happened so far."""
        rows = [planned.row for planned in self.rows]
        for row in rows:
            failed = [seed for seed, key in row.runs.items() if key in self._failures]
            row.failures = {seed: self._failures[row.runs[seed]] for seed in failed}
        return Manifest(
            id=new_manifest_id(),
            board=board,
            tag=tag,
            command=anonymous(command),
            computed=len(self._computed),
            rows=rows,
        )

    def _tasks(self) -> list[Task]:
        """One task for each key that is not stored, however many rows have it."""
        tasks: dict[str, Task] = {}
        for planned in self.rows:
            if planned.job:
                for seed in unstored_seeds(planned, self.store):
                    tasks.setdefault(planned.row.runs[seed], (planned, seed))

        # Runs of the same plugins stay together, to keep their workers warm. Within those, going
        # seed by seed makes the time remaining an honest estimate and a half-done board useful.
        def order(task: Task) -> tuple[list[str], int]:
            planned, seed = task
            return [p.name for p in planned.job_for(seed).plugins if not p.builtin], seed

        return sorted(tasks.values(), key=order)

    def _progress_bar(self, total: int) -> "tqdm[Never]":
        interval = 0.1 if sys.stderr.isatty() else 5  # every update stays in a log file
        return tqdm(
            desc="Training",
            total=total,
            unit="run",
            smoothing=0,
            mininterval=interval,
            disable=not self.progress,
        )

    def _run(self, planned: PlannedRow, seed: int, scratch: Path) -> None:
        job, row = planned.job_for(seed), planned.row
        key = row.runs[seed]
        features = scratch / f"{planned.features_key}.cache" if planned.features_key else None
        try:
            outcome = self.pool.call(
                job.plugins,
                train_and_score,
                job,
                features,
                timeout=self.timeout,
                warm_up=job.import_code,
                on_gpu=job.device == "cuda",
            )
        except InputError as error:  # the user can mend it, and should hear of it now
            self._failures[key] = Failure(message=anonymous(str(error)))
            raise InputError(f"{row.system}: {error}") from None
        except RunError as error:
            if not self.pool.closed:
                self._failures[key] = Failure(
                    message=anonymous(str(error)), traceback=anonymous(error.traceback)
                )
            return
        if (name := outcome.examples) not in self._stored_examples:
            if not (self.store.read(Scored, name) and self.store.has(Texts, name)):
                examples = partition_of(job).scored
                assert examples is not None
                _, scored, texts = describe(examples, job.classes)
                self.store.add(name, scored)
                self.store.add(name, texts)
            self._stored_examples.add(name)
        run = Run(
            key=key,
            key_parts=row.key_parts,
            dataset=row.dataset_spec,
            spec=row.spec,
            seed=seed,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            environment=planned.environment,
            outcome=outcome,
        )
        self.store.add(key, run)
        self._computed.add(key)
