"""Choosing a tuned row's setting from its stored trials."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np
from msgspec import structs

from sentiboard.errors import InputError
from sentiboard.planning.plan import PlannedRow
from sentiboard.running.fit import Fit
from sentiboard.running.stored import StoredRuns
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import Scored, Trial


def trials_of(rows: list[PlannedRow]) -> list[Fit]:
    return [fit for planned in rows for option in planned.options for fit in option.trials]


def settled(planned: PlannedRow, stored: StoredRuns) -> PlannedRow:
    """The row under its best setting. With any trial missing there is no choice, and no fit."""
    if not planned.options:
        return planned
    assert planned.metric
    trials = [
        Trial(
            setting=option.setting,
            runs={fit.seed: stored.key_and_reads(fit, "trial")[0] for fit in option.trials},
            score=_mean_score(option.trials, planned.metric, stored),
        )
        for option in planned.options
    ]
    scores = [trial.score for trial in trials if trial.score is not None]
    if len(scores) < len(trials):
        return replace(planned, row=structs.replace(planned.row, trials=trials))
    best = min(scores) if planned.row.lower_is_better else max(scores)
    final = planned.options[scores.index(best)].final
    row = structs.replace(
        final.row,
        spec=planned.row.spec,
        chosen=final.row.spec,
        trials=trials,
        choices=planned.row.choices,
    )
    return replace(final, row=row)


def _mean_score(fits: tuple[Fit, ...], metric: Metric, stored: StoredRuns) -> float | None:
    scores = []
    for fit in fits:
        run = stored.find(fit, "trial")
        examples = stored.store.read(Scored, run.examples) if run else None
        if not (run and examples):
            return None
        scores.append(metric.score(np.array(examples.gold), stored.store.prediction_of(run)))
    if not all(map(math.isfinite, scores)):
        raise InputError(
            f"{fits[0].system.spec} has no {metric.name} on the examples to tune on, so no setting "
            "can be chosen; it may lack probabilities, or they may lack a class"
        )
    return fmean(scores)
