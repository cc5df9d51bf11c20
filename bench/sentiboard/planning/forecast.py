"""A dry run: what would be trained, and why."""

import json
from dataclasses import dataclass

from tabulate import tabulate

from sentiboard.errors import InputError, printable
from sentiboard.planning.plan import PlannedRow
from sentiboard.planning.shards import Shard, share_of
from sentiboard.planning.stored import StoredRuns
from sentiboard.planning.tuning import settled, trials_of
from sentiboard.store.records import Row
from sentiboard.store.results_folder import Store


@dataclass(frozen=True)
class RowForecast:
    dataset: str
    system: str
    stored: int
    to_train: int
    why: str


@dataclass(frozen=True, repr=False)
class Forecast:
    rows: list[RowForecast]

    def __repr__(self) -> str:
        return self.render()

    def render(self, format: str = "table") -> str:
        if format == "json":
            return json.dumps({"rows": [vars(row) for row in self.rows]}, indent=2)
        if format != "table":
            raise InputError(f"a dry run is a table or json, not {format}")
        cells = [[printable(str(value)) for value in vars(row).values()] for row in self.rows]
        headers = ["dataset", "system", "stored", "to train", "why"]
        table = tabulate(
            cells, headers, disable_numparse=True, colalign=["left", "left", "right", "right"]
        )
        return f"{table}\n\n{sum(row.to_train for row in self.rows)} runs would be trained."


def forecast(rows: list[PlannedRow], store: Store, shard: Shard | None) -> Forecast:
    earlier: dict[tuple[str, str], Row] = {}
    for manifest in store.manifests():
        for row in manifest.rows:
            earlier.setdefault((row.dataset, row.system), row)
    forecasts, runs = [], StoredRuns(store)
    for planned in share_of([settled(planned, runs, {}) for planned in rows], shard):
        row = planned.row
        trials = sum(len(runs.unstored_seeds(trial)) for trial in trials_of([planned]))
        seeds = [] if row.skipped else runs.unstored_seeds(planned)
        stored = 0 if row.skipped else len(planned.seeds) - len(seeds)
        why = _why(planned, seeds, earlier.get((row.dataset, row.system)), runs)
        forecasts.append(RowForecast(row.dataset, row.system, stored, len(seeds) + trials, why))
    return Forecast(forecasts)


def _why(planned: PlannedRow, seeds: list[int], earlier: Row | None, runs: StoredRuns) -> str:
    row = planned.row
    if row.skipped:
        return f"skipped: {row.skipped}"
    if planned.options:
        return f"after trials of {len(planned.options)} settings"
    if planned.job is None:
        return f"after downloading {', '.join(planned.missing)}"
    if not seeds:
        return ""
    if not all(component.code.complete for component in planned.job.components):
        return "its code cannot be fingerprinted"
    if changed := runs.changed_reads(planned, seeds[0]):
        return f"changed: {', '.join(changed[:3])}"
    if len(seeds) == len(planned.seeds):
        if earlier is None or not earlier.key_parts:
            return "new row"
        if changed := [k for k, v in row.key_parts.items() if earlier.key_parts.get(k) != v]:
            return f"changed: {', '.join(changed)}"
    if earlier and earlier.failures.keys() & seeds:
        return "failed last time"
    return "new seeds"
