"""Stored runs, gathered into the rows of a leaderboard."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean

import numpy as np

from sentiboard.reports.answers import Answers
from sentiboard.scoring.counts import confusion
from sentiboard.scoring.estimates import Spread, spread
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints, Prediction
from sentiboard.store.records import Failure, Manifest, Row, Run

NO_CLASS = "(no class)"


@dataclass(eq=False)
class Result:
    """One system on one scored set, over its seeds."""

    row: Row  # that of its first fold, if it has several
    system: str  # the row's name, made distinct if another folder has it too
    answers: dict[int, Answers] = field(default_factory=dict)  # by seed, in order
    failures: dict[int, Failure] = field(default_factory=dict)
    unfinished: set[int] = field(default_factory=set)  # seeds waiting, under way or interrupted
    giveaways: list[str] = field(default_factory=list)  # if the folder still has its texts
    origin: tuple[str, str] = ("", "")  # its place and name, before either was made distinct
    remarks: list[str] = field(default_factory=list)  # on why they had to be
    tuned: dict[int, Row] = field(default_factory=dict)  # each fold's row that chose a setting
    members: list[Result] = field(default_factory=list)  # if it is an ensemble
    manifest: Manifest | None = None  # of an invocation that has it
    folder: str = ""  # the name of the first results folder that has it
    is_dated: bool = False  # it stands among rows from other days
    is_a_slice: bool = False  # only some of the examples that it was scored on are kept
    _scores: dict[str, Spread] = field(default_factory=dict, init=False)

    @property
    def seeds(self) -> list[int]:
        return list(self.answers)

    @property
    def keys(self) -> list[str]:
        if self.members:
            return [key for member in self.members for key in member.keys]
        return [run.key for run in self.runs]

    @property
    def runs(self) -> list[Run]:
        return [run for answers in self.answers.values() for run in answers.runs]

    @property
    def date(self) -> str:
        """The day on which its last run ended, or else on which it was last tried."""
        if self.answers:
            return max(run.created for run in self.runs)[:10]
        assert self.manifest
        day = self.manifest.id[:8]
        return f"{day[:4]}-{day[4:6]}-{day[6:]}"

    @property
    def first(self) -> Answers:
        return next(iter(self.answers.values()))

    @property
    def status(self) -> str:
        if self.row.skipped:
            return "skipped"
        if self.answers:
            return "partial" if self.failures or self.unfinished else "ok"
        return "failed" if self.failures else "unfinished"

    @property
    def resampled(self) -> bool:
        return self.row.split == "resample"

    def example_ids(self, seed: int) -> list[str]:
        """Made-up ids name their set, lest they be taken for line numbers of the user's file."""
        scored = self.answers[seed].scored
        if scored.record.ids is not None:
            return scored.record.ids
        name = f"{self.row.split}{seed}" if self.resampled else self.row.split
        return [f"{name}-{number}" for number in range(1, scored.size + 1)] * scored.copies

    @property
    def cross_validated(self) -> bool:
        """Its scored examples were also trained on, in the other folds."""
        return self.row.split == "folds"

    @property
    def place_names(self) -> list[str]:
        """What `--dataset` may call the set that it was scored on."""
        row = self.row
        return [row.place, row.split] if row.further_set else [row.dataset]

    def has_key_of(self, other: Result) -> bool:
        """Whether they are the same row of a board, even if on different scored sets."""
        return (self.row.system, self.row.key_parts) == (other.row.system, other.row.key_parts)

    def runs_for(self, metric: Metric) -> list[tuple[Ints, Prediction]]:
        """The gold labels and the prediction of each seed."""
        return [(one.scored.gold, one.prediction_for(metric)) for one in self.answers.values()]

    def scores(self, metric: Metric) -> Spread:
        """Worked out from the predictions. There are none unless every seed has one."""
        if metric.name not in self._scores:
            values = [answers.score(metric) for answers in self.answers.values()]
            self._scores[metric.name] = spread(values)
        return self._scores[metric.name]

    def lacks_probabilities_for(self, metric: Metric) -> bool:
        predictions = [prediction for _, prediction in self.runs_for(metric)]
        return metric.needs_probabilities and any(one.probabilities is None for one in predictions)

    @property
    def answer_names(self) -> list[str]:
        classes = self.first.scored.classes
        return [*classes, NO_CLASS] if self.no_class else classes

    @cached_property
    def no_class(self) -> int:
        """How many answers of all seeds were no class."""
        answers = self.answers.values()
        return sum(int(np.sum(one.classes == len(one.scored.classes))) for one in answers)

    @property
    def unscored_classes(self) -> list[str]:
        """The classes with no example in a set that it was scored on."""
        absent: dict[str, None] = {}
        for scored in dict.fromkeys(answers.scored for answers in self.answers.values()):
            counts = np.bincount(scored.gold, minlength=len(scored.classes))
            absent |= dict.fromkeys(scored.classes[label] for label in np.flatnonzero(counts == 0))
        return list(absent)

    @property
    def one_file(self) -> bool:
        """It is a fixed set of answers, so seeds add no doubt."""
        return self.row.answer_sets == 1

    @property
    def one_seed(self) -> bool:
        """All that can be judged is what that seed trained, and not what others would."""
        return self.status == "ok" and len(self.answers) == 1 and not self.one_file

    @cached_property
    def mean_confusion(self) -> Floats:
        """(gold class, predicted class)"""
        size = len(self.answer_names)
        total = np.zeros((size, size))
        for answers in self.answers.values():
            total += confusion(answers.scored.gold, answers.classes, size)
        return total / len(self.answers) / self.first.scored.copies

    @cached_property
    def churn(self) -> float | None:
        """The share of examples on which the seeds do not all agree."""
        if self.resampled or len(self.answers) < 2:
            return None
        classes = np.array([answers.classes for answers in self.answers.values()])
        return float((classes != classes[0]).any(axis=0).mean())

    @property
    def examples(self) -> int | None:
        sizes = [answers.scored.size for answers in self.answers.values()]
        return round(mean(sizes)) if sizes else None

    @property
    def trained_on(self) -> int | None:
        """How many examples a fit learnt from, on average."""
        counts = [sum(run.training.train_counts) for run in self.runs]
        return round(mean(counts)) if counts else None

    @property
    def set_aside(self) -> int:
        """The most labelled examples that a fit used to stop or tune on."""
        to_tune = [trial.examples for row in self.tuned.values() for trial in row.trials]
        to_tune += [member.set_aside for member in self.members]
        return max([0, *to_tune, *(run.training.stop_count for run in self.runs)])

    @property
    def copied_seeds(self) -> list[int]:
        """Those that were not trained, because the row draws no random number."""
        answers = self.answers.items()
        return [seed for seed, one in answers if all(run.copy_of for run in one.runs)]

    @property
    def usage(self) -> dict[str, int]:
        """What a run used on average, such as requests and tokens."""
        runs = self.runs
        totals: Counter[str] = Counter()
        for run in runs:
            totals.update(run.training.usage)
        return {name: round(total / len(runs)) for name, total in totals.items()}

    @property
    def seconds(self) -> float | None:
        totals = [sum(run.training.seconds.values()) + run.seconds for run in self.runs]
        return mean(totals) if totals else None

    def curves(self, quantity: str) -> list[dict[int, float]]:
        """For each run, what its model recorded after each epoch."""
        # A model stops on the negative of a metric that is better when lower.
        is_negated = quantity == "dev_score" and self._stopped_on_a_negative
        curves = []
        for run in self.runs:
            values = [record.get(quantity) for record in run.training.history]
            known = {epoch: value for epoch, value in enumerate(values, 1) if value is not None}
            curves.append(
                {epoch: -value for epoch, value in known.items()} if is_negated else known
            )
        return curves

    @property
    def dev_score(self) -> float | None:
        """The mean over seeds of the best epoch's score on the examples to stop on."""
        curves = self.curves("dev_score")
        best = min if self._stopped_on_a_negative else max
        return mean(best(curve.values()) for curve in curves) if curves and all(curves) else None

    @property
    def _stopped_on_a_negative(self) -> bool:
        return self.row.stopped_by_metric and self.row.lower_is_better

    @property
    def coverage(self) -> float | None:
        shares = [run.training.coverage for run in self.runs]
        known = [share for share in shares if share is not None]
        return mean(known) if known else None

    @property
    def environment(self) -> dict[str, str]:
        return self.first.run.environment if self.answers else {}


def comparable(a: Result, b: Result) -> bool:
    """Whether two rows with finished runs were scored on the same examples."""
    if (a.resampled, a.cross_validated) != (b.resampled, b.cross_validated):
        return False
    if not a.resampled:
        return a.first.scored.matches(b.first.scored)
    shared = a.answers.keys() & b.answers.keys()
    return bool(shared) and all(a.answers[s].scored.matches(b.answers[s].scored) for s in shared)
