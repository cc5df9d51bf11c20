"""The geometry of the page's charts. Positions are percentages, so that text keeps its size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sentiboard.reports.results import Result
from sentiboard.reports.size_curves import SizeCurve

_CURVES = {"train_loss": "Training loss", "dev_loss": "Dev loss", "dev_score": "Dev score"}
# Pixels in a drawn tree.
_LETTER = 8
_GAP = 12
_LEVEL = 22


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    @staticmethod
    def covering(values: Iterable[float], intervals: int = 5, finest: float = 0.001) -> Axis:
        """Round ticks, from at or below the least value to at or above the greatest."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        # The step is the least of 1, 2, 5 or 10 times a power of ten that is large enough.
        rough = max((high - low) / intervals, finest, abs(high) * 1e-6)
        power = 10 ** math.floor(math.log10(rough))
        step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(first + 1, math.ceil(high / step - 1e-9))
        return Axis([round(n * step, 9) for n in range(first, last + 1)])

    @staticmethod
    def of_decades(values: Sequence[float]) -> Axis:
        """A logarithmic axis that covers the values, with a tick at each power of ten."""
        first = math.floor(math.log10(min(values)))
        last = math.floor(math.log10(max(values))) + 1
        return Axis([10.0**power for power in range(first, last + 1)], logarithmic=True)

    def at(self, value: float) -> float:
        """How far along the axis a value lies, as a percentage."""
        scale = math.log10 if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return round(100 * (scale(value) - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """How far from the top of a vertical axis a value lies, since a page measures downwards."""
        return round(100 - self.at(value), 2)


class Curves(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: list[list[tuple[float, float]]]  # one for each seed


def learning_curves(result: Result) -> list[Curves]:
    charts = []
    for key, title in _CURVES.items():
        curves = [curve for curve in result.curves(key) if curve]
        if curves:
            x = Axis.covering((epoch for curve in curves for epoch in curve), finest=1)
            y = Axis.covering((value for curve in curves for value in curve.values()), intervals=4)
            lines = [[(x.at(epoch), y.down(curve[epoch])) for epoch in curve] for curve in curves]
            charts.append(Curves(title, x, y, lines))
    return charts


class Point(NamedTuple):
    x: float
    y: float
    bar: tuple[float, float] | None  # the ends of its interval


class SizeChart(NamedTuple):
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]  # by system


def size_chart(curve: SizeCurve) -> SizeChart | None:
    """None if no run has finished."""
    intervals = {r: table.interval(r) for table in curve.tables for r in table.scored}
    means = {r: r.scores(table.metric).mean or 0.0 for table in curve.tables for r in table.scored}
    if not means:
        return None
    x = Axis(list(map(float, curve.sizes)), logarithmic=True)
    y = Axis.covering([*means.values(), *(end for own in intervals.values() for end in own or ())])
    lines: dict[str, list[Point]] = {system: [] for system in curve.points}
    for size, table in zip(curve.sizes, curve.tables, strict=True):
        for result in table.scored:
            interval = intervals[result]
            bar = (y.down(interval[0]), y.down(interval[1])) if interval else None
            lines[result.system].append(Point(x.at(size), y.down(means[result]), bar))
    return SizeChart(x, y, lines)


class Node(NamedTuple):
    x: float
    y: float
    word: str | None
    children: tuple[Node, ...]


class TreeDrawing(NamedTuple):
    width: int
    height: int
    nodes: list[Node]


def draw_tree(tokens: list[str], children: list[tuple[int, int]]) -> TreeDrawing:
    """Words along the bottom, and each parent above the middle of its two children. In pixels."""
    heights: list[int] = []  # a leaf has negative children, and the root comes last
    for left, right in children:
        heights.append(0 if left < 0 else 1 + max(heights[left], heights[right]))
    nodes: list[Node] = []
    words = iter(tokens)
    edge = 0  # where the next word begins
    for (left, right), height in zip(children, heights, strict=True):
        y = _GAP + (heights[-1] - height) * _LEVEL
        if left < 0:
            word = next(words)
            width = _LETTER * len(word) + _GAP
            nodes.append(Node(edge + width / 2, y, word, ()))
            edge += width
        else:
            below = (nodes[left], nodes[right])
            nodes.append(Node((below[0].x + below[1].x) / 2, y, None, below))
    return TreeDrawing(edge, heights[-1] * _LEVEL + 4 * _GAP, nodes)
