"""Holding each row of an earlier leaderboard to its successor."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from sentiboard.errors import InputError
from sentiboard.reports.results import Result, comparable
from sentiboard.reports.sheets import Sheet
from sentiboard.reports.verdicts import Table, obstacle
from sentiboard.scoring.estimates import Estimate, seeds_to_narrow
from sentiboard.scoring.metric import Metric


class Ruling(NamedTuple):
    dataset: str
    system: str
    passed: bool
    reason: str


def rulings(baseline: list[Table], current: list[Result], tolerance: float) -> list[Ruling]:
    """Each row is judged by the metric that ranks its table of the baseline."""
    metrics = {
        result: table.metric
        for table in baseline
        for result in table.results
        if result.status != "skipped"
    }
    if not metrics:
        raise InputError("the baseline has no row that was run")
    found = []
    for old, metric in metrics.items():
        _check_tolerance(tolerance, metric)
        heirs = [new for new in current if new.origin == old.origin]
        if not heirs:
            found.append(Ruling(old.row.place, old.system, False, "missing"))
            continue
        # With several tables or environments on a side, each row meets the one most like it.
        rivals = [other for other in metrics if other.origin == old.origin]
        own = [new for new in heirs if max(rivals, key=partial(_likeness, new)) is old]
        for new in own or [max(heirs, key=partial(_likeness, old))]:
            found.append(Ruling(new.row.place, new.system, *_judge(old, new, metric, tolerance)))
    return found


def as_sheet(found: list[Ruling]) -> Sheet:
    rows = [[r.dataset, r.system, "pass" if r.passed else "FAIL", r.reason] for r in found]
    headers = ["dataset", "system", "ruling", "reason"]
    return Sheet("Against the baseline", headers, rows, text_columns=range(4))


def _check_tolerance(tolerance: float, metric: Metric) -> None:
    span = metric.bounds[1] - metric.bounds[0]
    if not 0 <= tolerance < span:
        limit = f" and below {span:g}" if math.isfinite(span) else ""
        raise InputError(f"tolerance should be at least 0{limit}")


def _likeness(a: Result, b: Result) -> tuple[bool, int]:
    same_examples = bool(a.answers and b.answers) and comparable(a, b)
    return same_examples, len(a.row.key_parts.items() & b.row.key_parts.items())


def _judge(old: Result, new: Result, metric: Metric, tolerance: float) -> tuple[bool, str]:
    sides = {"it": new, "its baseline": old}
    for side, result in sides.items():
        if result.status != "ok":
            return False, f"too little evidence: {side} {obstacle(result, metric)}"
    if not comparable(new, old):
        return False, "scored on different examples"
    if _is_unchanged(old, new, metric):
        return True, "predictions unchanged"
    # The guard is about a system, and a verdict on one seed is only about one model.
    two_seeds = "it takes two seeds on each side"
    if any(len(side.answers) == 1 and (side.resampled or side.one_seed) for side in (old, new)):
        return False, f"too little evidence: {two_seeds}"
    table = Table([new, old], [metric])
    change = table.estimate(new, old)
    if change is None:
        reasons = [f"{side} {why}" for side, r in sides.items() if (why := obstacle(r, metric))]
        return False, f"too little evidence: {reasons[0] if reasons else two_seeds}"

    low, high = change.value - change.margin, change.value + change.margin
    figures = f"{change.value:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    gain = metric.sign * change.value
    loss = "drop" if metric.sign > 0 else "rise"
    if gain - change.margin >= -tolerance:
        return True, f"a {loss} of over {tolerance:g} is ruled out: {figures}"
    if gain + change.margin < 0:
        return False, f"worse: {figures}"
    advice = _about_more_seeds(table, change, room=gain + tolerance)
    return False, f"too little evidence to rule out a {loss} of {tolerance:g}: {figures}; {advice}"


def _about_more_seeds(table: Table, change: Estimate, room: float) -> str:
    """The row would pass with a margin of at most `room`."""
    if room <= 0:
        return "the change itself is beyond the tolerance, so more seeds are unlikely to help"
    if table.resampled:
        return "more seeds narrow such an interval only a little"
    per_seed = sum(table.seed_variance(side) * len(side.seeds) for side in table.results)
    from_seeds = sum(table.seed_variance(side) for side in table.results)
    seeds = seeds_to_narrow(change, from_seeds, per_seed, room)
    if seeds is None:
        return "more seeds would not settle it, but more scored examples or a wider tolerance may"
    seeds = max(seeds, 1 + min(len(side.seeds) for side in table.results))
    return f"about {seeds:,} seeds on each side would settle it, if the change holds"


def _is_unchanged(old: Result, new: Result, metric: Metric) -> bool:
    if new.seeds != old.seeds or new.scores(metric).mean is None:
        return False
    for before, after in zip(old.answers.values(), new.answers.values(), strict=True):
        if not np.array_equal(before.classes, after.classes):
            return False
        if metric.needs_probabilities and before.probability_names != after.probability_names:
            return False
    return True
