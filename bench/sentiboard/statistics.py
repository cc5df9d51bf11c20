"""Statistics over runs, as pure functions of arrays."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Spread:
    """One metric over the finished seeds. What cannot be known is None."""

    values: list[float]
    mean: float | None = None
    sd: float | None = None
    variance: float | None = None
    min: float | None = None
    max: float | None = None
    low: float | None = None
    high: float | None = None


def spread(values: Sequence[float]) -> Spread:
    if not values:
        return Spread([])
    # Exact arithmetic, so that identical runs have a variance of exactly zero.
    variance = statistics.variance(values) if len(values) > 1 else None
    return Spread(
        values=list(values),
        mean=statistics.mean(values),
        sd=None if variance is None else variance**0.5,
        variance=variance,
        min=min(values),
        max=max(values),
    )
