"""One invocation of a board: its trials, then its fits, and its record in the results folder."""

import time
from dataclasses import dataclass
from itertools import groupby

from msgspec import structs

from sentiboard.folders import anonymous, working_folder
from sentiboard.keys.digests import digest
from sentiboard.planning.planned import PlannedRow, trials_of
from sentiboard.planning.shards import Shard, share_of
from sentiboard.planning.tuning import settled
from sentiboard.running.columns import store_columns
from sentiboard.running.runner import Runner
from sentiboard.store.records import Failure, Manifest, Row, Texts
from sentiboard.store.results_folder import new_manifest_id


@dataclass
class Invocation:
    """It is recorded before anything is trained, so that a killed one shows what was meant."""

    rows: list[PlannedRow]
    runner: Runner
    shard: Shard | None
    board: str | None
    tag: str | None
    command: str

    def __post_init__(self) -> None:
        self._store = self.runner.stored.store
        self._recorded: str | None = None
        self._next_refresh = 0.0
        self.runner.on_new_key = self._refresh_record

    def run(self) -> None:
        self._store.create()
        for planned in self.rows:
            if planned.data and planned.row.giveaways:
                tokens = Texts(texts=planned.data.giveaways, specimens=[])
                self._store.add(planned.row.giveaways, tokens)
        for _, group in groupby(self.rows, key=lambda planned: planned.row.dataset):
            own = list(group)
            fits = [fit for planned in own for fit in planned.likely_fits]
            store_columns(fits, own[0].row.by, self._store)
        self._record()
        try:
            if trials := trials_of(self.rows):
                self.runner.run(trials)
                self.rows = [settled(planned, self.runner.stored) for planned in self.rows]
                self._record()
            self.runner.run(fit for planned in self._share for fit in planned.fits)
        finally:
            self._record()

    @property
    def manifest(self) -> Manifest:
        """Of its own share. The stored one lists every run, so that a missing shard is missed."""
        return self._manifest_of(self._share)

    @property
    def refusals(self) -> list[str]:
        """Bad input that showed only in training, once for each row that it stopped."""
        found = {}
        for planned in self.rows:
            if planned.is_submitted:
                continue
            for fit in [*planned.fits[:1], *trials_of([planned])]:
                if error := self.runner.refusals.get(fit.family):
                    found[planned.row.system] = f"{planned.row.system}: {error}"
        return list(found.values())

    @property
    def _share(self) -> list[PlannedRow]:
        return share_of(self.rows, self.shard)

    def _record(self) -> None:
        """Store the manifest, in place of any earlier one of this invocation."""
        manifest = self._manifest_of(self.rows)
        self._store.add(manifest.id, manifest)
        if self._recorded:
            self._store.path(Manifest, self._recorded).unlink(missing_ok=True)
        self._recorded = manifest.id

    def _refresh_record(self) -> None:
        """A large record of many quick runs may take only a twentieth of the time."""
        started = time.monotonic()
        if started >= self._next_refresh:
            self._record()
            self._next_refresh = started + 20 * (time.monotonic() - started)

    def _manifest_of(self, rows: list[PlannedRow]) -> Manifest:
        return Manifest(
            id=new_manifest_id(),
            board=self.board,
            tag=self.tag,
            command=anonymous(self.command),
            working_folder=working_folder(self._store.root),
            computed=len(self.runner.computed),
            rows=[self._so_far(planned, row) for planned in rows for row in planned.rows],
        )

    def _so_far(self, planned: PlannedRow, row: Row) -> Row:
        if row.skipped:
            return structs.replace(row, failures={})
        if planned.candidates or row.failures:
            return self._without_fits(planned, row)
        runs, reads, failures = {}, {}, {}
        for fit in planned.fits:
            runs[fit.seed], own_reads = self.runner.stored.key_and_reads(fit, row.split)
            reads.update(own_reads)
            failure = self.runner.failure_of(fit)
            # A fit that failed for the sake of a new test set still has its earlier runs.
            if failure and not self.runner.stored.find(fit, row.split):
                failures[fit.seed] = failure
        return structs.replace(row, runs=runs, reads=reads, failures=failures)

    def _without_fits(self, planned: PlannedRow, row: Row) -> Row:
        """The seeds of a broken row, or of one still to be tuned, have keys that no run has."""
        runs = {seed: digest("untuned", row.key_parts, seed) for seed in planned.seeds}
        failure = self._failed_trial(planned)
        failures = dict.fromkeys(planned.seeds, failure) if failure else row.failures
        return structs.replace(row, runs=runs, failures=failures)

    def _failed_trial(self, planned: PlannedRow) -> Failure | None:
        for candidate in planned.candidates:
            for failure in filter(None, map(self.runner.failure_of, candidate.trials)):
                message = f"the trial {candidate.setting}: {failure.message}"
                return structs.replace(failure, message=message)
        return None
