"""Working an ensemble out from the stored probabilities of its members, seed by seed."""

from collections import Counter

import numpy as np
from msgspec import structs

from sentiboard.reports.answers import Answers
from sentiboard.reports.results import Result
from sentiboard.scoring.prediction import Prediction
from sentiboard.store.records import Failure, Run


def fill_in(ensemble: Result) -> None:
    """It has the seeds that all its members have. One file of answers serves for every seed."""
    members = ensemble.members
    skipped = next((member for member in members if member.row.skipped), None)
    ensemble.row = structs.replace(
        ensemble.row,
        skipped=f"its member {skipped.system} was skipped" if skipped else None,
        key_parts={
            part: " ".join(dict.fromkeys(member.row.key_parts.get(part, "") for member in members))
            for part in members[0].row.key_parts
        },
    )
    if skipped:
        return
    seeded = [member for member in members if not _serves_every_seed(member)] or members
    planned = [{*one.answers, *one.failures, *one.unfinished} for one in seeded]
    for seed in sorted(set.intersection(*planned)):
        outcome = _outcome(members, seed)
        if isinstance(outcome, Answers):
            ensemble.answers[seed] = outcome
        elif outcome:
            ensemble.failures[seed] = outcome
        else:
            ensemble.unfinished.add(seed)


def _serves_every_seed(member: Result) -> bool:
    return member.one_file and not member.resampled


def _outcome(members: list[Result], seed: int) -> Answers | Failure | None:
    each, probabilities = [], []
    for member in members:
        own_seed = 0 if _serves_every_seed(member) else seed
        if own_seed in member.failures:
            return Failure(message=f"its member {member.system} failed")
        if own_seed not in member.answers:
            return None
        own = member.answers[own_seed].read_probabilities()
        if own is None:
            return Failure(message=f"its member {member.system} has no stored probabilities")
        each.append(member.answers[own_seed])
        probabilities.append(own)
    mean = np.asarray(np.mean(probabilities, axis=0, dtype=np.float64))
    by_fold = zip(*(answers.runs for answers in each), strict=True)
    prediction = Prediction(mean.argmax(axis=1), mean.astype(np.float32))
    return Answers(list(map(_joined, by_fold)), each[0].scored, prediction, each[0].columns)


def _joined(runs: tuple[Run, ...]) -> Run:
    """One record for what the members did together. It is never stored."""
    seconds: Counter[str] = Counter()
    usage: Counter[str] = Counter()
    for run in runs:
        seconds.update(run.training.seconds)
        usage.update(run.training.usage)
    sizes = [run.training.size for run in runs if run.training.size is not None]
    training = structs.replace(
        runs[0].training,
        history=[],
        seconds=dict(seconds),
        size=sum(sizes) if len(sizes) == len(runs) else None,
        coverage=None,
        stop_count=max(run.training.stop_count for run in runs),
        remarks=[],
        usage=dict(usage),
        seen_datasets=[name for run in runs for name in run.training.seen_datasets],
    )
    return structs.replace(
        runs[0],
        training=training,
        probabilities="-".join(str(run.probabilities) for run in runs),
        seconds=sum(run.seconds for run in runs),
        explanations=[],
        copy_of=None,
    )
