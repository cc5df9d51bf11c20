"""Filling in the page's templates, which do the escaping."""

from collections import defaultdict
from datetime import date
from typing import Any

import jinja2

from sentiboard.errors import printable
from sentiboard.reports import baseline, experiments, findings, mistake_sheets, notes, summaries
from sentiboard.reports.breakdowns import SMALLEST_SLICE
from sentiboard.reports.mistakes import mistakes_of
from sentiboard.reports.page import curves, examples, glossary, widths
from sentiboard.reports.page.axes import Axis
from sentiboard.reports.page.chapters import Chapter
from sentiboard.reports.page.labelling import shortened
from sentiboard.reports.page.score_plot import score_plot
from sentiboard.reports.page.trees import draw_tree
from sentiboard.reports.report import Report
from sentiboard.reports.reproduction import commands_for
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import number
from sentiboard.reports.verdicts import Table


def as_page(report: Report) -> str:
    numbered = enumerate(report.full_size_tables, 1)
    chapters = [Chapter(f"set-{place}", table, report) for place, table in numbered]
    results = [result for table in report.tables for result in table.finished]
    last_words = ["--output", "report.html"]
    if results and not any(chapter.has_texts for chapter in chapters):
        last_words.insert(0, "--no-text")
    names = [chapter.name for chapter in chapters if chapter.table in report.main_tables]
    template = _templates().get_template("page.html")
    return template.render(
        names=list(dict.fromkeys(names)),
        report=report,
        chapters=chapters,
        rulings=baseline.as_sheet(report.rulings),
        dates=_dates(results),
        commands=commands_for(report.manifests, report.request, last_words),
        digests=_digests(report.tables),
        environment=_environment(results),
    )


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sentiboard.reports.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"number": number, "label": summaries.label, "some": notes.some}
    helpers: dict[str, Any] = {
        "Axis": Axis,
        "SMALLEST_SLICE": SMALLEST_SLICE,
        "curves": curves,
        "draw_tree": draw_tree,
        "examples": examples,
        "experiments": experiments,
        "findings": findings,
        "glossary": glossary,
        "mistake_sheets": mistake_sheets,
        "mistakes_of": mistakes_of,
        "notes": notes,
        "score_plot": score_plot,
        "summaries": summaries,
        "shortened": shortened,
        "widths": widths,
        "zip": zip,
    }
    environment.globals |= helpers
    return environment


def _as_text(value: object) -> object:
    """Spell out control codes, since the page may go to a terminal. Our own markup is kept."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _dates(results: list[Result]) -> str:
    """When the runs were trained. The day of the report would change a page that has not."""
    stamps = {run.created[:10] for result in results for run in result.runs if run.created}
    days = [date.fromisoformat(stamp) for stamp in sorted(stamps)]
    ends = dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days[:1] + days[-1:])
    return " to ".join(ends)


def _digests(tables: list[Table]) -> dict[str, str]:
    digests = {}
    for table in tables:
        for result in table.finished:
            digests[f"{table.row.dataset_spec}, as split"] = result.row.key_parts["data"]
            digests |= result.row.files
    return digests


def _environment(results: list[Result]) -> dict[str, str]:
    """Every value that each fact about the machine and its libraries took."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for run in result.runs:
            for name, value in run.environment.items():
                values[name][value] = None
    return {name: "; ".join(seen) for name, seen in values.items()}
