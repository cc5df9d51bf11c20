"""What `sentiboard.run` and `sentiboard.report` return."""

import os
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal, overload

lazy import pandas as pd

from sentiboard.errors import InputError, unknown
from sentiboard.folders import anonymous
from sentiboard.reports import baseline, exports, sheets
from sentiboard.reports.columns import MetricSource, classes_of, metrics_for
from sentiboard.reports.comparing import compare, compare_overall
from sentiboard.reports.comparison import Comparison
from sentiboard.reports.formats import FORMATS
from sentiboard.reports.merging import gather
from sentiboard.reports.predictions import Predictions
from sentiboard.reports.report import Report
from sentiboard.reports.reproduction import Request
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.selection import Selection
from sentiboard.reports.slicing import refuse_unknown_columns
from sentiboard.reports.text import on_screen
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Failure, Manifest
from sentiboard.store.results_folder import Store, find_manifests


class Leaderboard:
    """Stored results, ranked. It prints as a table, and displays as one in a notebook."""

    def __init__(
        self,
        sources: Sequence[tuple[Store, Manifest]],
        metrics: MetricSource,
        metric: str | None = None,
        show: Sequence[str] = (),
        against: str | None = None,
        by: Sequence[str] = (),
        computed: int = 0,
        selection: Selection | None = None,
    ) -> None:
        selection = selection or Selection()
        shown = selection.lines_of(sources)
        ids = {manifest_id for manifest_id, *_ in shown}
        self._sources = [(store, one) for store, one in sources if one.id in ids or not one.rows]
        self._metrics = metrics
        plugins = [str(file) for file in metrics.plugin_files]
        self._request = Request(metric, show, by, against, plugins, selection=selection)
        groups = gather(self._sources, metric is None and not selection.latest, shown)
        metrics.refuse_unusable(show, set(filter(None, map(classes_of, groups))))
        self.tables = [
            Table(results, metrics_for(results, metrics, metric, show), against)
            for results in groups
        ]
        self.results = [result for table in self.tables for result in table.results]
        for result in self.results:
            result.is_dated = selection.latest
        if against is not None:
            self._named(against)
        refuse_unknown_columns(self.tables, list(by))
        self.runs = _count_runs(self.results, computed)
        self.rulings: list[baseline.Ruling] = []

    def hold_to(self, earlier: Leaderboard, tolerance: float) -> None:
        """Rule on whether each row of `earlier` still does as well, within `tolerance`."""
        self.rulings = baseline.rulings(earlier.tables, self.results, tolerance)
        folder = os.path.commonpath([store.root for store, _ in earlier._sources])
        self._request = replace(self._request, baseline=anonymous(folder), tolerance=tolerance)

    @property
    def regressions(self) -> list[baseline.Ruling]:
        return [ruling for ruling in self.rulings if not ruling.passed]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the JSON format."""
        return exports.rows_of(self._report())

    @property
    def overall(self) -> list[dict[str, Any]]:
        """The standings across datasets, as in the JSON format. Empty if there is one dataset."""
        return exports.overall_rows_of(self._report())

    @overload
    def render(  # type: ignore[overload-overlap]
        self, format: Literal["pdf", "png"], *, per_class: bool = False, text: bool = True
    ) -> bytes: ...
    @overload
    def render(
        self, format: str = "table", *, per_class: bool = False, text: bool = True
    ) -> str: ...
    def render(
        self, format: str = "table", *, per_class: bool = False, text: bool = True
    ) -> str | bytes:
        """`per_class` adds scores by class and mistakes. Without `text`, no example is quoted."""
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        write = pkgutil.resolve_name(f"sentiboard.reports.{FORMATS[format].writer}")
        rendered: str | bytes = write(self._report(per_class, text))
        return rendered

    def to_frame(self) -> pd.DataFrame:
        """A row for each system on each dataset, with the columns of the CSV format."""
        return pd.DataFrame(exports.flat_rows_of(self._report()))

    def predictions(
        self, *, seed: int | Literal["all"] | None = None, dataset: str | None = None
    ) -> pd.DataFrame:
        """A row for each scored example, with every system's answer and its confidence.

        The answers are those of one `seed`, by default the first. "all" gives a row for each
        example and seed, as resampled datasets do by default. `dataset` keeps one scored set.
        """
        return Predictions(self.tables, seed, dataset).to_frame()

    def compare(
        self,
        a: str,
        b: str,
        *,
        dataset: str | None = None,
        text: bool = True,
        metric: str | None = None,
        show: str | Iterable[str] = (),
    ) -> Comparison:
        """Two rows, head to head. `ROW@TAG` names a row of an earlier leaderboard.

        Several datasets are pooled, unless `dataset` names one of them or a further test set.
        """
        ours, theirs = self._finished(a, dataset), self._finished(b, dataset)
        pairs = [
            (replace(first, remarks=[]), replace(second, remarks=[]))
            for first, second in product(ours, theirs)
            if comparable(first, second)
        ]
        # Two datasets may have the same scored examples. Each then meets its own namesake.
        namesakes = [pair for pair in pairs if pair[0].row.place == pair[1].row.place]
        if len(pairs) > 1 and namesakes:
            pairs = namesakes
        if not pairs:
            raise InputError(f"{a} and {b} were not scored on the same examples")
        if len(pairs) > 1 and (dataset is not None or not namesakes):
            choices = ", ".join(dict.fromkeys(first.row.place for first, _ in pairs))
            raise InputError(f"{a} and {b} meet more than once; choose a dataset from: {choices}")
        shown = [*self._request.show, *([show] if isinstance(show, str) else show)]
        self._metrics.refuse_unusable(shown, set(filter(None, (classes_of([*p]) for p in pairs))))
        ranking = metric or self._request.metric
        metrics = {pair: metrics_for([*pair], self._metrics, ranking, shown) for pair in pairs}
        if len(pairs) == 1:
            comparison = compare(*pairs[0], (a, b), metrics[pairs[0]], text)
        else:
            comparison = compare_overall(metrics, (a, b))
        met = {first.row.dataset for first, _ in pairs}
        unmet = [t.row.dataset for t in self._report().main_tables if t.row.dataset not in met]
        if dataset is None and unmet and "@" not in a + b:
            comparison.notes.append(f"Left out, since one of them has no run: {', '.join(unmet)}.")
        return comparison

    def _report(self, per_class: bool = False, text: bool = True) -> Report:
        tables = self.tables if text else [_without_quotations(table) for table in self.tables]
        manifests = [manifest for _, manifest in self._sources]
        return Report(tables, manifests, self.rulings, self.runs, self._request, per_class, text)

    def _finished(self, name: str, dataset: str | None) -> list[Result]:
        row, at, tag = name.rpartition("@")
        if at and not any(result.system == name for result in self.results):
            stores = list(dict.fromkeys(store for store, _ in self._sources))
            earlier = Leaderboard(
                find_manifests(stores, [tag]), self._metrics, self._request.metric
            )
            return earlier._finished(row, dataset)
        results = self._named(name)
        if dataset is None:
            main = [result for table in self._report().main_tables for result in table.results]
            results = [result for result in results if result in main]
        else:
            places = {result: result.place_names for result in results}
            results = [result for result in results if dataset in places[result]]
            if not results:
                raise unknown("dataset", dataset, [names[0] for names in places.values()])
        finished = [result for result in results if result.answers]
        if not finished:
            raise InputError(f"{name} has no finished run")
        return finished

    def _named(self, name: str) -> list[Result]:
        if results := [result for result in self.results if result.system == name]:
            return results
        raise unknown("row", name, dict.fromkeys(result.system for result in self.results))

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(map(sheets.as_notebook, on_screen(self._report())))


def _count_runs(results: list[Result], computed: int) -> dict[str, int]:
    """A fit counts once, however many test sets it is scored on."""
    own = [result for result in results if not result.row.further_set]
    finished = {key for result in own for key in result.keys}
    for result in own:
        for row in result.tuned.values() or [result.row]:
            scored = [trial for trial in row.trials if trial.score is not None]
            finished.update(key for trial in scored for key in trial.runs.values())

    def fits(seeds_of: Callable[[Result], Iterable[int]]) -> int:
        trained = [result for result in results if not result.members]
        names = {(r.row.dataset, r.system, seed) for r in trained for seed in seeds_of(r)}
        return len(names)

    counts = {
        "computed": computed,
        "reused": max(0, len(finished) - computed),
        "failed": fits(lambda result: result.failures),
    }
    if unfinished := fits(lambda result: result.unfinished):
        counts["unfinished"] = unfinished
    return counts


def _without_quotations(table: Table) -> Table:
    """An exception's message can quote the example that caused it, and a giveaway is a token."""
    hidden = Failure(message="its message is left out")
    results = [
        replace(result, failures=dict.fromkeys(result.failures, hidden), giveaways=[])
        for result in table.results
    ]
    return Table(results, table.metrics, table.against.system if table.against else None)
