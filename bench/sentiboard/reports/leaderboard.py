"""What `sentiboard.run` and `sentiboard.report` return."""

import pkgutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from sentiboard.errors import InputError, unknown
from sentiboard.reports import baseline, exports, sheets
from sentiboard.reports.columns import MetricSource, classes_of, metrics_for
from sentiboard.reports.comparison import Comparison, compare
from sentiboard.reports.formats import FORMATS
from sentiboard.reports.merging import gather
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.text import on_screen
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Failure, Manifest
from sentiboard.store.results_folder import Store, find_manifests

if TYPE_CHECKING:
    import pandas as pd


class Leaderboard:
    """Stored results, ranked. It prints as a table, and displays as one in a notebook."""

    def __init__(
        self,
        sources: Sequence[tuple[Store, Manifest]],
        metrics: MetricSource,
        metric: str | None = None,
        show: Sequence[str] = (),
        against: str | None = None,
        computed: int = 0,
    ) -> None:
        self._sources, self._metrics = sources, metrics
        self._metric, self._show = metric, show
        groups = gather(sources, by_metric=metric is None)
        metrics.refuse_unusable(show, set(filter(None, map(classes_of, groups))))
        self.tables = [
            Table(results, metrics_for(results, metrics, metric, show), against)
            for results in groups
        ]
        self.results = [result for table in self.tables for result in table.results]
        if against is not None:
            self._named(against)
        self.runs = _count_runs(self.results, computed)
        self.rulings: list[baseline.Ruling] = []

    def hold_to(self, earlier: "Leaderboard", tolerance: float) -> None:
        """Rule on whether each row of `earlier` still does as well, within `tolerance`."""
        self.rulings = baseline.rulings(earlier.tables, self.results, tolerance)

    @property
    def regressions(self) -> list[baseline.Ruling]:
        return [ruling for ruling in self.rulings if not ruling.passed]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the JSON format."""
        return exports.rows_of(self.tables)

    def render(self, format: str = "table", *, per_class: bool = False, text: bool = True) -> str:
        """`per_class` adds scores by class to a table. Without `text`, no example is quoted."""
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        write = pkgutil.resolve_name(f"sentiboard.reports.{FORMATS[format].writer}")
        return str(write(self._report(per_class, text)))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each system on each dataset, with the columns of the CSV format."""
        import pandas as pd

        return pd.DataFrame(exports.flat_rows_of(self.tables))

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
        """Two rows, head to head. `ROW@TAG` names a row of an earlier leaderboard."""
        ours, theirs = self._finished(a, dataset), self._finished(b, dataset)
        pairs = [list(pair) for pair in product(ours, theirs) if comparable(*pair)]
        if not pairs:
            raise InputError(f"{a} and {b} were not scored on the same examples")
        if len(pairs) > 1:
            choices = ", ".join(dict.fromkeys(first.row.dataset for first, _ in pairs))
            raise InputError(f"{a} and {b} meet more than once; choose a dataset from: {choices}")
        pair = [replace(result, remarks=[]) for result in pairs[0]]
        shown = [*self._show, *([show] if isinstance(show, str) else show)]
        self._metrics.refuse_unusable(shown, set(filter(None, [classes_of(pair)])))
        metrics = metrics_for(pair, self._metrics, metric or self._metric, shown)
        return compare(pair[0], pair[1], (a, b), metrics, text)

    def _report(self, per_class: bool = False, text: bool = True) -> Report:
        tables = self.tables if text else [_without_quotations(table) for table in self.tables]
        manifests = [manifest for _, manifest in self._sources]
        return Report(tables, manifests, self.rulings, self.runs, per_class, text)

    def _finished(self, name: str, dataset: str | None) -> list[Result]:
        row, at, tag = name.rpartition("@")
        if at and not any(result.system == name for result in self.results):
            stores = list(dict.fromkeys(store for store, _ in self._sources))
            earlier = Leaderboard(find_manifests(stores, [tag]), self._metrics, self._metric)
            return earlier._finished(row, dataset)
        results = self._named(name)
        if dataset is not None:
            datasets = [result.row.dataset for result in results]
            if dataset not in datasets:
                raise unknown("dataset", dataset, datasets)
            results = [result for result in results if result.row.dataset == dataset]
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
    finished = {key for result in results for key in result.keys}
    for result in results:
        for trial in result.row.trials:
            if trial.score is not None:
                finished.update(trial.runs.values())
    counts = {
        "computed": computed,
        "reused": max(0, len(finished) - computed),
        "failed": sum(len(result.failures) for result in results),
    }
    if unfinished := sum(len(result.unfinished) for result in results):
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
