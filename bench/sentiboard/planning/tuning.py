"""Choosing a tuned row's setting from its stored trials."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

import msgspec

from sentiboard.planning.plan import PlannedRow
from sentiboard.planning.stored import StoredRuns
from sentiboard.store.records import Failure, Trial


def trials_of(rows: list[PlannedRow]) -> list[PlannedRow]:
    return [option.trial for planned in rows for option in planned.options]


def settled(planned: PlannedRow, stored: StoredRuns, failures: Mapping[str, Failure]) -> PlannedRow:
    """The row under its best setting. With any trial missing there is no choice, and no job."""
    if not planned.options:
        return planned
    trials, row = [], planned.row
    for setting, trial, _ in planned.options:
        runs = [stored.find(trial, seed) for seed in trial.seeds]
        scores = [run.outcome.scores[row.metric] for run in runs if run]
        mean = fmean(scores) if len(scores) == len(runs) else None
        keys, _ = stored.keys_and_reads(trial)
        trials.append(Trial(setting=setting, runs=keys, score=mean))
    if any(trial.score is None for trial in trials):
        faults = [
            (t.setting, failures[k]) for t in trials for k in t.runs.values() if k in failures
        ]
        for setting, fault in faults[:1]:
            fault = msgspec.structs.replace(fault, message=f"the trial {setting}: {fault.message}")
            row.failures = dict.fromkeys(planned.seeds, fault)
        row.trials = trials
        return planned
    best = max(range(len(trials)), key=lambda place: trials[place].score or 0)
    final = planned.options[best].final
    tuned = {"spec": row.spec, "chosen": final.row.spec, "trials": trials, "choices": row.choices}
    return replace(final, row=msgspec.structs.replace(final.row, **tuned))
