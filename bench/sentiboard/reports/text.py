"""The leaderboard for a terminal and in Markdown."""

from sentiboard.reports import baseline, experiments, findings, mistake_sheets, sheets, summaries
from sentiboard.reports.report import Report
from sentiboard.reports.reproduction import commands_for
from sentiboard.reports.sheets import Sheet
from sentiboard.reports.suggestion import after_the_starter
from sentiboard.reports.verdicts import Table


def as_table(report: Report) -> str:
    return "\n\n\n".join(map(sheets.as_terminal, on_screen(report)))


def as_markdown(report: Report) -> str:
    commands = commands_for(report.manifests, report.request)
    shown = [*on_screen(report), summaries.provenance(report.tables, commands)]
    return "\n\n".join(map(sheets.as_markdown, shown))


def on_screen(report: Report) -> list[Sheet]:
    shown = [*experiments.overviews(report), *map(experiments.by_size, report.curves)]
    for table in report.tables:
        shown += _sheets_of(table, report)
    shown += [experiments.side_by_side(report, table) for table in report.tables]
    if report.overall:
        shown.append(experiments.overall_standings(report.overall))
    shown.append(baseline.as_sheet(report.rulings))
    closing = [*findings.as_sheets(report), after_the_starter(report.manifests)]
    return [sheet for sheet in shown if sheet.rows] + [sheet for sheet in closing if sheet.notes]


def _sheets_of(table: Table, report: Report) -> list[Sheet]:
    shown = []
    if experiments.needs_standings(report, table):
        shown.append(summaries.standings(table))
        if not table.row.further_set:
            shown += [summaries.variance(table), summaries.costs(table)]
    if report.per_class:
        shown += [mistake_sheets.classes_of_all(table), *mistake_sheets.mistakes_of_all(table)]
    return shown + [experiments.by_column(table, slicing) for slicing in report.slicings(table)]
