"""Starting fits only as far as there is memory for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sentiboard.running.fit import Fit

# A worker's memory is estimated as a fixed amount, and more for each byte of its dataset.
_WORKER_BYTES = 600 * 10**6
_BYTES_PER_DATASET_BYTE = 12
_CONTEXT_BYTES = 10**9  # that each process takes on a GPU, for CUDA itself and small batches


def memory_for(fit: Fit) -> int:
    """An estimate, in bytes."""
    weights = sum(component.memory for component in fit.system.components)
    return _WORKER_BYTES + _BYTES_PER_DATASET_BYTE * fit.data.size + weights


def gpu_memory_for(fit: Fit) -> int:
    weights = sum(component.memory for component in fit.system.components)
    return _CONTEXT_BYTES + weights if fit.device == "cuda" else 0


class Budget:
    """An amount that threads borrow from. One that needs more than all of it runs alone."""

    def __init__(self, total: float) -> None:
        self._total = total
        self._lent = 0
        self._returned = threading.Condition()
        self._queue = threading.Lock()  # so that small fits cannot keep a large one waiting

    @contextmanager
    def borrowed(self, amount: int) -> Iterator[None]:
        if amount:
            with self._queue, self._returned:
                self._returned.wait_for(
                    lambda: not self._lent or self._lent + amount <= self._total
                )
                self._lent += amount
        try:
            yield
        finally:
            with self._returned:
                self._lent -= amount
                self._returned.notify_all()
