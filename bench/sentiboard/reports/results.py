"""Stored runs, gathered into the rows and tables of a leaderboard."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean

import numpy as np

from sentiboard.scoring.estimates import Floats, Grouping, Ints, Spread, confusion, spread
from sentiboard.scoring.score import METRICS, score
from sentiboard.store.records import Failure, Row, Run, Scored, Texts
from sentiboard.store.results_folder import Store

NO_CLASS = "(no class)"


@dataclass(eq=False)
class Split:
    """The examples that a run was scored on."""

    store: Store
    name: str
    scored: Scored

    @cached_property
    def gold(self) -> Ints:
        return np.array(self.scored.gold)

    @cached_property
    def groups(self) -> int:
        return max(self.scored.groups) + 1

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of(np.array(self.scored.groups))

    @cached_property
    def texts(self) -> Texts | None:
        """None if they were deleted, or left out of a copy."""
        return self.store.read(Texts, self.name)

    def matches(self, other: "Split") -> bool:
        ours, theirs = self.scored, other.scored
        return ours is theirs or all(
            getattr(ours, part) == getattr(theirs, part) for part in ("classes", "gold", "hashes")
        )


@dataclass(eq=False)
class Answers:
    """One run's predictions. They are moved out of `run`, since a list takes far more memory."""

    run: Run
    split: Split
    predictions: Ints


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

    @cached_property
    def scores(self) -> dict[str, Spread]:
        """Worked out afresh from the predictions."""
        pairs = [(a.split.gold, a.predictions) for a in self.answers.values()]
        return {metric: spread([score(metric, *pair) for pair in pairs]) for metric in METRICS}

    @property
    def answer_names(self) -> list[str]:
        return self.first.split.scored.classes + [NO_CLASS] * any(self.no_class)

    @cached_property
    def no_class(self) -> list[int]:
        """For each seed, how many answers were no class."""
        return [
            int((a.predictions == len(a.split.scored.classes)).sum()) for a in self.answers.values()
        ]

    @property
    def unscored_classes(self) -> list[str]:
        """The classes with no example in a set that it was scored on."""
        absent: dict[str, None] = {}
        for split in dict.fromkeys(answers.split for answers in self.answers.values()):
            present = set(split.scored.gold)
            for index, name in enumerate(split.scored.classes):
                if index not in present:
                    absent[name] = None
        return list(absent)

    @property
    def one_file(self) -> bool:
        """It is a fixed set of answers, so seeds add no doubt."""
        return self.row.answer_sets == 1

    @cached_property
    def confusions(self) -> Floats:
        """(seeds, gold class, predicted class)"""
        size = len(self.answer_names)
        tables = [confusion(a.split.gold, a.predictions, size) for a in self.answers.values()]
        return np.array(tables, dtype=np.float32)

    @cached_property
    def churn(self) -> float | None:
        """The share of examples on which the seeds do not all agree."""
        if self.resampled or len(self.answers) < 2:
            return None
        predictions = np.array([a.predictions for a in self.answers.values()])
        return float((predictions != predictions[0]).any(axis=0).mean())

    @property
    def examples(self) -> int | None:
        sizes = [len(a.predictions) for a in self.answers.values()]
        return round(mean(sizes)) if sizes else None

    @property
    def seconds(self) -> float | None:
        timings = [a.run.outcome.seconds for a in self.answers.values()]
        return mean(sum(stages.values()) for stages in timings) if timings else None

    @property
    def dev_score(self) -> float | None:
        """The mean over seeds of the best epoch's score on the examples to stop on."""
        histories = [a.run.outcome.history for a in self.answers.values()]
        scores = [[s for e in h if (s := e.get("dev_score")) is not None] for h in histories]
        return mean(map(max, scores)) if scores and all(scores) else None

    @property
    def coverage(self) -> float | None:
        shares = [c for a in self.answers.values() if (c := a.run.outcome.coverage) is not None]
        return mean(shares) if shares else None

    @property
    def environment(self) -> dict[str, str]:
        return self.first.run.environment if self.answers else {}


def comparable(a: Result, b: Result) -> bool:
    """Whether two rows with finished runs were scored on the same examples."""
    if a.resampled != b.resampled:
        return False
    if not a.resampled:
        return a.first.split.matches(b.first.split)
    shared = a.answers.keys() & b.answers.keys()
    return bool(shared) and all(a.answers[s].split.matches(b.answers[s].split) for s in shared)
