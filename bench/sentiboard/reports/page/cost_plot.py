"""Each system's score against what it costs, with the frontier of those that are worth it."""

from typing import NamedTuple

from sentiboard.errors import printable
from sentiboard.reports.costs import cost_of
from sentiboard.reports.page.axes import Axis
from sentiboard.reports.page.labelling import Box, Label, Position, place_labels, shortened
from sentiboard.reports.page.score_plot import worth_plotting
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table

_LEAST = 0.001  # seconds or megabytes, since a logarithmic axis has no zero
_MOST_NAMED = 30


class Canvas(NamedTuple):
    """Names are placed in pixels, so a phone gets a drawing of its own."""

    name: str
    width: int
    height: int
    letters: int  # in the longest name

    @property
    def frame(self) -> Box:
        """The part inside the axes."""
        return Box(58, 10, self.width - 18, self.height - 44)

    def position(self, across: float, down: float) -> Position:
        """From percentages of the frame."""
        left, top, right, bottom = self.frame
        x, y = left + (right - left) * across / 100, top + (bottom - top) * down / 100
        return round(x, 1), round(y, 1)


_CANVASES = (Canvas("roomy", 860, 380, letters=44), Canvas("cramped", 358, 420, letters=22))


class Point(NamedTuple):
    system: str
    position: Position
    label: Label | None
    is_on_frontier: bool


class Drawing(NamedTuple):
    canvas: Canvas
    points: list[Point]
    frontier: list[Position]  # the corners of its steps, from the cheapest


class CostPlot(NamedTuple):
    cost: str  # as a button names it
    x_title: str
    x: Axis
    y: Axis
    drawings: list[Drawing]
    left_out: list[str]  # systems


def cost_plots(table: Table) -> list[CostPlot]:
    """One for each kind of cost that is known for two systems or more."""
    results = worth_plotting(table)
    costs = {result: cost for result in results if (cost := cost_of(result))}
    to_train = {result: cost.to_train for result, cost in costs.items()}
    to_predict = {result: cost.per_thousand for result, cost in costs.items()}
    sizes = {r: cost.megabytes for r, cost in costs.items() if cost.megabytes is not None}
    kinds = [
        ("time to train", "seconds to train", to_train),
        ("time to predict", "seconds to predict 1,000 texts", to_predict),
        ("size", "megabytes", sizes),
    ]
    if not costs:  # results of format 1 know only the time of a whole run
        kinds = [("time", "seconds a run", {result: result.seconds or 0 for result in results})]
    return [_plot(table, *kind) for kind in kinds if len(kind[-1]) > 1]


def _plot(table: Table, cost: str, unit: str, amounts: dict[Result, float]) -> CostPlot:
    amounts = {result: max(amount, _LEAST) for result, amount in amounts.items()}
    means = [table.mean(result) for result in amounts]
    room = (max(means) - min(means)) / 20  # for the names of the highest and lowest points
    x = Axis.of_ratios(list(amounts.values()))
    y = Axis.covering([min(means) - room, max(means) + room], intervals=6)

    frontier: list[Result] = []
    for result in sorted(amounts, key=amounts.__getitem__):  # among equals, the best is first
        if not frontier or table.metric.sign * (table.mean(result) - table.mean(frontier[-1])) > 0:
            frontier.append(result)

    drawings = []
    by_importance = [*reversed(frontier), *(r for r in amounts if r not in frontier)]
    for canvas in _CANVASES:
        positions = {
            result: canvas.position(x.at(amounts[result]), y.down(table.mean(result)))
            for result in by_importance
        }
        drawings.append(_drawing(canvas, positions, frontier))
    left_out = [result.system for result in table.complete if result not in amounts]
    return CostPlot(cost, f"{unit} (log scale)", x, y, drawings, left_out)


def _drawing(canvas: Canvas, positions: dict[Result, Position], frontier: list[Result]) -> Drawing:
    names = [shortened(printable(result.system), canvas.letters) for result in positions]
    frame = canvas.frame._replace(top=0, right=canvas.width)
    steps = _steps([positions[result] for result in frontier], canvas.frame.right)
    labels = place_labels(list(positions.values()), names[:_MOST_NAMED], steps, frame)
    label_of = dict(zip(positions, labels, strict=False))
    points = [
        Point(result.system, position, label_of.get(result), result in frontier)
        for result, position in positions.items()
    ]
    return Drawing(canvas, points, steps)


def _steps(frontier: list[Position], right_edge: float) -> list[Position]:
    """A score can be had for any greater cost too, so the line runs level until a better one."""
    ends = [*(x for x, _ in frontier[1:]), right_edge]
    corners = []
    for (x, y), end in zip(frontier, ends, strict=True):
        corners += [(x, y), (end, y)]
    return corners
