"""Stored runs, gathered into the rows of a leaderboard."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mean

import numpy as np

from sentiboard.scoring.counts import confusion
from sentiboard.scoring.estimates import Grouping, Spread, spread
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints, Prediction
from sentiboard.store.records import Failure, Row, Run, Scored, Texts
from sentiboard.store.results_folder import Store

NO_CLASS = "(no class)"


@dataclass(eq=False)
class ScoredSet:
    """The examples that a run was scored on."""

    store: Store
    name: str
    record: Scored

    @property
    def classes(self) -> list[str]:
        return self.record.classes

    @cached_property
    def gold(self) -> Ints:
        return np.array(self.record.gold)

    @cached_property
    def groups(self) -> Ints:
        return np.array(self.record.groups)

    @cached_property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of(self.groups)

    @cached_property
    def texts(self) -> Texts | None:
        """None if they were deleted, or left out of a copy."""
        return self.store.read(Texts, self.name)

    def matches(self, other: "ScoredSet") -> bool:
        return self.record.matches(other.record)


@dataclass(eq=False)
class Answers:
    """One run. Its classes are moved into `prediction`, since a list takes far more memory."""

    run: Run
    scored: ScoredSet
    prediction: Prediction

    @property
    def classes(self) -> Ints:
        return self.prediction.classes

    def prediction_for(self, metric: Metric) -> Prediction:
        """Probabilities stay on disk until a metric needs them."""
        name = self.run.probabilities
        if metric.needs_probabilities and name and self.prediction.probabilities is None:
            probabilities = self.scored.store.read_probabilities(name)
            self.prediction = replace(self.prediction, probabilities=probabilities)
        return self.prediction

    def is_like(self, other: "Answers", metric: Metric) -> bool:
        """Whether two runs agree in their classes, and in probabilities if the metric uses them."""
        if not np.array_equal(self.classes, other.classes):
            return False
        ours, theirs = (one.prediction_for(metric).probabilities for one in (self, other))
        if not metric.needs_probabilities or (ours is None and theirs is None):
            return True
        return ours is not None and theirs is not None and np.allclose(ours, theirs)


@dataclass(eq=False)
class Result:
    """One system on one dataset, over its seeds."""

    row: Row
    system: str  # the row's name, made distinct if another folder has it too
    answers: dict[int, Answers] = field(default_factory=dict)  # by seed, in order
    failures: dict[int, Failure] = field(default_factory=dict)
    unfinished: set[int] = field(default_factory=set)  # seeds waiting, under way or interrupted
    giveaways: list[str] = field(default_factory=list)  # if the folder still has its texts
    origin: tuple[str, str] = ("", "")  # its dataset and name, before either was made distinct
    remarks: list[str] = field(default_factory=list)  # on why they had to be
    _scores: dict[str, Spread] = field(default_factory=dict)

    @property
    def seeds(self) -> list[int]:
        return list(self.answers)

    @property
    def keys(self) -> list[str]:
        return [answers.run.key for answers in self.answers.values()]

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

    def runs_for(self, metric: Metric) -> list[tuple[Ints, Prediction]]:
        """The gold labels and the prediction of each seed."""
        return [(one.scored.gold, one.prediction_for(metric)) for one in self.answers.values()]

    def scores(self, metric: Metric) -> Spread:
        """Worked out from the predictions. There are none unless every seed has one."""
        if metric.name not in self._scores:
            values = [metric.score(gold, prediction) for gold, prediction in self.runs_for(metric)]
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

    @cached_property
    def mean_confusion(self) -> Floats:
        """(gold class, predicted class)"""
        size = len(self.answer_names)
        total = np.zeros((size, size))
        for answers in self.answers.values():
            total += confusion(answers.scored.gold, answers.classes, size)
        return total / len(self.answers)

    @cached_property
    def churn(self) -> float | None:
        """The share of examples on which the seeds do not all agree."""
        if self.resampled or len(self.answers) < 2:
            return None
        classes = np.array([answers.classes for answers in self.answers.values()])
        return float((classes != classes[0]).any(axis=0).mean())

    @property
    def examples(self) -> int | None:
        sizes = [len(answers.classes) for answers in self.answers.values()]
        return round(mean(sizes)) if sizes else None

    @property
    def seconds(self) -> float | None:
        runs = [answers.run for answers in self.answers.values()]
        totals = [sum(run.training.seconds.values()) + run.seconds for run in runs]
        return mean(totals) if totals else None

    def curves(self, quantity: str) -> list[dict[int, float]]:
        """For each seed, what its model recorded after each epoch."""
        # A model stops on the negative of a metric that is better when lower.
        is_negated = quantity == "dev_score" and self._stopped_on_a_negative
        curves = []
        for answers in self.answers.values():
            values = [record.get(quantity) for record in answers.run.training.history]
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
        shares = [answers.run.training.coverage for answers in self.answers.values()]
        known = [share for share in shares if share is not None]
        return mean(known) if known else None

    @property
    def environment(self) -> dict[str, str]:
        return self.first.run.environment if self.answers else {}


def comparable(a: Result, b: Result) -> bool:
    """Whether two rows with finished runs were scored on the same examples."""
    if a.resampled != b.resampled:
        return False
    if not a.resampled:
        return a.first.scored.matches(b.first.scored)
    shared = a.answers.keys() & b.answers.keys()
    return bool(shared) and all(a.answers[s].scored.matches(b.answers[s].scored) for s in shared)
