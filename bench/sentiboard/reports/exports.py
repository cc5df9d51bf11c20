"""Rows for programs: JSON, CSV and data frames."""

import csv
import io
from dataclasses import asdict
from typing import Any

from sentiboard.errors import printable
from sentiboard.metrics import METRICS
from sentiboard.reports.results import Result


def nested(result: Result) -> dict[str, Any]:
    row = result.row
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
        "seconds": result.seconds,
        "rank": None,
        **{
            metric: asdict(result.scores[metric]) | {"low": None, "high": None}
            for metric in METRICS
        },
        "dataset_note": row.note or None,
        "uses_node_labels": row.uses_node_labels,
        "coverage": result.coverage,
        "skipped": row.skipped,
        "errors": {str(seed): failure.message for seed, failure in sorted(result.failures.items())},
        "keys": [result.runs[seed].key for seed in result.seeds],
        "environment": result.environment,
    }


def flat(result: Result) -> dict[str, Any]:
    """One plain value a column."""
    columns: dict[str, Any] = {}
    for name, value in nested(result).items():
        if name in METRICS:
            columns |= {f"{name}_{part}": v for part, v in value.items() if part != "values"}
        elif name in ("seeds", "failed_seeds"):
            columns[name] = len(value)
        elif name not in ("rank", "errors", "keys", "environment"):
            columns[name] = value
    return columns


def as_csv(results: list[Result]) -> str:
    rows = [flat(result) for result in results]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_inert, row.values()) for row in rows)
    return text.getvalue().removesuffix("\n")


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
