"""Scores against the number of training examples."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sentiboard.reports.ranking import Verdict, verdicts_on
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.verdicts import Table


@dataclass(eq=False)
class SizeCurve:
    """Tables that differ only in `train_size`, from the smallest."""

    tables: list[Table]

    @property
    def name(self) -> str:
        return self.tables[0].row.curve

    @property
    def sizes(self) -> list[int]:
        return [size_of(table) for table in self.tables]

    @cached_property
    def points(self) -> dict[str, dict[Table, Result]]:
        """By system, in their order at the largest size."""
        points: dict[str, dict[Table, Result]] = defaultdict(dict)
        for table in reversed(self.tables):
            for result in table.results:
                points[result.system][table] = result
        return dict(points)

    @property
    def last_two(self) -> tuple[Table, Table]:
        """The tables of the two largest sizes. `none` may come to a size that was named too."""
        smaller = [table for table in self.tables if size_of(table) < self.sizes[-1]]
        return smaller[-1], self.tables[-1]

    @cached_property
    def last_step(self) -> dict[Result, Verdict]:
        """Each result at the largest size, against its system at the size before."""
        smaller, larger = self.last_two
        pairs = [
            (own[larger], own[smaller])
            for own in self.points.values()
            if own.get(larger) in larger.judged and own.get(smaller) in smaller.judged
        ]
        pairs = [pair for pair in pairs if comparable(*pair)]
        if not pairs:
            return {}
        both = Table([result for pair in pairs for result in pair], [larger.metric])
        gaps = {more: gap for more, fewer in pairs if (gap := both.estimate(more, fewer))}
        return verdicts_on(gaps, larger.metric.sign)


def size_of(table: Table) -> int:
    """`train_size=none` stands for as many examples as there are."""
    return table.row.train_size or max(result.trained_on or 0 for result in table.results)


def size_curves(tables: list[Table]) -> list[SizeCurve]:
    families = defaultdict(list)
    for table in tables:
        row = table.row
        if row.curve and size_of(table):
            data = next((r.row.key_parts["data"] for r in table.results if r.row.key_parts), "")
            families[row.curve, data, row.split, row.folds, table.metric.name].append(table)
    curves = [SizeCurve(sorted(family, key=size_of)) for family in families.values()]
    return [curve for curve in curves if len(set(curve.sizes)) > 1]
