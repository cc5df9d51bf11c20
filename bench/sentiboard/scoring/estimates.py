"""Scores and gaps with their intervals and p-values. docs/verdicts.md explains the method."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from sentiboard.scoring.prediction import Floats, Ints

LEVEL = 0.05
POWER = 0.8
# In cross-validation each example helps to train the models that score the others, so two examples
# sway each other's results. That can double the variance of a score, and a bootstrap cannot see it.
# tests/learning_error_rates.py measures how well this factor does with real learners.
FOLD_INFLATION = 2.0


@dataclass(frozen=True)
class Spread:
    """One metric over the finished seeds. What cannot be known is None."""

    values: list[float]
    mean: float | None = None
    sd: float | None = None
    variance: float | None = None
    min: float | None = None
    max: float | None = None


def spread(values: Sequence[float]) -> Spread:
    if not values or not all(map(math.isfinite, values)):
        return Spread([])
    # Exact arithmetic, so that identical runs have a variance of exactly zero.
    variance = statistics.variance(values) if len(values) > 1 else None
    sd = None if variance is None else variance**0.5
    return Spread(list(values), statistics.mean(values), sd, variance, min(values), max(values))


@dataclass(frozen=True)
class Estimate:
    """A score, or a difference between two, with Student's t as the law of its error."""

    value: float
    variance: float
    freedom: float

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return self._quantile(1 - LEVEL / 2)

    @property
    def detectable(self) -> float:
        """The smallest true difference that would be separated four times in five."""
        return self.margin + self._quantile(POWER)

    @property
    def p_value(self) -> float:
        if not self.variance:
            return float(self.value == 0)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.variance**0.5))

    def _quantile(self, level: float) -> float:
        return float(stdtrit(self.freedom, level) * self.variance**0.5)


def _freedom(parts: Iterable[tuple[float, float]]) -> float:
    """Welch and Satterthwaite's degrees of freedom for a sum of (variance, freedom) parts."""
    present = [(variance, freedom) for variance, freedom in parts if variance > 0]
    total = sum(variance for variance, _ in present)
    blur = sum((variance / total) ** 2 / freedom for variance, freedom in present)
    return 1 / blur if blur else np.inf


class Grouping(NamedTuple):
    """How much a scored set tells, given that the examples of a group may rise and fall together.

    A few large groups can outweigh many small ones. For g groups that are all equal, `scale` is
    g / (g - 1) and `freedom` is g - 1.
    """

    scale: float  # makes up for the variance that a bootstrap misses, as a jackknife would
    freedom: float  # with which that variance is known
    size: float  # of the group that an average example is in

    @staticmethod
    def of(groups: Ints) -> Grouping:
        shares = np.bincount(groups) / len(groups)
        squares, cubes, fourths = (float(np.sum(shares**power)) for power in (2, 3, 4))
        seen = 1 - 2 * cubes / squares + squares  # a group's error is hidden by its own weight
        count = np.count_nonzero(shares)
        return Grouping(
            scale=float((1 - 1 / count) / seen**2) if count > 1 else np.inf,
            freedom=max(squares**2 / fourths - 1, 1),
            size=squares * len(groups),
        )


class Evidence(NamedTuple):
    """What the seeds of one system show on a fixed split."""

    values: Floats  # (seeds,)
    replicates: Floats  # (resamples,) the mean over seeds on each resample of the examples
    allowance: float  # for small counts
    freedom: float = math.inf  # a limit on that of the replicates' variance

    @property
    def seed_variance(self) -> float:
        if len(self.values) == 1:  # the estimate is then about that one model or file of answers
            return 0.0
        return float(np.var(self.values - self.values[0], ddof=1)) / len(self.values)


def on_fixed_split(groups: Grouping, a: Evidence, b: Evidence | None = None) -> Estimate:
    """The mean of `a`, less that of `b`, allowing for both seeds and examples."""
    sides = [a] if b is None else [a, b]
    value = a.values.mean() if b is None else a.values.mean() - b.values.mean()
    replicates = a.replicates if b is None else a.replicates - b.replicates
    examples = float(replicates.var(ddof=1)) * groups.scale
    # A gap takes the mean of the two allowances, so that it too has four further examples in all.
    examples += statistics.fmean(side.allowance for side in sides)
    seeds = [(side.seed_variance, len(side.values) - 1) for side in sides]
    from_seeds = sum(variance for variance, _ in seeds)
    seed_freedom = _freedom(seeds)
    # A few seeds that happen to agree would pass for a well-known variance, so the degrees of
    # freedom are worked out with the seeds' variance at an upper confidence bound. Two seeds
    # need a higher bound than three or more do, to keep false wins at the level.
    bound = 0.85 if any(variance and freedom == 1 for variance, freedom in seeds) else 0.75
    doubted = float(from_seeds * seed_freedom / chdtri(seed_freedom, bound)) if from_seeds else 0.0
    example_freedom = min(groups.freedom, *(side.freedom for side in sides))
    freedom = _freedom([(examples, example_freedom), (doubted, seed_freedom)])
    return Estimate(float(value), examples + from_seeds, freedom)


def seeds_to_narrow(gap: Estimate, from_seeds: float, per_seed: float, margin: float) -> int | None:
    """About how many seeds a side would bring a gap's margin down to `margin`. None if none would.

    The seeds' variance is `from_seeds` now, and `per_seed` with one on each side. Their noise is in
    the examples' variance too, up to as much again, and that also fades as seeds are added.
    """
    if not from_seeds:
        return None
    fading = min(2 * from_seeds, gap.variance)
    lasting = gap.variance - fading
    allowed = (margin / 2) ** 2  # a 95% margin is about two standard errors
    if lasting >= allowed:
        return None
    return math.ceil(fading / from_seeds * per_seed / (allowed - lasting))


def across_folds(groups: Grouping) -> Grouping:
    """What the same examples tell when each was scored by a model that the others trained."""
    return groups._replace(scale=groups.scale * FOLD_INFLATION)


def mean_of(families: Sequence[Sequence[Estimate]]) -> Estimate:
    """The mean of all these estimates. Those of different families are independent.

    Those of one family may err together, so their standard errors add, which is the worst case.
    """
    values = [estimate.value for family in families for estimate in family]
    parts = []
    for family in families:
        error = sum(estimate.variance**0.5 for estimate in family) / len(values)
        parts.append((error**2, min(estimate.freedom for estimate in family)))
    variance = sum(part for part, _ in parts)
    return Estimate(statistics.fmean(values), variance, _freedom(parts))


def on_resampled_splits(values: Floats, test_to_train: float, allowance: float) -> Estimate:
    """Nadeau and Bengio's (2003) correction, for scores or paired differences over splits."""
    variance = (1 / len(values) + test_to_train) * float(np.var(values - values[0], ddof=1))
    return Estimate(float(values.mean()), variance + allowance, len(values) - 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false verdict among them is at most the level."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return [float(p_value) for p_value in adjusted]


def rank_ranges(count: int, wins: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The best and worst rank of each system that the (winner, loser) pairs allow."""
    best = [1] * count
    worst = [count] * count
    for winner, loser in wins:
        best[loser] += 1
        worst[winner] -= 1
    return list(zip(best, worst, strict=True))


def chance_of_beating(differences: Floats) -> float:
    """The share of these differences between two runs that are wins. A tie counts half."""
    return float((np.sign(differences).mean() + 1) / 2)
