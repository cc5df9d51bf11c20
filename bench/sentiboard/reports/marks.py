"""A few words on whatever is odd about a row's predictions."""

import numpy as np

from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table, answers_as_majority
from sentiboard.scoring.estimates import LEVEL


def marks_of(table: Table) -> dict[Result, list[str]]:
    marks: dict[Result, list[str]] = {result: [] for result in table.results}
    for result in table.finished:
        twin = next((r for r in table.finished if r is not result and _alike(r, result)), None)
        found = [
            "deterministic" if result.churn == 0 else "",
            collapse_of(result),
            f"predicts as {twin.system}" if twin else "",
            _beside_majority(result, table),
        ]
        marks[result] += filter(None, found)
    return marks


def collapse_of(result: Result) -> str:
    answers = result.answers.values()
    collapsed = [one for one in answers if (one.classes == one.classes[0]).all()]
    if len(collapsed) == len(answers):
        return "one class"
    return f"one class in {len(collapsed)} of {len(answers)} seeds" if collapsed else ""


def _beside_majority(result: Result, table: Table) -> str:
    if not table.majority or result not in table.judged or answers_as_majority(result):
        return ""
    # The table's own verdict if it has one, so that the mark and the ranks agree.
    verdict = table.verdicts.get((result, table.majority))
    gap = verdict.gap if verdict else table.estimate(result, table.majority)
    if not gap:
        return ""
    if (verdict or gap).p_value >= LEVEL:
        return "not separated from majority"
    return "below majority" if table.metric.sign * gap.value < 0 else ""


def _alike(a: Result, b: Result) -> bool:
    pairs = [(a.answers[seed], b.answers[seed]) for seed in a.answers.keys() & b.answers.keys()]
    if a.churn == b.churn == 0:
        pairs = [(a.first, b.first)]
    elif len(pairs) < 2 and (a.churn or b.churn):
        return False  # one seed does not speak for the others
    return bool(pairs) and all(np.array_equal(x.classes, y.classes) for x, y in pairs)
