"""All that a format is given to write."""

from dataclasses import dataclass, field
from functools import cached_property

from sentiboard.reports.baseline import Ruling
from sentiboard.reports.overall import Overall
from sentiboard.reports.reproduction import Request
from sentiboard.reports.results import Result
from sentiboard.reports.size_curves import SizeCurve, size_curves
from sentiboard.reports.slicing import Slicing, slicing_of
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Manifest


@dataclass
class Report:
    tables: list[Table]
    manifests: list[Manifest]
    rulings: list[Ruling]  # against a baseline, if there is one
    runs: dict[str, int]  # how many were computed, reused and so on
    request: Request
    per_class: bool = False  # whether scores by class, and mistakes, are wanted
    text: bool = True  # whether examples may be quoted
    _slicings: dict[Table, list[Slicing]] = field(default_factory=dict, init=False)

    @cached_property
    def curves(self) -> list[SizeCurve]:
        return size_curves(self.tables)

    @property
    def against(self) -> str | None:
        """The row that the others are set against, if there is one."""
        return next((table.against.system for table in self.tables if table.against), None)

    def curve_of(self, table: Table) -> SizeCurve | None:
        return next((curve for curve in self.curves if table in curve.tables), None)

    @cached_property
    def full_size_tables(self) -> list[Table]:
        """All but those of the smaller training sizes of a curve."""
        smaller = [table for curve in self.curves for table in curve.tables[:-1]]
        return [table for table in self.tables if table not in smaller]

    @cached_property
    def main_tables(self) -> list[Table]:
        """One for each dataset: on its own scored set, and at its largest training size."""
        return [table for table in self.full_size_tables if not table.row.further_set]

    @cached_property
    def overall(self) -> Overall | None:
        return Overall.of(self.main_tables)

    def further_tables(self, home: Table) -> list[Table]:
        """Those of the further test sets that the fits of `home` were scored on."""
        if home.row.further_set:
            return []
        return [t for t in self.tables if t.row.further_set and t.row.dataset == home.row.dataset]

    def change_from_home(self, table: Table, result: Result) -> float | None:
        """A score on a further test set, less that of the same fits on their own."""
        if not table.row.further_set or result not in table.complete:
            return None
        for home in self.tables:
            if table in self.further_tables(home):
                twins = (r for r in home.complete if r.has_key_of(result))
                twin = next((r for r in twins if r.seeds == result.seeds), None)
                before = twin.scores(home.metric).mean if twin else None
                after = result.scores(table.metric).mean
                return None if before is None or after is None else after - before
        return None

    def slicings(self, table: Table) -> list[Slicing]:
        if table not in self._slicings:
            of_boards = [column for result in table.results for column in result.row.by]
            columns = dict.fromkeys([*of_boards, *self.request.by])
            found = [slicing_of(table, name) for name in columns]
            self._slicings[table] = list(filter(None, found))
        return self._slicings[table]
