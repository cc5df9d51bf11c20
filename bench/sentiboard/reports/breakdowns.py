"""Scores by class, by kind of example, and example by example."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sentiboard.reports.language import is_english
from sentiboard.reports.results import NO_CLASS, Result, Split
from sentiboard.scoring.estimates import Floats, Ints
from sentiboard.scoring.score import score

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
    hits = result.confusions.diagonal(axis1=1, axis2=2).astype(float)
    support, claimed = result.confusions.sum(axis=2), result.confusions.sum(axis=1)
    totals = (claimed, support, (claimed + support) / 2)
    ratios = np.array([(hits / np.maximum(total, 0.5)).mean(axis=0) for total in totals]).T
    return [
        ClassScores(name, round(count), *own.tolist())
        for name, count, own in zip(
            result.answer_names, support.mean(axis=0).tolist(), ratios, strict=True
        )
        if count
    ]


def slices(split: Split) -> dict[str, Callable[[Split], Ints]]:
    """Ways to pick rows from any split: by quartile of length in this one, and by cue words.

    The cue words are English. In other languages they pick quotations, or unrelated words.
    """

    def of_length(low: int, high: float, other: Split) -> Ints:
        lengths = np.array(other.scored.lengths)
        return np.flatnonzero((low <= lengths) & (lengths <= high))

    def with_cue(name: str, other: Split) -> Ints:
        return np.array(other.scored.slices.get(name, []), dtype=int)

    quartiles = sorted(
        {*np.quantile(split.scored.lengths, [0.25, 0.5, 0.75], method="lower").tolist()}
    )
    pickers: dict[str, Callable[[Split], Ints]] = {}
    for low, high in pairwise([-1, *quartiles]):
        span = f"up to {high}" if low < 0 else f"{low + 1} to {high}" if low + 1 < high else high
        pickers[f"{span} tokens"] = partial(of_length, low + 1, high)
    pickers[f"over {quartiles[-1]} tokens"] = partial(of_length, quartiles[-1] + 1, np.inf)
    if is_english(split):
        for cue in split.scored.slices:
            pickers[_SLICE_NAMES.get(cue, cue)] = partial(with_cue, cue)
    return {
        name: cache(pick) for name, pick in pickers.items() if len(pick(split)) >= SMALLEST_SLICE
    }


def slice_score(result: Result, pick: Callable[[Split], Ints]) -> float | None:
    scores = [
        score(result.row.metric, a.split.gold[rows], a.predictions[rows])
        for a in result.answers.values()
        if len(rows := pick(a.split))
    ]
    return float(np.mean(scores)) if scores else None


@dataclass(frozen=True)
class Example:
    split: Split
    row: int

    @property
    def id(self) -> str:
        scored = self.split.scored
        return scored.ids[self.row] if scored.ids else scored.hashes[self.row][:8]

    @property
    def gold(self) -> str:
        return self.split.scored.classes[self.split.scored.gold[self.row]]

    def text(self, limit: int = _EXCERPT) -> str | None:
        if not self.split.texts:
            return None
        text = re.sub(r"[\t\r\n]+", " ", self.split.texts.texts[self.row])
        return text if len(text) <= limit else f"{text[: limit - 1]}…"


class Panel:
    """Every example that any of some results was scored on, in whichever of their splits."""

    def __init__(self, results: list[Result]) -> None:
        self.examples: list[Example] = []
        self.classes = [*results[0].first.split.scored.classes, NO_CLASS]
        self._columns: dict[Split, Ints] = {}
        known: dict[tuple[str, int, int], int] = {}
        for split in dict.fromkeys(a.split for r in results for a in r.answers.values()):
            repeats: Counter[tuple[str, int]] = Counter()
            columns = []
            for row, pair in enumerate(zip(split.scored.hashes, split.scored.gold, strict=True)):
                repeats[pair] += 1
                columns.append(known.setdefault((*pair, repeats[pair]), len(known)))
                if len(known) > len(self.examples):
                    self.examples.append(Example(split, row))
            self._columns[split] = np.array(columns)
        self.gold = np.array([gold for _, gold, _ in known])

    def votes(self, result: Result) -> Floats:
        """The share of its seeds that gave each class to each example. Zeros where none saw it."""
        counts = np.zeros((len(self.examples), len(self.classes)))
        for a in result.answers.values():
            counts[self._columns[a.split], a.predictions] += 1
        shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return shares

    def right(self, votes: Floats) -> Floats:
        return np.take_along_axis(votes, self.gold[:, None], axis=1)[:, 0]


class Difficulty(NamedTuple):
    example: Example
    usual_answer: str
    wrong: float  # the share of a system's seeds, averaged over systems
    unstable: float  # the share of a system's seeds that depart from its usual answer


def difficult_examples(results: list[Result], count: int) -> list[Difficulty]:
    """The `count` hardest and the `count` least stable, hardest first."""
    panel = Panel(results)
    totals, agreement = np.zeros((len(panel.gold), len(panel.classes))), np.zeros(len(panel.gold))
    for result in results:
        votes = panel.votes(result)
        totals += votes
        agreement += votes.max(axis=1)
    systems = totals.sum(axis=1)
    wrong, unstable = (1 - np.array([panel.right(totals), agreement]) / systems).round(9)
    hardest = np.argsort(-wrong, kind="stable")
    least_stable = np.argsort(-unstable, kind="stable")[:count]
    chosen = {*hardest[:count], *least_stable}
    return [
        Difficulty(panel.examples[i], panel.classes[totals[i].argmax()], wrong[i], unstable[i])
        for i in hardest
        if i in chosen and wrong[i] > 0
    ]
