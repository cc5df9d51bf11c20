"""Rows for programs: JSON, CSV and data frames."""

import csv
import io
import json
from dataclasses import asdict
from typing import Any

from sentiboard.errors import InputError, printable
from sentiboard.reports.marks import marks_of
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.scoring.metric import USUAL_METRICS, Metric
from sentiboard.store.records import giveaway_note

_JSON_FORMAT = 1  # of the report, whose fields have only been added to
_COUNTED = ("seeds", "failed_seeds", "unfinished_seeds", "trials")
_JOINED = ("marks", "dataset_remarks", "unscored_classes")
_NOT_FLAT = ("beats", "errors", "keys", "environment")


def as_json(report: Report) -> str:
    content = {"format": _JSON_FORMAT, "rows": rows_of(report.tables), "runs": report.runs}
    if report.rulings:
        content["baseline"] = [ruling._asdict() for ruling in report.rulings]
    return json.dumps(content, indent=2)


def as_csv(report: Report) -> str:
    rows = flat_rows_of(report.tables)
    headers = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if rows:
        writer.writerow(map(_inert, headers))
    writer.writerows([_inert(row.get(name)) for name in headers] for row in rows)
    return text.getvalue().removesuffix("\n")


def rows_of(tables: list[Table]) -> list[dict[str, Any]]:
    rows = []
    for table in tables:
        marks = marks_of(table)
        rows += [_nested(table, result, marks[result]) for result in table.results]
    return rows


def flat_rows_of(tables: list[Table]) -> list[dict[str, Any]]:
    """With one plain value a column."""
    metrics = {metric.name for table in tables for metric in table.metrics}
    return [_flat(row, metrics) for row in rows_of(tables)]


def _nested(table: Table, result: Result, marks: list[str]) -> dict[str, Any]:
    row, rank = result.row, table.ranks.get(result)
    standing = {
        "dataset": row.dataset,
        "system": result.system,
        "spec": row.spec,
        "split": row.split,
        "examples": result.examples,
        "metric": table.metric.name,
        "status": result.status,
        "seeds": result.seeds,
        "failed_seeds": sorted(result.failures),
        "seconds": result.seconds,
        "rank": list(rank) if rank else None,
    }
    # The usual metrics come first, so that their columns stay put whichever metric ranks.
    scores: dict[str, Any] = dict.fromkeys(USUAL_METRICS)
    scores |= {metric.name: _summary(table, result, metric) for metric in table.metrics}
    details = _details(table, result, marks)
    if clashes := scores.keys() & {*standing, *details}:
        raise InputError(f"a row has a field called {min(clashes)}; give the metric another name")
    return standing | scores | details


def _summary(table: Table, result: Result, metric: Metric) -> dict[str, Any]:
    low, high = table.interval(result, metric) or (None, None)
    return {**asdict(result.scores(metric)), "low": low, "high": high}


def _details(table: Table, result: Result, marks: list[str]) -> dict[str, Any]:
    row = result.row
    verdicts = {other.system: table.verdicts.get((result, other)) for other in table.judged}
    remarks = [*row.remarks, *row.cautions]
    if row.giveaways:
        remarks.append(giveaway_note([]))  # the tokens are text, which these rows never quote
    return {
        "beats": [system for system, verdict in verdicts.items() if verdict and verdict.won],
        "seed_share": table.seed_share(result),
        "unsteady": result.churn,
        "marks": marks,
        "dataset_note": row.note or None,
        "dataset_remarks": remarks,
        "chosen": row.chosen,
        "trials": {trial.setting: trial.score for trial in row.trials},
        "no_class": result.no_class,
        "uses_node_labels": row.uses_node_labels,
        "dev_score": result.dev_score,
        "coverage": result.coverage,
        "skipped": row.skipped,
        "errors": {str(seed): failure.message for seed, failure in sorted(result.failures.items())},
        "keys": result.keys,
        "environment": result.environment,
        "unfinished_seeds": sorted(result.unfinished),
        "unscored_classes": result.unscored_classes,
        "stopped_by": row.metric if row.stopped_by_metric else None,
    }


def _flat(row: dict[str, Any], metrics: set[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, value in row.items():
        if name in metrics:
            columns |= {f"{name}_{part}": value[part] for part in value if part != "values"}
        elif name in _COUNTED:
            columns[name] = len(value)
        elif name in _JOINED:
            columns[name] = "; ".join(value)
        elif name == "rank":
            columns["rank_best"], columns["rank_worst"] = value or (None, None)
        elif name not in _NOT_FLAT:
            columns[name] = value
    return columns


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
