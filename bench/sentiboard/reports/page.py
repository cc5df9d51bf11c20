"""The HTML report: one file that needs no network. The templates do the escaping."""

from collections import defaultdict
from typing import Any, NamedTuple

import jinja2
import numpy as np

from sentiboard.errors import printable
from sentiboard.reports import baseline, breakdowns, charts, experiments, mistake_sheets, summaries
from sentiboard.reports.charts import Axis
from sentiboard.reports.marks import collapse_of
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Explanation, Specimen

_LISTED_EXAMPLES = 100
_QUICKEST = 0.01  # seconds; the time axis starts no lower
_SENTIMENT_HUES = {"very negative": 0, "negative": 20, "positive": 195, "very positive": 225}


class Explained(NamedTuple):
    specimen: Specimen
    explanation: Explanation
    gold: str
    predicted: str


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sentiboard.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "label": summaries.label}
    helpers: dict[str, Any] = {
        "summaries": summaries,
        "breakdowns": breakdowns,
        "charts": charts,
        "mistake_sheets": mistake_sheets,
        "explained": _explained,
        "zip": zip,
    }
    environment.globals |= helpers
    return environment


def as_page(report: Report) -> str:
    tables = report.tables
    overviews = [baseline.as_sheet(report.rulings), *experiments.overviews(report)]
    if report.overall:
        overviews.append(experiments.overall_standings(report.overall))
    overviews += [experiments.side_by_side(report, table) for table in tables]
    rows = [table.row for table in report.main_tables]
    names = [summaries.with_note(row.curve or row.dataset, row.note) for row in rows]
    template = _templates().get_template("page.html")
    return template.render(
        name=", ".join(dict.fromkeys(names)),
        overviews=[sheet for sheet in overviews if sheet.rows],
        curves=[(experiments.by_size(one), charts.size_chart(one)) for one in report.curves],
        sections=[_section(table, report) for table in tables],
        commands=list(dict.fromkeys(manifest.command for manifest in report.manifests)),
        environment=_environment([result for table in tables for result in table.finished]),
    )


def _as_text(value: object) -> object:
    """Spell out control codes, since the page may go to a terminal. Our own markup is kept."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _scores(table: Table) -> dict[str, Any]:
    """What the templates need to plot the scores of a table."""
    # A row that predicts one class would squash the plots, and says nothing about examples.
    telling = [r for r in table.scored if collapse_of(r) != "one class"] or table.scored
    scores = {result: result.scores(table.metric) for result in telling}
    intervals = {result: table.interval(result) for result in telling}
    plotted: list[float] = []
    for result in telling:
        plotted += scores[result].values
        plotted += intervals[result] or ()
    return {
        "table": table,
        "metric": table.metric.title,
        "scores": scores,
        "intervals": intervals,
        "left_out": [result.system for result in table.scored if result not in telling],
        "score_axis": Axis.covering(plotted),
    }


def _section(table: Table, report: Report) -> dict[str, Any]:
    """What the templates need for the part of the page that is about one table."""
    if not table.scored:
        return {"table": table}
    section = _scores(table)
    finished = table.finished
    scored = table.examples
    telling = list(section["scores"])
    seconds = {result: max(result.seconds or 0, _QUICKEST) for result in telling}
    has_texts = report.text and scored.texts is not None
    # An id with its gold label gives away a test set's answers, even without the text.
    difficult = breakdowns.difficult_examples(telling, _LISTED_EXAMPLES) if has_texts else []
    return section | {
        "seconds": seconds,
        "mean_axis": Axis.covering(spread.mean or 0 for spread in section["scores"].values()),
        "time_axis": Axis.of_decades(list(seconds.values())),
        "classes": scored.classes,
        "colours": _colours(scored.classes),
        "slices": _slices(table),
        "by_columns": [experiments.by_column(table, one) for one in report.slicings(table)],
        "difficult": difficult,
        "has_texts": has_texts,
        "files": {name: digest for r in finished for name, digest in r.row.files.items()},
        "data": finished[0].row.key_parts["data"],
    }


def _slices(table: Table) -> Sheet:
    pickers = breakdowns.slices(table.examples)
    scored = table.examples
    headers = [f"{name} ({len(pick(scored)) // scored.copies:,})" for name, pick in pickers.items()]
    rows = []
    for result in table.finished:
        scores = [breakdowns.slice_score(result, pick, table.metric) for pick in pickers.values()]
        rows.append([summaries.label(result), *map(number, scores)])
    return Sheet("", ["system", *headers], rows)


def _explained(result: Result) -> list[Explained]:
    """What the first seed's model said about the specimens."""
    answers = result.first
    scored = answers.scored
    specimens = scored.texts.specimens if scored.texts else []
    return [
        Explained(
            specimen,
            explanation,
            gold=scored.classes[scored.gold[specimen.row]],
            predicted=result.answer_names[answers.classes[specimen.row]],
        )
        for specimen, explanation in zip(specimens, answers.run.explanations, strict=False)
    ]


def _colours(classes: list[str]) -> list[str]:
    """A colour for each class.

    Sentiments run from orange to blue, which colour-blind readers can tell apart. Other classes
    are spread evenly round the colour wheel.
    """
    sentiments = {name: f"hsl({hue} 75% 50%)" for name, hue in _SENTIMENT_HUES.items()}
    sentiments["neutral"] = "#a8adb5"
    if all(name in sentiments for name in classes):
        return [sentiments[name] for name in classes]
    hues = np.linspace(20, 380, len(classes), endpoint=False)
    return [f"hsl({hue:.0f} 65% 50%)" for hue in hues]


def _environment(results: list[Result]) -> dict[str, str]:
    """Every value that each fact about the machine and its libraries took."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for run in result.runs:
            for name, value in run.environment.items():
                values[name][value] = None
    return {name: "; ".join(seen) for name, seen in values.items()}
