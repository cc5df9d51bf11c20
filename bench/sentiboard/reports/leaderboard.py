"""What `sentiboard.run` and `sentiboard.report` return."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from sentiboard.errors import InputError, unknown
from sentiboard.reports import FORMATS, baseline, exports, sheets, summaries
from sentiboard.reports.comparison import Comparison, compare
from sentiboard.reports.merging import gather
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import FORMAT, Failure, Manifest
from sentiboard.store.results_folder import Store, find_manifests

if TYPE_CHECKING:
    import pandas as pd


class Leaderboard:
    """Stored results, ranked. It prints as a table, and displays as one in a notebook."""

    def __init__(
        self,
        sources: Sequence[tuple[Store, Manifest]],
        against: str | None = None,
        computed: int = 0,
    ) -> None:
        self._sources = sources
        self.tables = [Table(results, against) for results in gather(sources)]
        self.results = [result for table in self.tables for result in table.results]
        if against is not None:
            self._named(against)
        finished = {a.run.key for result in self.results for a in result.answers.values()}
        finished |= {
            k
            for r in self.results
            for t in r.row.trials
            if t.score is not None
            for k in t.runs.values()
        }
        self.runs = {
            "computed": computed,
            "reused": max(0, len(finished) - computed),
            "failed": sum(len(result.failures) for result in self.results),
        }
        if unfinished := sum(len(result.unfinished) for result in self.results):
            self.runs["unfinished"] = unfinished
        self.rulings: list[baseline.Ruling] = []

    def hold_to(self, earlier: "Leaderboard", tolerance: float) -> None:
        """Rule on whether each row of `earlier` still does as well, within `tolerance`."""
        self.rulings = baseline.rulings(earlier.results, self.results, tolerance)

    @property
    def regressions(self) -> list[baseline.Ruling]:
        return [ruling for ruling in self.rulings if not ruling.passed]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the JSON format."""
        return exports.rows_of(self.tables)

    def render(self, format: str = "table", *, per_class: bool = False, text: bool = True) -> str:
        """`per_class` adds scores by class to a table. Without `text`, no example is quoted."""
        tables = self.tables if text else [*map(_without_quotations, self.tables)]
        rulings = [baseline.as_sheet(self.rulings)] if self.rulings else []
        match format:
            case "table":
                shown = summaries.on_screen(tables, per_class) + rulings
                return "\n\n\n".join(map(sheets.as_terminal, shown))
            case "markdown":
                shown = summaries.on_screen(tables, per_class) + rulings
                shown.append(summaries.provenance(tables, [m.command for _, m in self._sources]))
                return "\n\n".join(map(sheets.as_markdown, shown))
            case "latex":
                drawn = map(sheets.as_latex, summaries.on_paper(tables, per_class))
                return "\n\n".join([r"% Needs \usepackage{booktabs}", *drawn])
            case "html":
                from sentiboard.reports.page import as_page

                return as_page(tables, [manifest for _, manifest in self._sources], rulings, text)
            case "svg":
                from sentiboard.reports.page import as_plot

                return as_plot(tables)
            case "json":
                report = {"format": FORMAT, "rows": exports.rows_of(tables), "runs": self.runs}
                if self.rulings:
                    report["baseline"] = [ruling._asdict() for ruling in self.rulings]
                return json.dumps(report, indent=2)
            case "csv":
                return exports.as_csv(self.rows)
        raise unknown("format", format, FORMATS)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each system on each dataset, with the columns of the CSV format."""
        import pandas as pd

        return pd.DataFrame(map(exports.flat, self.rows))

    def compare(
        self, a: str, b: str, *, dataset: str | None = None, text: bool = True
    ) -> Comparison:
        """Two rows, head to head. `ROW@TAG` names a row of an earlier leaderboard."""
        ours, theirs = self._finished(a, dataset), self._finished(b, dataset)
        pairs = [pair for pair in product(ours, theirs) if comparable(*pair)]
        if not pairs:
            raise InputError(f"{a} and {b} were not scored on the same examples")
        if len(pairs) > 1:
            choices = ", ".join(dict.fromkeys(first.row.dataset for first, _ in pairs))
            raise InputError(f"{a} and {b} meet more than once; choose a dataset from: {choices}")
        return compare(*pairs[0], (a, b), text)

    def _finished(self, name: str, dataset: str | None) -> list[Result]:
        row, at, tag = name.rpartition("@")
        if at and not any(result.system == name for result in self.results):
            stores = dict.fromkeys(store for store, _ in self._sources)
            return Leaderboard(find_manifests(list(stores), [tag]))._finished(row, dataset)
        results = self._named(name)
        if dataset is not None:
            if dataset not in (datasets := [result.row.dataset for result in results]):
                raise unknown("dataset", dataset, datasets)
            results = [result for result in results if result.row.dataset == dataset]
        if not (finished := [result for result in results if result.answers]):
            raise InputError(f"{name} has no finished run")
        return finished

    def _named(self, name: str) -> list[Result]:
        if results := [result for result in self.results if result.system == name]:
            return results
        raise unknown("row", name, dict.fromkeys(result.system for result in self.results))

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(map(sheets.as_notebook, summaries.on_screen(self.tables)))


def _without_quotations(table: Table) -> Table:
    """An exception's message can quote the example that caused it, and a giveaway is a token."""
    hidden = Failure(message="its message is left out")
    results = [
        replace(r, failures=dict.fromkeys(r.failures, hidden), giveaways=[]) for r in table.results
    ]
    return Table(results, table.against.system if table.against else None)
