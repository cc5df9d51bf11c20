"""Warm worker processes, each kept to one set of third-party plugins."""

import os
import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Self

from sentiboard.errors import RunError
from sentiboard.keys.watching import watching
from sentiboard.plugins.loading import Plugin, forget_plugins
from sentiboard.running.process import Worker, worker_environment

RUNS_PER_CARD = 8  # one small model cannot fill a GPU, but each process takes memory on it
_SPARE_WORKERS = 2  # kept idle beyond the busy ones, in case their plugins come up again


class Pool:
    """Calls functions in workers. Each calling thread has a worker to itself while it waits."""

    def __init__(self, jobs: int = 1, threads: int = 1, folder: Path | None = None) -> None:
        self.jobs = jobs
        self.environment = worker_environment(threads)
        self.folder = folder  # the workers' working folder, if it is not ours
        self.cards: list[str] = []  # the GPUs to spread workers over
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Condition()
        self.closed = False

    def call[T](
        self,
        plugins: Iterable[Plugin],
        function: Callable[..., T],
        *arguments: Any,
        timeout: float | None = None,
        warm_up: Callable[[], None] | None = None,
        on_gpu: bool = False,
        purpose: str = "planning",
    ) -> T:
        """Call a function in a worker that has these `plugins`, and return its result.

        This raises `InputError` if the function does, and `RunError` for any other mishap.
        `warm_up` is called first in the same worker, and does not count towards the time limit.
        A worker whose plugins have read anything goes on to serve only calls of the same `purpose`.
        """
        request = pickle.dumps((function, arguments))
        third_party = frozenset(plugin for plugin in plugins if not plugin.builtin)
        worker = self._acquire(third_party, on_gpu, purpose)
        outcome = "failed"
        try:
            if timeout and warm_up:
                worker.exchange(pickle.dumps((warm_up, ())), None)
            outcome, value = worker.exchange(request, timeout)
        except RunError as error:
            value = str(error), ""  # it died or ran out of time, so there is no traceback
        finally:
            # After a failure nobody knows what state the worker is in.
            self._release(worker, reusable=outcome != "failed")
        if outcome == "bad input":
            raise value
        if outcome == "failed":
            message, traceback = value
            raise RunError(message, traceback, worker.output)
        result: T = value
        return result

    def _acquire(self, plugins: frozenset[Plugin], on_gpu: bool, purpose: str) -> Worker:
        """An idle worker that suits, or else a new one. If the GPUs are full, this waits."""
        with self._lock:
            if on_gpu:
                self._lock.wait_for(lambda: self.closed or self._emptiest_card(self._busy))
            if self.closed:
                raise RunError("interrupted")
            able = [worker for worker in self._idle if worker.card or not on_gpu]
            suitable = [worker for worker in able if worker.suits(plugins, purpose)]
            if suitable:
                worker = suitable[-1]
                self._idle.remove(worker)
            else:
                if on_gpu and not self._emptiest_card(self._workers):
                    self._dismiss(able[0])  # an idle worker holds the place on a GPU
                elif self._idle and len(self._workers) >= self.jobs + _SPARE_WORKERS:
                    self._dismiss(self._idle[0])
                card = self._emptiest_card(self._workers)
                worker = Worker(plugins, card, self.environment, self.folder)
            worker.purpose = purpose
            self._busy.add(worker)
            return worker

    @property
    def _workers(self) -> list[Worker]:
        return [*self._busy, *self._idle]

    def _emptiest_card(self, workers: Iterable[Worker]) -> str | None:
        """The GPU that the fewest of these workers use, or None if every GPU is full."""
        loads = Counter(worker.card for worker in workers)
        roomy = [card for card in self.cards if loads[card] < RUNS_PER_CARD]
        return min(roomy, key=lambda card: loads[card], default=None)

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
            self._lock.notify_all()
            for worker in self._busy:
                worker.kill()  # the thread that waits on it does the rest
            while self._idle:
                self._idle.pop().stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Pool):
    """For debugging: no worker, no time limit, and an exception goes to the caller as it is."""

    def call[T](
        self, plugins: Iterable[Plugin], function: Callable[..., T], *arguments: Any, **_: Any
    ) -> T:
        packages = [plugin.package for plugin in plugins if not plugin.builtin]
        # Send a plugin's prints to standard error. A subprocess of its own would bypass
        # sys.stdout, so the file descriptor is redirected too.
        stdout = os.dup(1)
        try:
            os.dup2(2, 1)
            with redirect_stdout(sys.stderr), watching(packages):
                return function(*arguments)
        finally:
            os.dup2(stdout, 1)
            os.close(stdout)

    def close(self) -> None:
        forget_plugins()
