"""A few words on whatever is odd about a row's predictions."""

from sentiboard.reports.pretraining import seen_in_pretraining
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.scoring.estimates import LEVEL
from sentiboard.scoring.metric import Metric


def marks_of(table: Table) -> dict[Result, list[str]]:
    marks: dict[Result, list[str]] = {result: [] for result in table.results}
    for result in table.finished:
        others = [other for other in table.finished if other is not result]
        twin = next((other for other in others if _alike(other, result, table.metric)), None)
        found = [
            "one seed" if result.one_seed else "",
            "pretrained on this dataset" if seen_in_pretraining(result) else "",
            "deterministic" if _is_deterministic(result, table.metric) else "",
            collapse_of(result),
            f"predicts as {twin.system}" if twin else "",
            _beside_majority(result, table),
        ]
        marks[result] += filter(None, found)
    return marks


def collapse_of(result: Result) -> str:
    answers = result.answers.values()
    collapsed = [one for one in answers if None not in one.only_classes]
    if len(collapsed) == len(answers):
        return "one class"
    return f"one class in {len(collapsed)} of {len(answers)} seeds" if collapsed else ""


def _beside_majority(result: Result, table: Table) -> str:
    if not table.majority or result not in table.judged or result in table.like_majority:
        return ""
    # The table's own verdict if it has one, so that the mark and the ranks agree.
    verdict = table.verdicts.get((result, table.majority))
    gap = verdict.gap if verdict else table.estimate(result, table.majority)
    if not gap:
        return ""
    if (verdict or gap).p_value >= LEVEL:
        return "not separated from majority"
    return "below majority" if table.metric.sign * gap.value < 0 else ""


def _is_deterministic(result: Result, metric: Metric) -> bool:
    answers = result.answers.values()
    return result.churn == 0 and all(one.is_like(result.first, metric) for one in answers)


def _alike(a: Result, b: Result, metric: Metric) -> bool:
    pairs = [(a.answers[seed], b.answers[seed]) for seed in a.answers.keys() & b.answers.keys()]
    if _is_deterministic(a, metric) and _is_deterministic(b, metric):
        pairs = [(a.first, b.first)]
    elif len(pairs) < 2 and (a.churn or b.churn):
        return False  # one seed does not speak for the others
    return bool(pairs) and all(x.is_like(y, metric) for x, y in pairs)
