"""Training the runs that the store lacks, and storing each as soon as it ends."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Never

import msgspec
from tqdm import tqdm

from sentiboard.errors import InputError, Question, RunError
from sentiboard.folders import anonymous, personal, working_folder
from sentiboard.keys.digests import digest
from sentiboard.planning.plan import PlannedRow
from sentiboard.planning.stored import StoredRuns, full_key
from sentiboard.running.features import partition_of
from sentiboard.running.job import Job
from sentiboard.running.scored import describe
from sentiboard.running.site import Site
from sentiboard.store.records import Failure, Manifest, Row, Run, Scored, Texts
from sentiboard.store.results_folder import new_manifest_id

Task = tuple[PlannedRow, int]


@dataclass
class Runner:
    site: Site
    stored: StoredRuns
    progress: bool = True
    computed: set[str] = field(default_factory=set)
    failures: dict[str, Failure] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)  # bad input, by row
    _stored_examples: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _stopping: bool = False
    _recorded: str | None = None
    _next_refresh: float = 0.0
    _record_again: Callable[[], object] | None = None

    def run(self, rows: list[PlannedRow]) -> None:
        if not (tasks := self._tasks(rows)):
            return
        jobs = min(len(tasks), self.site.open([planned.job for planned in rows if planned.job]))
        with self._progress_bar(len(tasks)) as bar, ThreadPoolExecutor(jobs) as threads:
            work = partial(self._work, iter(tasks), bar.update)
            try:
                if jobs == 1:
                    work()  # in this thread, where a debugger expects it
                else:
                    _wait_for({threads.submit(work) for _ in range(jobs)})
            except BaseException:
                self._stopping = True
                self.site.close()
                raise

    def record(
        self, rows: list[PlannedRow], board: str | None, tag: str | None, command: str
    ) -> Manifest:
        """Store the manifest, in place of any earlier one of this invocation."""
        manifest = self.manifest(rows, board, tag, command)
        for name, tokens in {p.row.giveaways: p.giveaways for p in rows if p.giveaways}.items():
            self.stored.store.add(name, Texts(texts=tokens, specimens=[]))
        self.stored.store.add(manifest.id, manifest)
        if self._recorded:
            self.stored.store.path(Manifest, self._recorded).unlink(missing_ok=True)
        self._recorded = manifest.id
        self._record_again = partial(self.record, rows, board, tag, command)
        return manifest

    def manifest(
        self, rows: list[PlannedRow], board: str | None, tag: str | None, command: str
    ) -> Manifest:
        """The record of what has happened so far."""
        failed = set(self.failures) - self.computed  # a row can be refused with runs under way
        for row in (planned.row for planned in rows):
            row.failures |= {s: self.failures[key] for s, key in row.runs.items() if key in failed}
        return Manifest(
            id=new_manifest_id(),
            board=board,
            tag=tag,
            command=anonymous(command),
            working_folder=working_folder(self.stored.store.root),
            computed=len(self.computed),
            rows=[self._as_stored(planned) for planned in rows],
        )

    def _as_stored(self, planned: PlannedRow) -> Row:
        keys, reads = self.stored.keys_and_reads(planned)
        return msgspec.structs.replace(planned.row, runs=keys, reads=reads)

    def _tasks(self, rows: list[PlannedRow]) -> list[Task]:
        """One task for each key that is not stored, however many rows have it."""
        tasks: dict[str, Task] = {}
        for planned in rows:
            for seed in self.stored.unstored_seeds(planned) if planned.job else []:
                tasks.setdefault(planned.row.runs[seed], (planned, seed))

        # Runs that can share a worker stay together, to keep it warm. Within those, going seed by
        # seed makes the time remaining an honest estimate and a half-done board useful.
        def order(task: Task) -> tuple[list[str], str, int]:
            job = task[0].job_for(task[1])
            plugins = [plugin.name for plugin in job.plugins if not plugin.builtin]
            return plugins, job.purpose, job.seed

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

    def _work(self, tasks: Iterator[Task], tick: Callable[[], object]) -> None:
        for planned, seed in tasks:
            self._run(planned, seed)
            if self._stopping:
                return
            with self._lock:
                tick()

    def _run(self, planned: PlannedRow, seed: int) -> None:
        job, row = planned.job_for(seed), planned.row
        if (key := row.runs[seed]) in self.failures:
            return
        try:
            outcome, processor = self.site.train(job, digest(row.key_parts), planned.features_key)
        except InputError as error:  # the user can mend it, and the other seeds would meet it too
            if isinstance(error, Question):
                calls = [job.model.call.with_values(dict(choice), []) for choice in error.choices]
                error.rewritten = [personal(str(call)) for call in calls]
            unfinished = [row.runs[s] for s in self.stored.unstored_seeds(planned)]
            self.failures |= dict.fromkeys(unfinished, Failure(message=_discreet(error)))
            self.refusals[row.system] = f"{row.system}: {error}"
            return
        except RunError as error:
            if not self._stopping:
                self._record_failure(key, f"{row.system} on {row.dataset}, seed {seed}", error)
            return
        self._store_examples(outcome.examples, job)
        run = Run(
            key=full_key(key, outcome.reads),
            key_parts=row.key_parts,
            dataset=row.dataset_spec,
            spec=row.spec,
            seed=seed,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            environment=planned.environment | {"processor": processor},
            outcome=outcome,
        )
        self.stored.add(key, run)
        self.computed.add(key)
        if run.key != key:
            self._refresh_record()

    def _refresh_record(self) -> None:
        """If the board is killed, its record should name the runs whose keys were not foreseen."""
        with self._lock:
            started = time.monotonic()
            if self._record_again and started >= self._next_refresh:
                self._record_again()
                # A large record of many quick runs may take only a twentieth of the time.
                self._next_refresh = started + 20 * (time.monotonic() - started)

    def _record_failure(self, key: str, title: str, error: RunError) -> None:
        text = "\n\n".join(filter(None, [f"{title}: {error}", error.output, error.traceback]))
        self.failures[key] = Failure(
            message=_discreet(error),
            log=self.stored.store.add_log(anonymous(text)),
        )

    def _store_examples(self, name: str, job: Job) -> None:
        with self._lock:  # or every thread would hold a copy of the dataset
            if name in self._stored_examples:
                return
            if not (self.stored.store.read(Scored, name) and self.stored.store.read(Texts, name)):
                examples = partition_of(job).scored
                assert examples is not None
                _, scored, texts = describe(examples, job.classes)
                self.stored.store.add(name, scored)
                self.stored.store.add(name, texts)
            self._stored_examples.add(name)


def _wait_for(futures: set[Future[None]]) -> None:
    """Raises what any of them raises. On Windows, Ctrl-C interrupts only a wait that times out."""
    while futures:
        done, futures = wait(futures, timeout=0.2, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()


def _discreet(error: Exception) -> str:
    """For a file that git tracks. A few words in quotes may be an example."""
    return anonymous(re.sub(r"""(?<!\w)(['"])(?:[^\s'"]+ ){2}.*\1""", r"\1…\1", str(error)))
