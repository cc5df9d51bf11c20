"""A dry run: what would be trained, and why."""

import json
from dataclasses import dataclass

from tabulate import tabulate

from sentiboard.errors import InputError, printable
from sentiboard.planning.planned import PlannedRow, trials_of
from sentiboard.planning.shards import Shard, share_of
from sentiboard.planning.tuning import settled
from sentiboard.running.fit import Fit
from sentiboard.running.stored import StoredRuns
from sentiboard.store.records import Row
from sentiboard.store.results_folder import Store


@dataclass(frozen=True)
class RowForecast:
    dataset: str
    system: str
    stored: int
    to_train: int
    why: str
    requests: int = 0  # to a server, at most: a reply that was kept is not asked for again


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
        lines = [(row.dataset, row.system, row.stored, row.to_train, row.why) for row in self.rows]
        cells = [[printable(str(value)) for value in line] for line in lines]
        headers = ["dataset", "system", "stored", "to train", "why"]
        table = tabulate(
            cells, headers, disable_numparse=True, colalign=["left", "left", "right", "right"]
        )
        ending = f"{sum(row.to_train for row in self.rows)} runs would be trained."
        if requests := sum(row.requests for row in self.rows):
            ending += f" They would send at most {requests:,} requests."
        return f"{table}\n\n{ending}"


def forecast(rows: list[PlannedRow], store: Store, shard: Shard | None) -> Forecast:
    earlier: dict[tuple[str, str], Row] = {}
    for manifest in store.manifests():
        for row in manifest.rows:
            earlier.setdefault((row.dataset, row.system), row)
    stored = StoredRuns(store)
    forecasts: dict[tuple[str, str], RowForecast] = {}
    for planned in share_of([settled(planned, stored) for planned in rows], shard):
        row = planned.row
        trials = [fit for fit in trials_of([planned]) if not stored.has(fit)]
        lacking = [fit for fit in planned.fits if not stored.has(fit)]
        reused = len(planned.fits) - len(lacking)
        to_train = 0 if row.skipped or row.failures else len(trials) + len(planned.seeds) - reused
        why = _why(planned, lacking, earlier.get(planned.line), stored)
        requests = _requests([*trials, *(planned.likely_fits if planned.candidates else lacking)])
        if other_folds := forecasts.get(planned.line):
            reused += other_folds.stored
            to_train += other_folds.to_train
            requests += other_folds.requests
            why = other_folds.why or why
        forecasts[planned.line] = RowForecast(*planned.line, reused, to_train, why, requests)
    return Forecast(list(forecasts.values()))


def _requests(fits: list[Fit]) -> int:
    """For fits of one dataset."""
    sending = [fit for fit in fits if fit.system.model.sends_requests]
    if not sending:
        return 0
    picker = sending[0].data.picker()
    return sum(len(picker.pick(part)) for fit in sending for part in fit.fold.scored.values())


def _why(planned: PlannedRow, lacking: list[Fit], earlier: Row | None, stored: StoredRuns) -> str:
    row = planned.row
    if row.skipped:
        return f"skipped: {row.skipped}"
    if row.failures:
        return f"fails: {row.failures[min(row.failures)].message}"
    if planned.candidates:
        return f"after trials of {len(planned.candidates)} settings"
    if planned.missing:
        return f"after downloading {', '.join(planned.missing)}"
    if not lacking:
        return ""
    if not all(component.code.complete for component in lacking[0].components):
        return "its code cannot be fingerprinted"
    if stored.find(lacking[0], row.split):
        return "a new test set"
    if reads := stored.changed_reads(lacking[0]):
        return f"changed: {', '.join(reads[:3])}"
    if len(lacking) == len(planned.fits):
        if earlier is None or not earlier.key_parts:
            return "new row"
        parts = [
            part for part in row.key_parts if earlier.key_parts.get(part) != row.key_parts[part]
        ]
        if parts:
            return f"changed: {', '.join(parts)}"
    if earlier and any(fit.seed in earlier.failures for fit in lacking):
        return "failed last time"
    return "new seeds"
