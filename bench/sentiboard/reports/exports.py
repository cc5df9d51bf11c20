"""Rows for programs: JSON, CSV and data frames."""

import csv
import io
from dataclasses import asdict
from typing import Any

from sentiboard.errors import printable
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.scoring.score import METRICS
from sentiboard.store.records import giveaway_note


def rows_of(tables: list[Table]) -> list[dict[str, Any]]:
    return [_nested(table, result) for table in tables for result in table.results]


def _nested(table: Table, result: Result) -> dict[str, Any]:
    def summary(metric: str) -> dict[str, Any]:
        low, high = table.interval(result, metric) or (None, None)
        return {**asdict(result.scores[metric]), "low": low, "high": high}

    row, rank = result.row, table.ranks.get(result)
    remarks = [*row.remarks, *row.cautions]
    if row.giveaways:
        remarks.append(giveaway_note([]))  # the tokens are text, which these rows never quote
    return {
        "dataset": row.dataset,
        "system": result.system,
        "spec": row.spec,
        "split": row.split,
        "examples": result.examples,
        "metric": row.metric,
        "status": result.status,
        "seeds": result.seeds,
        "failed_seeds": sorted(result.failures),
        "unfinished_seeds": sorted(result.unfinished),
        "seconds": result.seconds,
        "rank": list(rank) if rank else None,
        **{metric: summary(metric) for metric in METRICS},
        "beats": [
            other.system
            for other in table.judged
            if (verdict := table.verdicts.get((result, other))) and verdict.won
        ],
        "seed_share": table.seed_share(result),
        "unsteady": result.churn,
        "marks": table.marks[result],
        "dataset_note": row.note or None,
        "dataset_remarks": remarks,
        "unscored_classes": result.unscored_classes,
        "chosen": row.chosen,
        "trials": {trial.setting: trial.score for trial in row.trials},
        "no_class": sum(result.no_class),
        "uses_node_labels": row.uses_node_labels,
        "dev_score": result.dev_score,
        "coverage": result.coverage,
        "skipped": row.skipped,
        "errors": {str(seed): failure.message for seed, failure in sorted(result.failures.items())},
        "keys": result.keys,
        "environment": result.environment,
    }


def flat(row: dict[str, Any]) -> dict[str, Any]:
    """One plain value a column."""
    columns: dict[str, Any] = {}
    for name, value in row.items():
        if name in METRICS:
            columns |= {f"{name}_{part}": v for part, v in value.items() if part != "values"}
        elif name in ("seeds", "failed_seeds", "unfinished_seeds", "trials"):
            columns[name] = len(value)
        elif name == "rank":
            columns["rank_best"], columns["rank_worst"] = value or (None, None)
        elif name in ("marks", "dataset_remarks", "unscored_classes"):
            columns[name] = "; ".join(value)
        elif name not in ("beats", "errors", "keys", "environment"):
            columns[name] = value
    return columns


def as_csv(nested_rows: list[dict[str, Any]]) -> str:
    rows = [flat(row) for row in nested_rows]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(rows[:1])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue().removesuffix("\n")


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
