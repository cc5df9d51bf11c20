"""What one seed answered, and the examples that it was asked about."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sentiboard.scoring.estimates import Grouping
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints, Prediction
from sentiboard.store.records import Run, Scored, Texts
from sentiboard.store.results_folder import Store

_TELLING_FOLD = 10  # examples


@dataclass(eq=False)
class ScoredSet:
    """The examples that a seed was scored on. In cross-validation, those of each fold in turn."""

    store: Store
    names: tuple[str, ...]  # in the store, one for each fold
    record: Scored
    folds: Ints  # the fold of each example
    copies: int = 1  # every fold scores the whole of a further test set, which so occurs repeatedly

    @staticmethod
    def joined(parts: Sequence[ScoredSet], are_copies: bool) -> ScoredSet:
        """Copies of an example stay in one group, so that they count once in an interval."""
        first = parts[0]
        record = Scored(
            classes=first.classes,
            gold=[],
            groups=[],
            lengths=[],
            ids=None if first.record.ids is None else [],
            hashes=[],
            slices={name: [] for name in first.record.slices},
        )
        groups_so_far = 0
        for part in parts:
            for name, positions in part.record.slices.items():
                record.slices[name] += [len(record.gold) + position for position in positions]
            record.gold += part.record.gold
            record.groups += (part.groups + groups_so_far).tolist()
            record.lengths += part.record.lengths
            record.hashes += part.record.hashes
            if record.ids is not None:
                record.ids += part.record.ids or []
            if not are_copies:
                groups_so_far += part.group_count
        return ScoredSet(
            first.store,
            names=tuple(part.names[0] for part in parts),
            record=record,
            folds=np.repeat(np.arange(len(parts)), [len(part.gold) for part in parts]),
            copies=len(parts) if are_copies else 1,
        )

    def at(self, positions: Ints) -> ScoredSet:
        """Only these examples, with as much as it takes to score them."""
        _, groups = np.unique(self.groups[positions], return_inverse=True)
        record = Scored(
            classes=self.classes,
            gold=self.gold[positions].tolist(),
            groups=groups.tolist(),
            lengths=[],
            ids=None,
            hashes=[self.record.hashes[position] for position in positions.tolist()],
            slices={},
        )
        return ScoredSet(self.store, (), record, self.folds[positions], self.copies)

    @property
    def classes(self) -> list[str]:
        return self.record.classes

    @property
    def size(self) -> int:
        return len(self.record.gold) // self.copies

    @cached_property
    def gold(self) -> Ints:
        return np.array(self.record.gold)

    @cached_property
    def groups(self) -> Ints:
        return np.array(self.record.groups)

    @cached_property
    def fold_positions(self) -> list[Ints]:
        return [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]

    @cached_property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of(self.groups)

    @cached_property
    def texts(self) -> Texts | None:
        """None if they were deleted, or left out of a copy. The specimens are the first fold's."""
        parts = [part for name in self.names if (part := self.store.read(Texts, name))]
        if not parts or len(parts) < len(self.names):
            return None
        texts = [text for part in parts for text in part.texts]
        return Texts(texts=texts, specimens=parts[0].specimens)

    def matches(self, other: ScoredSet) -> bool:
        return self.record.matches(other.record)


@dataclass(eq=False)
class Answers:
    """One seed's runs, of which there is one for each fold.

    Their classes are moved into `prediction`, since lists take far more memory.
    """

    runs: list[Run]
    scored: ScoredSet
    prediction: Prediction
    columns: list[str] = field(default_factory=list)  # names each run's Columns, if it has any

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def classes(self) -> Ints:
        return self.prediction.classes

    @property
    def probability_names(self) -> list[str | None]:
        return [run.probabilities for run in self.runs]

    def read_probabilities(self) -> Floats | None:
        read = self.scored.store.read_probabilities
        each_run = [read(name) if name else None for name in self.probability_names]
        found = [probabilities for probabilities in each_run if probabilities is not None]
        return np.concatenate(found) if len(found) == len(each_run) else None

    def with_probabilities(self) -> Prediction:
        """The prediction with any probabilities that it has. They are not kept in memory."""
        if self.prediction.probabilities is not None:  # an ensemble's are never on disk
            return self.prediction
        return replace(self.prediction, probabilities=self.read_probabilities())

    def prediction_for(self, metric: Metric) -> Prediction:
        """Probabilities stay on disk until a metric needs them."""
        if metric.needs_probabilities:
            self.prediction = self.with_probabilities()
        return self.prediction

    def score(self, metric: Metric) -> float:
        """The folds' answers are scored together, unless that gives what no fold's model has."""
        gold, prediction = self.scored.gold, self.prediction_for(metric)
        if len(self.runs) > 1 and self._is_scored_by_fold(metric):
            folds = self.scored.fold_positions
            scores = [metric.score(gold[own], prediction.at(own)) for own in folds]
            if np.isfinite(scores).all():
                return float(np.average(scores, weights=[len(own) for own in folds]))
        return metric.score(gold, prediction)

    def _is_scored_by_fold(self, metric: Metric) -> bool:
        if self.scored.copies > 1:  # each model answered the whole set
            return True
        # Together, two models that each predict one class would pass for one that predicts both.
        if len(set(self.only_classes) - {None}) > 1:
            return True
        # A score such as AUC would rank one model's probabilities against another's.
        folds = self.scored.fold_positions
        are_mixed = all(np.ptp(self.scored.gold[own]) > 0 for own in folds)
        return metric.needs_probabilities and metric.has_interval and are_mixed

    @cached_property
    def only_classes(self) -> list[int | None]:
        """For each fold's model, the one class that it predicts, if so. A tiny fold cannot tell."""
        if (self.classes == self.classes[0]).all():
            return [int(self.classes[0])]
        each_fold = [self.classes[own] for own in self.scored.fold_positions]
        return [
            int(own[0]) if len(own) >= _TELLING_FOLD and (own == own[0]).all() else None
            for own in each_fold
        ]

    def is_like(self, other: Answers, metric: Metric) -> bool:
        """Whether two runs agree in their classes, and in probabilities if the metric uses them."""
        if not np.array_equal(self.classes, other.classes):
            return False
        ours, theirs = (one.prediction_for(metric).probabilities for one in (self, other))
        if not metric.needs_probabilities or (ours is None and theirs is None):
            return True
        return ours is not None and theirs is not None and np.allclose(ours, theirs)
