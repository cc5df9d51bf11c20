"""Rows for programs: JSON, CSV and data frames."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean
from typing import Any

from sentiboard.errors import InputError, printable
from sentiboard.reports.breakdowns import class_scores
from sentiboard.reports.costs import cost_of, unbeaten_for_their_cost
from sentiboard.reports.marks import marks_of
from sentiboard.reports.mistakes import Mistakes, mistakes_of
from sentiboard.reports.overall import Tally
from sentiboard.reports.ranking import Ranking
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.slicing import SliceScore, Slicing
from sentiboard.reports.verdicts import Table
from sentiboard.scoring.metric import USUAL_METRICS, Metric
from sentiboard.store.records import giveaway_note

_JSON_FORMAT = 1  # of the report, whose fields have only been added to
_COUNTED = ("seeds", "failed_seeds", "unfinished_seeds", "copied_seeds", "trials")
_JOINED = ("marks", "members", "dataset_remarks", "unscored_classes")
_NOT_FLAT = ("beats", "errors", "keys", "environment", "by", "chosen_by_fold", "usage")


def as_json(report: Report) -> str:
    rows = rows_of(report)
    if report.per_class:
        results = [result for table in report.tables for result in table.results]
        rows = [row | _by_class(result) for row, result in zip(rows, results, strict=True)]
    content = {"format": _JSON_FORMAT, "rows": rows, "runs": report.runs}
    if report.overall:
        content["overall"] = overall_rows_of(report)
    if report.rulings:
        content["baseline"] = [ruling._asdict() for ruling in report.rulings]
    return json.dumps(content, indent=2)


def as_csv(report: Report) -> str:
    rows = flat_rows_of(report)
    headers = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if rows:
        writer.writerow(map(_inert, headers))
    writer.writerows([_inert(row.get(name)) for name in headers] for row in rows)
    return text.getvalue().removesuffix("\n")


def rows_of(report: Report) -> list[dict[str, Any]]:
    rows = []
    for table in report.tables:
        marks, unbeaten = marks_of(table), unbeaten_for_their_cost(table)
        for result in table.results:
            row = _nested(report, table, result, marks[result])
            rows.append(row | _cost(result, result in unbeaten))
    return rows


def flat_rows_of(report: Report) -> list[dict[str, Any]]:
    """With one plain value a column. Each slice has a line of its own, after the whole rows."""
    metrics = {metric.name for table in report.tables for metric in table.metrics}
    rows = rows_of(report)
    overall = {row["system"]: _flat_overall(row) for row in overall_rows_of(report)}
    whole = [_flat(row, metrics) | overall.get(row["system"], {}) for row in rows]
    return whole + [one for row in rows for one in _flat_slices(row)]


def _flat_overall(row: dict[str, Any]) -> dict[str, Any]:
    """These columns go on each of a system's lines, so that a line stays one dataset's."""
    best, worst = row["rank"] or (None, None)
    figures = {**row[row["metric"]], "rank_best": best, "rank_worst": worst}
    figures |= {name: row[name] for name in ("difference", "p_value") if name in row}
    return {f"overall_{name}": value for name, value in figures.items()}


def overall_rows_of(report: Report) -> list[dict[str, Any]]:
    overall = report.overall
    if not overall:
        return []
    rows = []
    for entrant in overall.entrants:
        lacking = overall.lacking(entrant)
        rank, tally = overall.ranks.get(entrant), overall.tally(entrant)
        low, high = overall.interval(entrant) or (None, None)
        score = {"mean": None if lacking else overall.mean(entrant), "low": low, "high": high}
        verdicts = {
            other.system: overall.verdicts.get((entrant, other)) for other in overall.judged
        }
        row = {
            "system": entrant.system,
            "metric": overall.metric.name,
            "rank": list(rank) if rank else None,
            overall.metric.name: score,
            "beats": [system for system, verdict in verdicts.items() if verdict and verdict.won],
            "reference": overall.reference.system if overall.reference else None,
            **(tally._asdict() if tally else dict.fromkeys(Tally._fields)),
            "datasets": [table.row.dataset for table in entrant.results],
            "missing": lacking,
        }
        rows.append(row | _beside_reference(overall, entrant))
    return rows


def _beside_reference[T](ranking: Ranking[T], row: T) -> dict[str, Any]:
    if not ranking.against:
        return {}
    verdict = ranking.beside_reference(row)
    if not verdict:
        return dict.fromkeys(["difference", "difference_low", "difference_high", "p_value"])
    gap = verdict.gap
    return {
        "difference": gap.value,
        "difference_low": gap.value - gap.margin,
        "difference_high": gap.value + gap.margin,
        "p_value": verdict.p_value,
    }


def _experiments(report: Report, table: Table, result: Result) -> dict[str, Any]:
    """Fields that a row has only if the board or the report asked for such an experiment."""
    row = result.row
    fields: dict[str, Any] = {}
    if row.folds:
        fields["folds"] = row.folds
    if row.curve:
        fields |= {"train_size": row.train_size or result.trained_on, "set_aside": result.set_aside}
    if row.further_set:
        fields["change"] = report.change_from_home(table, result)
    if result.tuned and row.home_split in ("folds", "resample"):
        fields["chosen_by_fold"] = {str(n): own.chosen for n, own in sorted(result.tuned.items())}
    if result.members:
        fields["members"] = [member.system for member in result.members]
    if usage := result.usage:
        fields["usage"] = usage
    if table.against:
        fields |= {"against": table.against.system, **_beside_reference(table, result)}
    if slicings := report.slicings(table):
        fields["by"] = {slicing.column: _slices(slicing, result) for slicing in slicings}
    return fields


def _by_class(result: Result) -> dict[str, Any]:
    """Lists of records, which are empty for a row without a finished run."""
    classes = class_scores(result) if result.answers else []
    mistakes = mistakes_of(result) if result.answers else Mistakes([], [], [])
    lists = {"classes": classes, **mistakes._asdict()}
    return {name: [record._asdict() for record in records] for name, records in lists.items()}


def _cost(result: Result, is_unbeaten: bool) -> dict[str, Any]:
    cost = cost_of(result)
    return {
        "train_seconds": cost.to_train if cost else None,
        "predict_seconds": cost.per_thousand if cost else None,
        "megabytes": cost.megabytes if cost else None,
        "best_at_its_cost": is_unbeaten if cost else None,
    }


def _slices(slicing: Slicing, result: Result) -> list[dict[str, Any]]:
    slices = []
    for one in slicing.slices:
        mean, _, low, high = one.scores.get(result, SliceScore())
        counted = {"value": one.value, "examples": one.examples}
        slices.append(counted | {"mean": mean, "low": low, "high": high})
    return slices


def _nested(report: Report, table: Table, result: Result, marks: list[str]) -> dict[str, Any]:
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
    details = _details(table, result, marks) | _experiments(report, table, result)
    if result.is_dated:
        details["date"] = result.date
    if clashes := scores.keys() & {*standing, *details}:
        raise InputError(f"a row has a field called {min(clashes)}; give the metric another name")
    return standing | scores | details


def _summary(table: Table, result: Result, metric: Metric) -> dict[str, Any]:
    low, high = table.interval(result, metric) or (None, None)
    return {**asdict(result.scores(metric)), "low": low, "high": high}


def _details(table: Table, result: Result, marks: list[str]) -> dict[str, Any]:
    row = result.row
    verdicts = {other.system: table.verdicts.get((result, other)) for other in table.judged}
    choices = {own.chosen for own in result.tuned.values()}  # its folds may differ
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
        "chosen": choices.pop() if len(choices) == 1 else None,
        "trials": _mean_trials(result),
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
        "copied_seeds": result.copied_seeds,
    }


def _mean_trials(result: Result) -> dict[str, float | None]:
    """The score of each setting, as a mean over the folds that were tuned."""
    scores: dict[str, list[float]] = {trial.setting: [] for trial in result.row.trials}
    for row in result.tuned.values() or [result.row]:
        for trial in row.trials:
            if trial.score is not None:
                scores.setdefault(trial.setting, []).append(trial.score)
    return {setting: fmean(own) if own else None for setting, own in scores.items()}


def _flat_slices(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    names = {name: row[name] for name in ("dataset", "system", "spec", "split", "metric")}
    for column, slices in row.get("by", {}).items():
        for one in slices:
            scores = {f"{row['metric']}_{part}": one[part] for part in ("mean", "low", "high")}
            yield (
                names | {"by": column, "value": one["value"], "examples": one["examples"]} | scores
            )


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
