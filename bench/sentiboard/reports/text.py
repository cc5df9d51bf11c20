"""The leaderboard for a terminal, in Markdown and in LaTeX."""

from dataclasses import replace

from sentiboard.reports import baseline, sheets, summaries
from sentiboard.reports.report import Report
from sentiboard.reports.sheets import Sheet

_PAGE = 36  # rows
_NOT_ON_PAPER = ("variance", "min", "max", "secs")


def as_table(report: Report) -> str:
    return "\n\n\n".join(map(sheets.as_terminal, on_screen(report)))


def as_markdown(report: Report) -> str:
    commands = [manifest.command for manifest in report.manifests]
    shown = [*on_screen(report), summaries.provenance(report.tables, commands)]
    return "\n\n".join(map(sheets.as_markdown, shown))


def as_latex(report: Report) -> str:
    shown = summaries.overviews(report.tables)
    for table in report.tables:
        standings = summaries.standings(table)
        columns = [n for n, header in enumerate(standings.headers) if header not in _NOT_ON_PAPER]
        shown.append(standings.keeping(columns))
        if report.per_class:
            shown.append(summaries.per_class(table))
    drawn = [sheets.as_latex(page) for sheet in shown for page in _pages(sheet)]
    return "\n\n".join([r"% Needs \usepackage{booktabs}", *drawn])


def on_screen(report: Report) -> list[Sheet]:
    shown = summaries.overviews(report.tables)
    for table in report.tables:
        shown += [summaries.standings(table), summaries.variance(table)]
        if report.per_class:
            shown.append(summaries.per_class(table))
    shown.append(baseline.as_sheet(report.rulings))
    return [sheet for sheet in shown if sheet.rows]


def _pages(sheet: Sheet) -> list[Sheet]:
    return [
        replace(
            sheet,
            title=f"{sheet.title}, continued" if top else sheet.title,
            rows=sheet.rows[top : top + _PAGE],
        )
        for top in range(0, len(sheet.rows), _PAGE)
    ]
