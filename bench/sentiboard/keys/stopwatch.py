"""A clock that counts what work would take with an empty cache.

Whether a value was in the cache depends on which rows ran before. So a cached value costs what it
took to make, once for each fit that uses it, and waiting for another worker costs nothing.
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._correction = 0.0
        self._charged: set[Hashable] = set()

    def now(self) -> float:
        """Only the difference between two readings means anything."""
        return time.perf_counter() + self._correction

    def start_afresh(self) -> None:
        """From here on, no cached value has been paid for."""
        self._charged.clear()

    def charge(self, value: Hashable, seconds: float) -> None:
        """Add the time that a cached value took to make, unless it has been paid for."""
        if value not in self._charged:
            self._charged.add(value)
            self._correction += seconds

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Whatever happens inside takes no time, though readings there still differ."""
        before = self.now()
        try:
            yield
        finally:
            self._correction -= self.now() - before


stopwatch = Stopwatch()
