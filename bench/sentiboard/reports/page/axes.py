"""The axes of charts. Positions are percentages, so that text keeps its size at any width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    @staticmethod
    def covering(values: Iterable[float], intervals: int = 5, finest: float = 0.001) -> Axis:
        """Round ticks, from at or below the least value to at or above the greatest."""
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        # The step is the least of 1, 2, 5 or 10 times a power of ten that is large enough.
        rough = max((high - low) / intervals, finest, abs(high) * 1e-6)
        power = 10 ** math.floor(math.log10(rough))
        step = next(m * power for m in (1, 2, 5, 10) if m * power >= rough)
        first = math.floor(low / step + 1e-9)
        last = max(first + 1, math.ceil(high / step - 1e-9))
        return Axis([round(n * step, 9) for n in range(first, last + 1)])

    @staticmethod
    def of_ratios(values: Sequence[float]) -> Axis:
        """A logarithmic axis. Its ticks are powers of ten, and their doubles and halves if few."""
        low, high = min(values) / 1.05, max(values) * 1.05  # so that no point is on an edge
        multiples = (1, 2, 5) if high / low < 30 else (1,)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [round(multiple * 10.0**power, 9) for power in powers for multiple in multiples]
        first = max(tick for tick in ticks if tick <= low)
        last = min(tick for tick in ticks if tick >= high)
        return Axis([tick for tick in ticks if first <= tick <= last], logarithmic=True)

    def holds(self, value: float) -> bool:
        return 0 <= self.at(value) <= 100

    def at(self, value: float) -> float:
        """How far along the axis a value lies, as a percentage."""
        scale = math.log10 if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return round(100 * (scale(value) - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """How far from the top of a vertical axis a value lies, since a page measures downwards."""
        return round(100 - self.at(value), 2)

    def label(self, tick: float) -> str:
        """The ticks of a linear axis all have as many decimals as its step needs."""
        if self.logarithmic:
            return f"{tick:,.0f}" if tick >= 1 else f"{tick:g}"
        step = round(self.ticks[1] - self.ticks[0], 9)
        decimals = max(0, -math.floor(math.log10(step)))
        return f"{tick:z,.{decimals}f}"
