"""A Dask cluster as a site. Dask places the fits, and moves those of a worker that is lost."""

import logging
import pickle
import threading
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from sentiboard.errors import InputError, RunError, printable
from sentiboard.running.cluster import host, parcels
from sentiboard.running.cluster.orders import Order
from sentiboard.running.fit import Fit
from sentiboard.running.site import Trained

_FEWEST_AT_ONCE = 64  # so that workers who join later, or an adaptive cluster, see a demand
_CONNECT_SECONDS = 15
_POLL_SECONDS = 1

log = logging.getLogger("sentiboard")


class Cluster:
    def __init__(self, scheduler: Any, jobs: int | None, timeout: float | None) -> None:
        self._scheduler = scheduler  # an address, or the user's own client
        self._jobs = jobs
        self._timeout = timeout
        self._id = uuid.uuid4().hex
        self._closed = False
        self._orders: dict[str, bytes] = {}  # a pickled `Order` for each family of fits
        self._refusals: dict[str, dict[str, str]] = defaultdict(dict)  # by family, then by worker
        self._absent: dict[str, str] = {}  # workers that cannot even import Sentiboard
        self._waiting: set[threading.Event] = set()  # one for each task that a thread waits on
        self._lock = threading.Lock()
        self._sending = threading.Lock()  # files go to one worker at a time

    @cached_property
    def _client(self) -> Any:
        if isinstance(self._scheduler, Client):
            return self._scheduler
        if not self._scheduler:  # Dask would start a cluster of its own
            raise InputError("the scheduler's address is empty")
        try:
            return Client(self._scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a scheduler at {self._scheduler}: {error}") from None

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A lost scheduler stops the board, whatever error it first shows as."""
        client = self._client
        try:
            yield
        except Exception:
            if self._closed or client.status == "running":
                raise
            raise ConnectionError("lost the scheduler; every finished run is stored") from None

    @cached_property
    def card(self) -> str | None:
        """The kind of GPU that most workers have, if any has one."""
        self._await_a_worker()
        answers = self._client.run(host.card, on_error="ignore").values()
        counts: Counter[str] = Counter(kind for kind in answers if kind)
        return max(counts, key=lambda kind: counts[kind], default=None)

    def open(self, fits: list[Fit]) -> int:
        """Note the workers that lack Sentiboard, and say how many fits to submit at once."""
        self._await_a_worker()
        for worker, answer in self._client.run(host.greet, on_error="return").items():
            if isinstance(answer, Exception) and worker not in self._absent:
                self._absent[worker] = f"it cannot load this version of Sentiboard: {answer}"
                log.warning("Refusing the worker %s: %s", worker, printable(self._absent[worker]))
        return self._jobs or max(_FEWEST_AT_ONCE, 2 * sum(self._client.nthreads().values()))

    def _await_a_worker(self) -> None:
        with self._connected():
            if not self._client.nthreads():
                log.warning("Waiting for a worker to join the cluster")
                self._client.submit(int, pure=False).result()  # an adaptive cluster needs a task

    def train(self, fit: Fit) -> Trained:
        """Submit the fit until a worker trains it. One may first ask for files, or decline."""
        family = fit.family
        with self._lock:
            if family not in self._orders:
                order = Order.of(fit, self.card if fit.device == "cuda" else None)
                self._orders[family] = pickle.dumps(order)
        # As bytes, or Dask would look inside for tasks of its own.
        seed_and_fold = pickle.dumps((fit.seed, fit.fold))
        arguments = self._id, family, self._orders[family], seed_and_fold, self._timeout
        while not self._closed:
            with self._connected():
                reply = self._ask(arguments, self._able(family))
            match reply:
                case Trained():
                    return reply
                case host.Failed(bad_input, details):
                    raise InputError(*details) if bad_input else RunError(*details)
                case host.Lacking():
                    self._supply(reply)
                case host.Unfit(worker, reason):
                    self._refuse(worker, family, reason)
        raise RunError("interrupted")

    def _refuse(self, worker: str, family: str, reason: str) -> None:
        """Keep this family away from this worker, and warn of each reason only once."""
        with self._lock:
            known_reasons = [refused.get(worker) for refused in self._refusals.values()]
            if reason not in known_reasons:
                log.warning("Refusing the worker %s: %s", worker, printable(reason))
            self._refusals[family][worker] = reason

    def _able(self, family: str) -> set[str] | None:
        """The workers that this family of fits may go to, or None for any."""
        with self._lock:
            refused = self._absent | self._refusals[family]
        if not refused:
            return None
        workers = set(self._client.nthreads())
        able = workers - refused.keys()
        if workers and not able:
            reasons = "".join(f"\n  {worker}: {refused[worker]}" for worker in sorted(workers))
            raise InputError(f"no worker can run it:{reasons}")
        return able or None

    def _ask(self, arguments: tuple[Any, ...], workers: set[str] | None) -> host.Reply | None:
        """Submit one task and wait for its reply. None means that its workers left, or we did."""
        future = None
        done = threading.Event()
        self._waiting.add(done)
        try:
            future = self._client.submit(host.fulfil, *arguments, pure=False, workers=workers)
            # Not result(timeout), which under load can lose a race with its own deadline.
            future.add_done_callback(lambda _: done.set())
            while not self._closed:
                if done.wait(_POLL_SECONDS) and not self._closed:
                    reply: host.Reply = future.result()
                    return reply
                if workers and not workers & self._client.nthreads().keys():
                    break
        except KilledWorker as error:
            raise RunError(
                f"Dask gave it up after losing {error.allowed_failures + 1} workers"
            ) from None
        except Exception as error:
            if not self._closed:
                raise InputError(f"the cluster failed: {type(error).__name__}: {error}") from None
        finally:
            if future:
                future.release()
            self._waiting.discard(done)
        return None

    def _supply(self, lacking: host.Lacking) -> None:
        with self._sending, self._connected():
            try:
                for path, digest, _ in lacking.parcels:
                    parcels.send(path, digest, partial(self._call, lacking.worker))
            except OSError as error:
                if not self._closed and lacking.worker in self._client.nthreads():
                    raise InputError(f"cannot send files to {lacking.worker}: {error}") from None

    def _call(self, worker: str, *call: Any) -> Any:
        if self._closed or worker not in self._client.nthreads():
            raise ConnectionError("it has gone")
        return self._client.run(*call, workers=[worker])[worker]

    def close(self) -> None:
        has_connected = "_client" in vars(self)
        if self._closed or not has_connected:
            return
        self._closed = True
        deadline = time.monotonic() + _POLL_SECONDS
        while self._waiting and time.monotonic() < deadline:  # their futures need the client
            for done in list(self._waiting):
                done.set()
            time.sleep(0.01)
        with suppress(Exception):  # workers also notice by themselves
            self._client.run(host.end_visit, self._id, on_error="ignore", callback_timeout=1)
        if self._client is not self._scheduler:
            with silence_logging_cmgr(logging.CRITICAL):  # or Dask logs that it was reconnecting
                self._client.close()
