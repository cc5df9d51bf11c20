"""The charts that are made of lines: scores by epoch, and by training size."""

from typing import NamedTuple

from sentiboard.reports.page.axes import Axis
from sentiboard.reports.page.score_plot import worth_plotting
from sentiboard.reports.results import Result
from sentiboard.reports.size_curves import SizeCurve, size_of

_QUANTITIES = {  # the title of each chart, and of its upright axis
    "train_loss": ("Training loss", "loss"),
    "dev_loss": ("Loss on held-out examples", "loss"),
    "dev_score": ("Score on held-out examples", "score"),
}

type Position = tuple[float, float]


class EpochChart(NamedTuple):
    title: str
    y_title: str
    x: Axis
    y: Axis
    lines: list[list[Position]]  # one for each run
    scored: dict[Position, int]  # where the lines are at the epochs that were scored


def scored_epochs(result: Result) -> list[int]:
    """Of each run whose model says which epoch's weights it kept."""
    return [run.training.scored_epoch for run in result.runs if run.training.scored_epoch]


def epoch_charts(result: Result) -> list[EpochChart]:
    charts = []
    for quantity, (title, y_title) in _QUANTITIES.items():
        curves = result.curves(quantity)
        if not any(curves):
            continue
        x = Axis.covering((epoch for curve in curves for epoch in curve), finest=1)
        y = Axis.covering((value for curve in curves for value in curve.values()), intervals=4)
        chart = EpochChart(title, y_title, x, y, [], {})
        for run, curve in zip(result.runs, curves, strict=True):
            positions = {epoch: (x.at(epoch), y.down(value)) for epoch, value in curve.items()}
            chart.lines.append(list(positions.values()))
            if (epoch := run.training.scored_epoch) and epoch in positions:
                chart.scored[positions[epoch]] = epoch
        charts.append(chart)
    return charts


class Point(NamedTuple):
    x: float
    y: float
    bar: tuple[float, float] | None  # the ends of its interval


class SizeChart(NamedTuple):
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]  # by system
    left_out: list[str]


def size_chart(curve: SizeCurve) -> SizeChart | None:
    """None if no row is complete at any size."""
    systems = {result.system for table in curve.tables for result in worth_plotting(table)}
    tables = {r: table for table in curve.tables for r in table.scored if r.system in systems}
    if not tables:
        return None
    intervals = {result: table.interval(result) for result, table in tables.items()}
    means = {result: table.mean(result) for result, table in tables.items()}
    x = Axis(list(map(float, curve.sizes)), logarithmic=True)
    y = Axis.covering([*means.values(), *(end for own in intervals.values() for end in own or ())])
    lines: dict[str, list[Point]] = {name: [] for name in curve.points if name in systems}
    for result, table in tables.items():
        interval = intervals[result]
        bar = (y.down(interval[0]), y.down(interval[1])) if interval else None
        lines[result.system].append(Point(x.at(size_of(table)), y.down(means[result]), bar))
    return SizeChart(x, y, lines, [name for name in curve.points if name not in systems])
