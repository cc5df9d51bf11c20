"""Choosing a tuned row's setting from its stored trials."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np
from msgspec import structs

from sentiboard.planning.planned import Candidate, PlannedRow
from sentiboard.running.stored import StoredRuns
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import Failure, Scored, Trial


def settled(planned: PlannedRow, stored: StoredRuns) -> PlannedRow:
    """The row under its best setting. With any trial missing there is no choice, and no fit."""
    if not planned.candidates:
        return planned
    assert planned.metric
    trials = [_trial(candidate, planned.metric, stored) for candidate in planned.candidates]
    for trial in trials:
        if trial.score is not None and not math.isfinite(trial.score):
            message = f"the trial {trial.setting} has no {planned.metric.name} to be chosen by"
            failures = dict.fromkeys(planned.seeds, Failure(message=message))
            return replace(planned, row=structs.replace(planned.row, failures=failures))
    scores = [trial.score for trial in trials if trial.score is not None]
    if len(scores) < len(trials):
        return replace(planned, row=structs.replace(planned.row, trials=trials))
    best = min(scores) if planned.row.lower_is_better else max(scores)
    final = planned.candidates[scores.index(best)].final
    row = structs.replace(
        final.row,
        spec=planned.row.spec,
        chosen=final.row.spec,
        trials=trials,
        choices=planned.row.choices,
    )
    return replace(final, row=row)


def _trial(candidate: Candidate, metric: Metric, stored: StoredRuns) -> Trial:
    """It has no score until all its runs are stored."""
    runs = {fit.seed: stored.key_and_reads(fit, "trial")[0] for fit in candidate.trials}
    scores = []
    for fit in candidate.trials:
        run = stored.find(fit, "trial")
        examples = stored.store.read(Scored, run.examples) if run else None
        if not (run and examples):
            return Trial(setting=candidate.setting, runs=runs)
        gold = np.array(examples.gold)
        scores.append(metric.score(gold, stored.store.prediction_of(run)))
    return Trial(setting=candidate.setting, runs=runs, score=fmean(scores), examples=len(gold))
