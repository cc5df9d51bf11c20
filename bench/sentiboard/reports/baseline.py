"""Holding each row of an earlier leaderboard to its successor."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sentiboard.errors import InputError
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.sheets import Sheet
from sentiboard.reports.verdicts import Table, obstacle


class Ruling(NamedTuple):
    dataset: str
    system: str
    passed: bool
    reason: str


def rulings(baseline: list[Result], current: list[Result], tolerance: float) -> list[Ruling]:
    if not 0 <= tolerance < 1:
        raise InputError("tolerance should be at least 0 and below 1")
    found, baseline = [], [result for result in baseline if result.status != "skipped"]
    for old in baseline:
        if not (heirs := [new for new in current if new.origin == old.origin]):
            found.append(Ruling(old.row.dataset, old.system, False, "missing"))
            continue
        # With several tables or environments on a side, each row meets the one most like it.
        rivals = [other for other in baseline if other.origin == old.origin]
        own = [new for new in heirs if max(rivals, key=partial(_likeness, new)) is old]
        for new in own or [max(heirs, key=partial(_likeness, old))]:
            found.append(Ruling(new.row.dataset, new.system, *_judge(old, new, tolerance)))
    if not found:
        raise InputError("the baseline has no row that was run")
    return found


def _likeness(a: Result, b: Result) -> tuple[bool, int]:
    same_examples = bool(a.answers and b.answers) and comparable(a, b)
    return same_examples, len(a.row.key_parts.items() & b.row.key_parts.items())


def _judge(old: Result, new: Result, tolerance: float) -> tuple[bool, str]:
    for side, result in (("it", new), ("its baseline", old)):
        if result.status != "ok":
            return False, f"too little evidence: {side} {obstacle(result)}"
    if not comparable(new, old):
        return False, "scored on different examples"
    if new.seeds == old.seeds and all(
        np.array_equal(a.predictions, old.answers[seed].predictions)
        for seed, a in new.answers.items()
    ):
        return True, "predictions unchanged"
    if (change := Table([new, old]).estimate(new, old, old.row.metric)) is None:
        return False, "too little evidence: it takes two seeds on each side"
    low, high = change.value - change.margin, change.value + change.margin
    figures = f"{change.value:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if low >= -tolerance:
        return True, f"a drop of over {tolerance:g} is ruled out: {figures}"
    if high < 0:
        return False, f"worse: {figures}"
    return False, f"too little evidence to rule out a drop of {tolerance:g}: {figures}"


def as_sheet(found: list[Ruling]) -> Sheet:
    rows = [[r.dataset, r.system, "pass" if r.passed else "FAIL", r.reason] for r in found]
    headers = ["dataset", "system", "ruling", "reason"]
    return Sheet("Against the baseline", headers, rows, text_columns=range(4))
