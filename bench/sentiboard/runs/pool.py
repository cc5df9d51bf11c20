"""Warm worker processes, each kept to one set of third-party plugins.

Workers are fresh interpreters, not `multiprocessing` children: they need an environment of their
own, and must not run the user's script or notebook again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from functools import cached_property
from typing import Any, Self, TypeVar

from sentiboard.errors import InputError, RunError
from sentiboard.plugins.loading import Plugin
from sentiboard.runs.devices import default_jobs

T = TypeVar("T")

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
RUNS_PER_CARD = 8  # one small model cannot fill a GPU, but each process takes memory on it
_SPARE_WORKERS = 2  # kept idle beyond the busy ones, in case their plugins come up again


class Worker:
    def __init__(self, plugins: frozenset[Plugin], threads: int, card: str | None) -> None:
        self.plugins, self.card = plugins, card
        self._timed_out = False
        environment = {
            **os.environ,
            **{f"{library}_NUM_THREADS": str(threads) for library in _THREAD_VARIABLES},
            "VECLIB_MAXIMUM_THREADS": str(threads),
            "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
            # glibc would hand each batch's buffers back, to be faulted in again for the next.
            "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
            "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
            **({"CUDA_VISIBLE_DEVICES": card} if card else {}),
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "sentiboard.runs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )

    def exchange(self, request: bytes, timeout: float | None) -> tuple[str, Any]:
        assert self.process.stdin
        assert self.process.stdout
        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), self._time_out)
        if timeout:
            timer.start()
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply: tuple[str, Any] = pickle.load(self.process.stdout)
            return reply
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout=2)
            if self._timed_out:
                raise RunError(f"stopped at the time limit of {timeout:g} s") from None
            status = self.process.returncode
            cause = f"signal {-status}" if status and status < 0 else f"exit status {status}"
            raise RunError(f"the worker process died ({cause})") from None
        finally:
            timer.cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        self.process.kill()

    @property
    def alive(self) -> bool:
        return not self._timed_out and self.process.poll() is None

    def stop(self) -> None:
        with suppress(OSError), self.process:  # leaving it closes the pipes and waits
            self.process.kill()


class Pool:
    """Calls functions in workers. Each calling thread has a worker to itself while it waits."""

    def __init__(self, jobs: int | None = 1, threads: int = 1) -> None:
        self._jobs, self.threads = jobs, threads
        self.cards: list[str] = []  # the GPUs to spread workers over
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Condition()
        self.closed = False

    @cached_property
    def jobs(self) -> int:
        return self._jobs or default_jobs(self.threads)

    def call(
        self,
        plugins: Iterable[Plugin],
        function: Callable[..., T],
        *arguments: Any,
        timeout: float | None = None,
        warm_up: Callable[[], None] | None = None,
        on_gpu: bool = False,
    ) -> T:
        """Raises `InputError` if the function does, and `RunError` for any other mishap.

        `warm_up` is called first in the same worker, and does not count towards the time limit.
        """
        request = pickle.dumps((function, arguments))
        worker = self._acquire(frozenset(p for p in plugins if not p.builtin), on_gpu)
        outcome = "failed"
        try:
            if timeout and warm_up:
                worker.exchange(pickle.dumps((warm_up, ())), None)
            outcome, value = worker.exchange(request, timeout)
        finally:
            # After a failure nobody knows what state the worker is in.
            self._release(worker, reusable=outcome != "failed")
        if outcome == "bad input":
            raise InputError(value)
        if outcome == "failed":
            raise RunError(*value)
        result: T = value
        return result

    def _acquire(self, plugins: frozenset[Plugin], on_gpu: bool) -> Worker:
        with self._lock:
            self._lock.wait_for(lambda: self.closed or not on_gpu or self._card_for(self._busy))
            if self.closed:
                raise RunError("interrupted")
            able = [worker for worker in self._idle if worker.card or not on_gpu]
            if suitable := [w for w in able if w.plugins == plugins and w.alive]:
                self._idle.remove(worker := suitable[-1])
            else:
                if on_gpu and not self._card_for([*self._busy, *self._idle]):
                    self._dismiss(able[0])
                elif self._idle and len(self._idle) + len(self._busy) >= self.jobs + _SPARE_WORKERS:
                    self._dismiss(self._idle[0])
                worker = Worker(plugins, self.threads, self._card_for([*self._busy, *self._idle]))
            self._busy.add(worker)
            return worker

    def _card_for(self, others: Iterable[Worker]) -> str | None:
        """The GPU that the fewest other workers have, if it has room."""
        loads = Counter(worker.card for worker in others)
        roomy = [card for card in self.cards if loads[card] < RUNS_PER_CARD]
        return min(roomy, key=loads.__getitem__, default=None)

    def _dismiss(self, worker: Worker) -> None:
        self._idle.remove(worker)
        worker.stop()

    def _release(self, worker: Worker, reusable: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            self._lock.notify_all()
            if reusable and not self.closed:
                self._idle.append(worker)
                return
        worker.stop()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            for worker in self._busy:
                worker.process.kill()  # the thread that waits on it does the rest
            while self._idle:
                self._idle.pop().stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Pool):
    """For debugging: no worker, no time limit, and an exception goes to the caller as it is."""

    jobs = 1

    def call(
        self, plugins: Iterable[Plugin], function: Callable[..., T], *arguments: Any, **_: Any
    ) -> T:
        with redirect_stdout(sys.stderr):
            return function(*arguments)
