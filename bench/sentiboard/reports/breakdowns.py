"""Scores by class, by kind of example, and example by example."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sentiboard.errors import InputError
from sentiboard.reports.answers import ScoredSet
from sentiboard.reports.language import is_english
from sentiboard.reports.results import NO_CLASS, Result
from sentiboard.scoring.counts import Counts
from sentiboard.scoring.estimates import spread
from sentiboard.scoring.metric import Metric
from sentiboard.scoring.prediction import Floats, Ints

SMALLEST_SLICE = 20  # examples; one of them then moves accuracy by 0.05
_EXCERPT = 500  # characters
_SLICE_NAMES = {"negation": "with negation", "but": 'with "but"'}


class ClassScores(NamedTuple):
    name: str
    examples: int
    precision: float
    recall: float
    f1: float


def class_scores(result: Result) -> list[ClassScores]:
    """Means over seeds, for the classes among the gold labels."""
    classes = result.first.scored.classes
    each = [Counts.of(a.scored.gold, a.classes, len(classes)) for a in result.answers.values()]
    means = np.mean([(c.support, c.precision, c.recall, c.f1) for c in each], axis=0)
    return [
        ClassScores(name, round(support / result.first.scored.copies), *scores)
        for name, (support, *scores) in zip(classes, means.T.tolist(), strict=False)
        if support
    ]


def slices(scored: ScoredSet) -> dict[str, Callable[[ScoredSet], Ints]]:
    """Functions that pick examples from any scored set, by length and by cue words.

    The lengths are divided at the quartiles of this set. A slice that is small here is left out.
    The cue words are English. In other languages they pick quotations, or unrelated words.
    """

    def of_length(low: int, high: float, other: ScoredSet) -> Ints:
        lengths = np.array(other.record.lengths)
        return np.flatnonzero((low <= lengths) & (lengths <= high))

    def with_cue(name: str, other: ScoredSet) -> Ints:
        return np.array(other.record.slices.get(name, []), dtype=int)

    quantiles = np.quantile(scored.record.lengths, [0.25, 0.5, 0.75], method="lower")
    quartiles = sorted(set(quantiles.tolist()))
    pickers: dict[str, Callable[[ScoredSet], Ints]] = {}
    for previous, high in pairwise([-1, *quartiles]):
        low = previous + 1
        pickers[f"{_span(low, high)} tokens"] = partial(of_length, low, high)
    pickers[f"over {quartiles[-1]} tokens"] = partial(of_length, quartiles[-1] + 1, np.inf)
    if is_english(scored):
        for cue in scored.record.slices:
            pickers[_SLICE_NAMES.get(cue, cue)] = partial(with_cue, cue)
    least = SMALLEST_SLICE * scored.copies
    return {name: cache(pick) for name, pick in pickers.items() if len(pick(scored)) >= least}


def _span(low: int, high: int) -> str:
    if low == 0:
        return f"up to {high}"
    return f"{low} to {high}" if low < high else str(high)


def slice_score(result: Result, pick: Callable[[ScoredSet], Ints], metric: Metric) -> float | None:
    """The mean over seeds of the score on the examples that `pick` picks."""
    scores = []
    for answers in result.answers.values():
        positions = pick(answers.scored)
        if len(positions):
            prediction = answers.prediction_for(metric).at(positions)
            with suppress(InputError):  # a metric may fail on a slice that lacks a class
                scores.append(metric.score(answers.scored.gold[positions], prediction))
    return spread(scores).mean


@dataclass(frozen=True)
class Example:
    scored: ScoredSet
    position: int

    @property
    def gold(self) -> str:
        return self.scored.record.classes[self.scored.record.gold[self.position]]

    def text(self, limit: int = _EXCERPT) -> str | None:
        if not self.scored.texts:
            return None
        text = re.sub(r"[\t\r\n]+", " ", self.scored.texts.texts[self.position])
        return text if len(text) <= limit else f"{text[: limit - 1]}…"


class UsualAnswers(NamedTuple):
    """What the seeds of one system said about each example of a panel."""

    seen: NDArray[np.bool_]  # by any seed. If not, the class is -1 and the shares are zero
    classes: Ints  # the commonest answer
    departing: Floats  # the share of the seeds that gave another
    wrong: Floats  # the share of the seeds that missed the gold class


def _ids_by_set(results: list[Result]) -> dict[ScoredSet, list[str]]:
    ids = {}
    for result in results:
        for seed, answers in result.answers.items():
            if answers.scored not in ids:
                ids[answers.scored] = result.example_ids(seed)
    return ids


class Panel:
    """One list of all the examples that some results were scored on.

    Under resampling each seed scores a different set, and the sets overlap. An example is known
    across them by its text, its label, and which repeat of those two it is within its set.
    """

    def __init__(self, results: list[Result]) -> None:
        self.examples: list[Example] = []
        self.ids: list[str] = []  # of the examples, as an export has them
        self.classes = [*results[0].first.scored.record.classes, NO_CLASS]
        self._places: dict[ScoredSet, Ints] = {}  # where each set's examples are in the list
        known: dict[tuple[str, int, int], int] = {}
        for scored, ids in _ids_by_set(results).items():
            repeats: Counter[tuple[str, int]] = Counter()
            places = []
            labelled = zip(scored.record.hashes, scored.record.gold, strict=True)
            for position, (text_hash, gold) in enumerate(labelled):
                if position % scored.size == 0:  # another copy of the set begins
                    repeats.clear()
                repeats[text_hash, gold] += 1
                identity = (text_hash, gold, repeats[text_hash, gold])
                if identity not in known:
                    known[identity] = len(self.examples)
                    self.examples.append(Example(scored, position))
                    self.ids.append(ids[position])
                places.append(known[identity])
            self._places[scored] = np.array(places)
        self.gold = np.array([gold for _, gold, _ in known])

    def votes(self, result: Result) -> Floats:
        """The share of its seeds that gave each class to each example. Zeros where none saw it."""
        counts = np.zeros((len(self.examples), len(self.classes)))
        for answers in result.answers.values():
            np.add.at(counts, (self._places[answers.scored], answers.classes), 1)
        shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return shares

    def right(self, votes: Floats) -> Floats:
        """Each example's votes for its gold class."""
        return np.take_along_axis(votes, self.gold[:, None], axis=1)[:, 0]

    def usual_answers(self, result: Result) -> UsualAnswers:
        """Unlike `votes`, this takes no longer for a thousand classes than for two."""
        every_seed = result.answers.values()
        places = np.concatenate([self._places[answers.scored] for answers in every_seed])
        classes = np.concatenate([answers.classes for answers in every_seed])
        size, class_count = len(self.examples), len(self.classes)
        totals = np.bincount(places, minlength=size)
        misses = np.bincount(places[classes != self.gold[places]], minlength=size)

        codes, counts = np.unique(places * class_count + classes, return_counts=True)
        voted_places, voted_classes = np.divmod(codes, class_count)
        most = np.zeros(size, dtype=int)
        np.maximum.at(most, voted_places, counts)
        is_commonest = counts == most[voted_places]
        # Of answers that tie, the first class is taken.
        answered, firsts = np.unique(voted_places[is_commonest], return_index=True)
        usual = np.full(size, -1)
        usual[answered] = voted_classes[is_commonest][firsts]
        seeds = np.maximum(totals, 1)
        return UsualAnswers(totals > 0, usual, (totals - most) / seeds, misses / seeds)
