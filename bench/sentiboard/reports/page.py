"""The HTML report: one file that needs no network. The templates do the escaping."""

from collections import defaultdict
from typing import Any, NamedTuple

import jinja2
import numpy as np

from sentiboard.errors import printable
from sentiboard.reports import METRIC_NAMES, breakdowns, charts, summaries
from sentiboard.reports.charts import Axis
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Explanation, Manifest, Specimen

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
        "explained": _explained,
        "zip": zip,
    }
    environment.globals |= helpers
    return environment


def as_plot(tables: list[Table]) -> str:
    """Every seed's score with its row's interval, as one SVG image."""
    sections = [_scores(table) for table in tables if table.finished]
    return _templates().get_template("plot.svg").render(sections=sections)


def as_page(
    tables: list[Table], manifests: list[Manifest], rulings: list[Sheet], text: bool
) -> str:
    names = dict.fromkeys(summaries.dataset_label(table) for table in tables)
    return (
        _templates()
        .get_template("page.html")
        .render(
            name=", ".join(names),
            overviews=rulings + ([summaries.overview(tables)] if len(tables) > 1 else []),
            sections=[_section(table, text) for table in tables],
            commands=list(dict.fromkeys(manifest.command for manifest in manifests)),
            environment=_environment([result for table in tables for result in table.finished]),
        )
    )


def _as_text(value: object) -> object:
    """The page may be printed to a terminal. Markup is the templates' own, and stays."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _scores(table: Table) -> dict[str, Any]:
    # A row that predicts one class would squash the plots, and says nothing about examples.
    telling = [r for r in table.finished if "one class" not in table.marks[r]] or table.finished
    scores = {result: result.scores[table.metric] for result in telling}
    intervals = {result: table.interval(result) for result in telling}
    spans = [value for r in telling for value in [*scores[r].values, *(intervals[r] or ())]]
    return {
        "table": table,
        "metric": METRIC_NAMES[table.metric],
        "scores": scores,
        "intervals": intervals,
        "left_out": [result.system for result in table.finished if result not in telling],
        "score_axis": Axis.covering(spans),
    }


def _section(table: Table, text: bool) -> dict[str, Any]:
    if not (finished := table.finished):
        return {"table": table}
    section, split = _scores(table), finished[0].first.split
    telling = list(section["scores"])
    seconds = {result: max(result.seconds or 0, _QUICKEST) for result in telling}
    has_texts = text and split.texts is not None
    # An id with its gold label gives away a test set's answers, even without the text.
    difficult = breakdowns.difficult_examples(telling, _LISTED_EXAMPLES) if has_texts else []
    return section | {
        "seconds": seconds,
        "mean_axis": Axis.covering(spread.mean or 0 for spread in section["scores"].values()),
        "time_axis": Axis.of_decades(list(seconds.values())),
        "classes": split.scored.classes,
        "colours": _colours(split.scored.classes),
        "slices": _slices(table),
        "difficult": difficult,
        "has_texts": has_texts,
        "files": {name: digest for r in finished for name, digest in r.row.files.items()},
        "data": finished[0].row.key_parts["data"],
    }


def _slices(table: Table) -> Sheet:
    split = table.finished[0].first.split
    pickers = breakdowns.slices(split)
    rows = [
        [
            summaries.label(result),
            *(number(breakdowns.slice_score(result, p)) for p in pickers.values()),
        ]
        for result in table.finished
    ]
    return Sheet(
        "", ["system", *(f"{n} ({len(pick(split)):,})" for n, pick in pickers.items())], rows
    )


def _explained(result: Result) -> list[Explained]:
    """What the first seed's model said about the specimens."""
    answers = result.first
    texts, classes = answers.split.texts, answers.split.scored.classes
    return [
        Explained(
            one, said, classes[answers.split.gold[one.row]], classes[answers.predictions[one.row]]
        )
        for one, said in zip(
            texts.specimens if texts else [], answers.run.outcome.explanations, strict=False
        )
    ]


def _colours(classes: list[str]) -> list[str]:
    """Orange to blue for sentiment, which colour-blind readers can tell apart. Else a wheel."""
    if {*classes} <= {*_SENTIMENT_HUES, "neutral"}:
        return [
            f"hsl({_SENTIMENT_HUES[c]} 75% 50%)" if c != "neutral" else "#a8adb5" for c in classes
        ]
    return [f"hsl({hue:.0f} 65% 50%)" for hue in np.linspace(20, 380, len(classes), endpoint=False)]


def _environment(results: list[Result]) -> dict[str, str]:
    """Every value that each fact about the machine and its libraries took."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for answers in result.answers.values():
            for name, value in answers.run.environment.items():
                values[name][value] = None
    return {name: "; ".join(seen) for name, seen in values.items()}
