"""Scoring every example of a dataset with models that were trained on the other folds."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from sentiboard.boards.options import Options, board_from
from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.folds import Handling
from sentiboard.data.soundness import label_faults
from sentiboard.data.splits import fold_numbers, group_names
from sentiboard.errors import InputError, RunError
from sentiboard.planning.plan import plan
from sentiboard.planning.resolver import Resolver
from sentiboard.running.devices import default_jobs
from sentiboard.running.progress import progress_bar
from sentiboard.running.site import ThisMachine, card_for
from sentiboard.scoring.prediction import Floats, Ints
from sentiboard.suspects import learners
from sentiboard.suspects.pooling import logarithm, pooled
from sentiboard.suspects.ranking import Suspects

_FOLDS = 10
_BUILT_IN = "naive Bayes and a small network, on words and characters"
_BYTES_PER_VALUE = 40  # that a fold takes, for each value of the sparse features


@dataclass
class Search:
    """All the splits are pooled, so that each is judged by the others too."""

    name: str
    dataset: Dataset
    handling: Handling
    resolver: Resolver
    progress: bool

    def __post_init__(self) -> None:
        for fault in label_faults(self.dataset):
            raise InputError(fault)
        self._examples = Examples.joined(list(self.dataset.splits.values()))
        self._gold = self._examples.class_indices(self.dataset.classes)
        groups = len(set(group_names(self._examples)))
        if groups < 2:
            raise InputError("all its examples are one text or group, so none can judge another")
        self._count = self.handling.folds or min(_FOLDS, groups)
        self._folds = fold_numbers(self._examples, self._count, self.handling.fold_salt)

    def suspects(self, system: Any = None) -> Suspects:
        """By the built-in classifiers, unless a `system` is given."""
        judge, scores = self._ask_built_in() if system is None else self._ask(system)
        is_judged = _have_classmates_elsewhere(self._gold, self._folds)
        if not is_judged.any():
            raise InputError("each class is a single text or group, so no label can be judged")
        probabilities = np.full(scores[0].shape, np.nan)
        probabilities[is_judged] = pooled([own[is_judged] for own in scores], self._gold[is_judged])
        return Suspects(self.name, self.dataset, probabilities, judge, self._count)

    def _ask_built_in(self) -> tuple[str, list[Floats]]:
        features = learners.features_of(self._examples.texts)
        classes = len(self.dataset.classes)

        def scores_of(fold: int) -> list[Floats]:
            return learners.scores_of_both(features, self._gold, self._folds == fold, classes)

        jobs = default_jobs(1, _BYTES_PER_VALUE * features.nnz)
        return _BUILT_IN, self._out_of_fold(scores_of, jobs)

    def _ask(self, system: Any) -> tuple[str, list[Floats]]:
        """Trains it as a board would, on a dataset whose folds are the same as ours."""
        whole = Dataset(self._examples, classes=self.dataset.classes, ordered=self.dataset.ordered)
        whole = whole.using(folds=self._count, split_seed=self.handling.split_seed)
        if self.handling.trees:
            whole = whole.using(trees=self.handling.trees)
        board = board_from(None, Options(dataset={self.name: whole}, systems=[system], seeds=1))
        with closing(ThisMachine(self.resolver.pool)) as site:
            rows = plan(board, self.resolver, card_for("auto", site))
            fits = [fit for planned in rows for fit in planned.fits]
            if len(fits) != self._count:
                raise InputError("suspects are found by one system, with no list and no tune(...)")
            spec = fits[0].system.spec

            def scores_of(fold: int) -> list[Floats]:
                (prediction,) = site.train(fits[fold]).outcome.predictions.values()
                if prediction.probabilities is None:
                    raise InputError(f"{spec} gives no probabilities, so it cannot rank suspects")
                return [logarithm(prediction.probabilities)]

            return spec, self._out_of_fold(scores_of, site.open(fits))

    def _out_of_fold(self, scores_of: Callable[[int], list[Floats]], jobs: int) -> list[Floats]:
        """Each classifier's scores for all the examples, in their order."""
        by_fold = []
        bar = progress_bar("Training", "fold", self._count, self.progress)
        with bar, ThreadPoolExecutor(jobs) as threads:
            try:
                for scores in threads.map(scores_of, range(self._count)):
                    by_fold.append(scores)
                    bar.update()
            except RunError as error:
                raise InputError(f"training failed: {error}") from None
            finally:
                self.resolver.pool.close()  # or Ctrl-C would wait for the folds under way
        places = np.argsort(np.argsort(self._folds, kind="stable"))
        return [np.concatenate(pieces)[places] for pieces in zip(*by_fold, strict=True)]


def _have_classmates_elsewhere(gold: Ints, folds: Ints) -> Any:
    """A class that lies in one fold is unknown to that fold's model, however right its labels."""
    classes_by_fold = np.unique(np.column_stack([gold, folds]), axis=0)[:, 0]
    return np.bincount(classes_by_fold)[gold] > 1
