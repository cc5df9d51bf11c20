"""What runs on a Dask worker. It trains in processes of its own, which can crash or be stopped."""

import asyncio
import pickle
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from distributed import get_worker

from sentiboard.errors import InputError, RunError
from sentiboard.folders import cache_root, scratch_folder
from sentiboard.running.cluster.orders import Mirror, Order, Parcel
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.site import ThisMachine, Trained

_PATIENCE = 30  # seconds without a fit, after which the client is taken to have gone

_visits: dict[tuple[str, str], _Visit] = {}  # by the worker's address and the visit's id
_lock = threading.Lock()


@dataclass
class Lacking:
    """The worker needs these files first. The client sends them, and asks again."""

    worker: str
    parcels: list[Parcel]


@dataclass
class Unfit:
    """The worker would not give the same result as the client, so another must be asked."""

    worker: str
    reason: str


@dataclass
class Failed:
    """The fit raised an error. It is sent back as a value, since Dask logs what is raised."""

    bad_input: bool
    details: tuple[str, ...]


Reply = Trained | Lacking | Unfit | Failed


def fulfil(
    visit_id: str, family: str, order: bytes, seed_and_fold: bytes, timeout: float | None
) -> Reply:
    """Train one fit. All the fits of a `family` share an `order`, and differ in seed and fold."""
    worker = get_worker()
    task = worker.get_current_task()
    key = (worker.address, visit_id)
    with _lock:
        if key not in _visits:
            _visits[key] = _Visit(worker, key, pickle.loads(order), timeout)
        visit = _visits[key]
        visit.tasks.add(task)
    try:
        fit = visit.fit(family, order)
        if not isinstance(fit, Fit):
            return fit
        seed, fold = pickle.loads(seed_and_fold)
        return visit.site.train(replace(fit, seed=seed, fold=fold))
    except InputError as error:
        return Failed(True, (str(error),))
    except RunError as error:
        if visit.site.pool.closed:
            return Lacking(worker.address, [])  # only the visit ended, so ask again
        return Failed(False, (str(error), error.traceback, error.output))
    finally:
        visit.last_seen = time.monotonic()
        visit.tasks.discard(task)


def greet() -> None:
    """Does nothing. Calling it shows whether a worker can import this module."""


def end_visit(visit_id: str) -> None:
    for (_, own_id), visit in list(_visits.items()):
        if own_id == visit_id:
            visit.ending.set()


async def card() -> str | None:
    with Pool() as pool:
        return await asyncio.to_thread(lambda: ThisMachine(pool).card)


class _Visit:
    """One invocation's files and warm processes on one worker."""

    def __init__(
        self, worker: Any, key: tuple[str, str], order: Order, timeout: float | None
    ) -> None:
        self.worker = worker
        self.key = key
        self.held = ExitStack()  # keeps the scratch folder until the visit ends
        self.mirror = Mirror(self.held.enter_context(scratch_folder()))
        folder = self.mirror.of(order.folder)
        folder.mkdir(parents=True)
        pool = Pool(threads=order.fit.threads, folder=folder)
        pool.environment["SENTIBOARD_DATA"] = str(self.mirror.data_folder)
        pool.environment["SENTIBOARD_CACHE"] = str(cache_root())
        self.site = ThisMachine(pool, worker.state.nthreads, timeout)
        self.site.open([])
        self.fits: dict[str, Fit | Unfit] = {}
        self.tasks: set[Any] = set()
        self.last_seen = time.monotonic()
        self.ending = threading.Event()
        self.lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def fit(self, family: str, pickled: bytes) -> Fit | Lacking | Unfit:
        """The fit of a pickled order as this worker would train it, or the reason it cannot."""
        with self.lock:
            if family not in self.fits:
                order: Order = pickle.loads(pickled)
                if order.card and order.card != self.site.card:
                    return Unfit(self.worker.address, f"it has no {order.card}")
                if missing := self.mirror.lay_out(order):
                    return Lacking(self.worker.address, missing)
                plugins = [
                    self.mirror.plugin(plugin)
                    for component in order.fit.components
                    for plugin in component.plugins
                ]
                try:
                    self.fits[family] = self.site.pool.call(plugins, self.mirror.adopt, order)
                except (InputError, RunError) as error:
                    if self.site.pool.closed:
                        raise
                    self.fits[family] = Unfit(self.worker.address, str(error))
            return self.fits[family]

    def _watch(self) -> None:
        """End the visit when told to, when it is long idle, or when its tasks are all cancelled.

        Dask cannot stop a running task. It only marks one that nobody wants any more.
        """
        while not self.ending.wait(0.25):
            tasks = [self.worker.state.tasks.get(key) for key in list(self.tasks)]
            states = {getattr(task, "state", None) for task in tasks}
            is_idle = not tasks and time.monotonic() - self.last_seen > _PATIENCE
            if is_idle or states == {"cancelled"}:
                break
        with _lock:
            del _visits[self.key]
        self.site.close()
        self.held.close()
