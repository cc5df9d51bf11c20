"""From estimates of the gaps between rows to verdicts and ranks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Protocol

from sentiboard.reports.results import Result
from sentiboard.scoring import estimates
from sentiboard.scoring.estimates import LEVEL, Estimate
from sentiboard.scoring.metric import Metric


@dataclass(frozen=True)
class Verdict:
    """One row against another, with a p-value adjusted for the table's other pairs."""

    gap: Estimate  # the first row's score less the second's
    p_value: float
    sign: int  # of a gap that favours the first

    @property
    def separated(self) -> bool:
        return self.p_value < LEVEL

    @property
    def won(self) -> bool:
        return self.separated and self.sign * self.gap.value > 0


def verdicts_on[T](gaps: Mapping[T, Estimate], sign: int) -> dict[T, Verdict]:
    """Judge gaps together, so that the chance of any false verdict among them is at most 5%."""
    adjusted = estimates.holm([gap.p_value for gap in gaps.values()])
    return {
        key: Verdict(gap, p_value, sign)
        for (key, gap), p_value in zip(gaps.items(), adjusted, strict=True)
    }


class Named(Protocol):
    @property
    def system(self) -> str: ...


class Ranking[T](ABC):
    """Rows that can be compared, on one scored set or over several. Lists have the best first."""

    metric: Metric
    complete: list[T]  # those with a score from every seed
    judged: list[T]  # those of them that can have verdicts
    against: T | None  # if only this row's pairs are to be tested

    @abstractmethod
    def estimate(self, a: T, b: T | None = None) -> Estimate | None:
        """The score of `a`, or that less the score of `b`. None if it cannot be known."""

    @abstractmethod
    def mean(self, row: T) -> float:
        """The score of a complete row."""

    @abstractmethod
    def results_of(self, row: T) -> list[Result]:
        """What its score is made of: a result for each scored set."""

    @property
    @abstractmethod
    def obstacles(self) -> dict[T, str]:
        """Why each row that is not judged cannot be, in words such as "has failed seeds"."""

    @property
    def reference(self) -> T | None:
        """The row to set the others beside: the leader, unless only another's pairs are tested."""
        return self.against or next(iter(self.judged), None)

    def verdicts_of(self, row: T) -> dict[T, Verdict]:
        """The verdict on a row against each that it was tested with."""
        tested = [other for other in self.judged if (row, other) in self.verdicts]
        return {other: self.verdicts[row, other] for other in tested}

    @cached_property
    def verdicts(self) -> dict[tuple[T, T], Verdict]:
        """For each pair that was tested, in both orders."""
        return self._verdicts_with(self.against)

    @cached_property
    def ranks(self) -> dict[T, tuple[int, int]]:
        """A complete row that cannot be judged has no rank, but could stand anywhere."""
        places = {row: place for place, row in enumerate(self.complete)}
        wins = [(places[a], places[b]) for (a, b), verdict in self.verdicts.items() if verdict.won]
        ranges = estimates.rank_ranges(len(places), wins)
        return {row: ranges[places[row]] for row in self.judged}

    @cached_property
    def leaders(self) -> list[T]:
        """The best row, and those that are not separated from it when all pairs are tested."""
        verdicts = self._verdicts_with(None) if self.against else self.verdicts
        others = [row for row in self.judged[1:] if (self.judged[0], row) in verdicts]
        close = [row for row in others if not verdicts[self.judged[0], row].separated]
        return self.judged[:1] + close

    def beside_reference(self, row: T) -> Verdict | None:
        """The verdict on a row against the one that `--against` named."""
        return self.verdicts.get((row, self.against)) if self.against else None

    def _verdicts_with(self, only: T | None) -> dict[tuple[T, T], Verdict]:
        pairs = [pair for pair in combinations(self.judged, 2) if only is None or only in pair]
        gaps = {pair: gap for pair in pairs if (gap := self.estimate(*pair))}
        verdicts = verdicts_on(gaps, self.metric.sign)
        for (a, b), verdict in list(verdicts.items()):
            verdicts[b, a] = replace(verdict, gap=replace(verdict.gap, value=-verdict.gap.value))
        return verdicts


def interval_of(estimate: Estimate | None, metric: Metric) -> tuple[float, float] | None:
    """The 95% interval of a score, within the bounds of its metric."""
    if not estimate:
        return None
    least, greatest = metric.bounds
    low, high = estimate.value - estimate.margin, estimate.value + estimate.margin
    return float(max(least, low)), float(min(greatest, high))
