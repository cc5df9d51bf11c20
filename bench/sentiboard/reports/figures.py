"""The leaderboard as one figure, with a panel for each scored set and for each curve of sizes."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from sentiboard.errors import printable
from sentiboard.reports import experiments, notes, summaries
from sentiboard.reports.marks import collapse_of
from sentiboard.reports.names import without_paths
from sentiboard.reports.overall import Overall
from sentiboard.reports.ranking import Verdict
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.size_curves import SizeCurve
from sentiboard.reports.verdicts import Table

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a dollar sign in a name stays one
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "sentiboard",
}
# Without dates, the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Producer": "Sentiboard figures", "CreationDate": None},
    "png": {"Software": "Sentiboard"},
    "svg": {"Creator": "Sentiboard", "Date": None},
}
_WIDTH = 7.0  # inches, as across a page of two columns
_LINE = 0.2  # inches for each system
_CURVE_HEIGHT = 3.0
_DOTS_PER_INCH = 200
_MOST_PIXELS = 30_000
_LONGEST_NAME = 40
_BLUE, _PALE_BLUE, _INK, _GREY = "#0b5cad", "#c6dcf5", "#1f2328", "#59636e"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vP"

log = logging.getLogger("sentiboard")

Shorten = Callable[[str], str]


class Mark(NamedTuple):
    """One system in one panel. Without a mean, its `remark` stands in its place."""

    mean: float | None = None
    interval: tuple[float, float] | None = None
    seeds: tuple[float, ...] = ()
    remark: str = ""
    verdict: Verdict | None = None  # against the row that `--against` named


class Panel(NamedTuple):
    title: str
    metric: str
    marks: dict[str, Mark]  # by system


def as_pdf(report: Report) -> bytes:
    return _drawn(report, "pdf")


def as_png(report: Report) -> bytes:
    return _drawn(report, "png")


def as_svg(report: Report) -> str:
    return _drawn(report, "svg").decode().removesuffix("\n")


def _drawn(report: Report, format: str) -> bytes:
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = figure_of(report)
        resolution = min(_DOTS_PER_INCH, _MOST_PIXELS / figure.get_figheight())
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=resolution, metadata=_METADATA[format])
    # The text of an SVG is set by its viewer, which has more fonts.
    if format != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("The figure's font lacks some characters of your names; an .svg shows them")
    return file.getvalue()


def figure_of(report: Report) -> Figure:
    shorten = without_paths(report.tables)
    labels = _labels(report, shorten)
    tables = [table for table in report.tables if experiments.needs_standings(report, table)]
    panels = [_panel_of(table, shorten) for table in tables]
    if report.overall:
        panels.append(_overall_panel(report.overall))
    against = report.against
    columns = _columns_for(len(panels), most=2 if against else 4)
    caption = _caption(report, bool(panels), against and shorten(against))

    heights = [_CURVE_HEIGHT] * len(report.curves)
    if panels:
        heights.insert(0, math.ceil(len(panels) / columns) * (_LINE * len(labels) + 0.9))
    heights.append(0.15 * len(caption.splitlines()) + 0.1)
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    bands = list(figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat)
    bands.pop().text(0.01, 0.5, caption, color=_GREY, va="center", fontsize=7)
    if panels:
        _draw_panels(bands.pop(0), panels, columns, labels)
    for band, curve in zip(bands, report.curves, strict=True):
        _draw_curve(band.subplots(), curve, labels, shorten)
    return figure


def _labels(report: Report, shorten: Shorten) -> dict[str, str]:
    """What each system is called, in the one order that every panel has."""
    order = [entrant.system for entrant in report.overall.entrants] if report.overall else []
    results: dict[str, list[Result]] = {system: [] for system in order}
    for table in [*report.main_tables, *report.tables]:
        for result in table.results:
            results.setdefault(result.system, []).append(result)
    return {system: _cut(shorten(summaries.label_of(own))) for system, own in results.items()}


def _cut(name: str) -> str:
    """From the middle, since two long names often differ only at their ends."""
    name, half = printable(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


def _columns_for(panels: int, most: int) -> int:
    lines = max(1, math.ceil(panels / most))
    return max(1, math.ceil(panels / lines))


def _caption(report: Report, has_panels: bool, against: str | None) -> str:
    sentences = []
    if has_panels:
        sentences.append("A dot is a seed, the upright line their mean, the band its 95% interval.")
    if report.curves:
        sentences.append("Bars on a curve are 95% intervals.")
    if against:
        sentences.append(f"Beside each panel: the difference from {against}, and its adjusted p.")
    sentences += notes.about_marks(result for table in report.tables for result in table.results)
    return textwrap.fill(printable(" ".join(sentences)), 130)


def _panel_of(table: Table, shorten: Shorten) -> Panel:
    # A row that predicts one class would squash the others together.
    telling = [r for r in table.scored if collapse_of(r) != "one class"] or table.scored
    marks = {}
    for result in table.results:
        scores, verdict = result.scores(table.metric), table.beside_reference(result)
        if result in telling:
            seeds = tuple(scores.values)
            marks[result.system] = Mark(scores.mean, table.interval(result), seeds, "", verdict)
        elif result in table.scored:
            marks[result.system] = Mark(remark=f"{scores.mean:.3f}, one class", verdict=verdict)
        else:
            marks[result.system] = Mark(remark="no score" if result.answers else result.status)
    return Panel(shorten(summaries.title(table)), table.metric.title, marks)


def _overall_panel(overall: Overall) -> Panel:
    marks = {}
    for entrant in overall.entrants:
        verdict = overall.beside_reference(entrant)
        if overall.lacking(entrant):
            marks[entrant.system] = Mark(remark="not ranked")
        elif all(collapse_of(result) == "one class" for result in entrant.results.values()):
            remark = f"{overall.mean(entrant):.3f}, one class"
            marks[entrant.system] = Mark(remark=remark, verdict=verdict)
        else:
            interval = overall.interval(entrant)
            marks[entrant.system] = Mark(overall.mean(entrant), interval, verdict=verdict)
    title = f"Overall: the mean of {len(overall.tables)} datasets"
    return Panel(title, overall.metric.title, marks)


def _draw_panels(
    band: SubFigure, panels: list[Panel], columns: int, labels: dict[str, str]
) -> None:
    grid = band.subplots(math.ceil(len(panels) / columns), columns, squeeze=False)
    for number, axes in enumerate(grid.flat):
        if number >= len(panels):
            axes.remove()
            continue
        panel = panels[number]
        name, _, scoring = printable(panel.title).rpartition(": ")
        scoring = scoring.removeprefix("scored on ")
        lines = [textwrap.fill(line, 88 // columns) for line in (name, scoring)]
        axes.set_title("\n".join(lines), loc="left")
        axes.set_xlabel(printable(panel.metric))
        axes.set_yticks(range(len(labels)), list(labels.values()))
        axes.tick_params(axis="y", length=0, labelleft=number % columns == 0)
        axes.xaxis.set_major_locator(MaxNLocator(max(4, 12 // columns), steps=[1, 2, 5, 10]))
        axes.grid(axis="x", color="#e1e4e8")
        axes.set_axisbelow(True)
        for line, system in enumerate(labels):
            _draw_mark(axes, line, panel.marks.get(system, Mark()))
        axes.set_ylim(len(labels) - 0.5, -0.5)


def _draw_mark(axes: Axes, line: int, mark: Mark) -> None:
    if mark.interval:
        axes.plot(mark.interval, [line, line], color=_PALE_BLUE, lw=8, solid_capstyle="butt")
    heights = [line + 0.15 * (number % 3 - 1) for number in range(len(mark.seeds))]
    axes.plot(mark.seeds, heights, "o", color=_BLUE, markersize=2.5, alpha=0.7, mew=0)
    if mark.mean is not None:
        axes.plot([mark.mean, mark.mean], [line - 0.35, line + 0.35], color=_INK, lw=1.2)
    beside: dict[str, Any] = {
        "transform": axes.get_yaxis_transform(),
        "va": "center",
        "fontsize": 7,
    }
    if mark.remark:
        axes.text(0.02, line, mark.remark, color=_GREY, **beside)
    if mark.verdict:
        p_value = summaries.p_text(mark.verdict.p_value)
        relation = "" if p_value.startswith("<") else "="
        axes.text(1.02, line, f"{mark.verdict.gap.value:+z.3f}, p{relation}{p_value}", **beside)


def _draw_curve(axes: Axes, curve: SizeCurve, labels: dict[str, str], shorten: Shorten) -> None:
    styles = zip(labels, cycle(_COLOURS), cycle(_MARKERS))
    for number, (system, colour, marker) in enumerate(styles):
        shift = 1.02 ** (number - (len(labels) - 1) / 2) if len(labels) < 12 else 1  # bars overlap
        sizes, means = [], []
        for size, table in zip(curve.sizes, curve.tables, strict=True):
            result = curve.points.get(system, {}).get(table)
            if result and result in table.scored:
                sizes.append(size * shift)
                means.append(result.scores(table.metric).mean or 0.0)
                if interval := table.interval(result):
                    axes.plot([sizes[-1], sizes[-1]], interval, color=colour, lw=1, alpha=0.6)
        if sizes:
            # Matplotlib leaves a name that begins with an underscore out of the legend.
            name = f"\N{ZERO WIDTH SPACE}{labels[system]}"
            axes.plot(sizes, means, marker=marker, markersize=3.5, color=colour, lw=1.2, label=name)
    largest = curve.tables[-1]
    name = summaries.with_note(shorten(curve.name), largest.row.note)
    title = printable(f"{name}: {shorten(summaries.scoring_of(largest))}")
    axes.set_title(textwrap.fill(title, 80), loc="left")
    axes.set_xscale("log")
    axes.set_xticks(curve.sizes, [f"{size:,}" for size in curve.sizes])
    axes.minorticks_off()
    axes.set_xlabel("training examples")
    axes.set_ylabel(printable(largest.metric.title))
    axes.grid(axis="y", color="#e1e4e8")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
