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

_PATIENCE = 30  # seconds without a run, after which the client is taken to have gone

_visits: dict[tuple[str, str], "_Visit"] = {}
_lock = threading.Lock()


@dataclass
class Lacking:
    worker: str
    parcels: list[Parcel]


@dataclass
class Unfit:
    worker: str
    reason: str


@dataclass
class Failed:
    """Returned, since Dask would log what is raised."""

    bad_input: bool
    details: tuple[str, ...]


Reply = Trained | Lacking | Unfit | Failed


def fulfil(visit_id: str, name: str, order: bytes, own: bytes, timeout: float | None) -> Reply:
    """`order` is the same for the family of fits called `name`. `own` is one's seed and fold."""
    worker = get_worker()
    task = worker.get_current_task()
    with _lock:
        if (key := (worker.address, visit_id)) not in _visits:
            _visits[key] = _Visit(worker, key, pickle.loads(order), timeout)
        visit = _visits[key]
        visit.tasks.add(task)
    try:
        fit = visit.fit(name, order)
        if not isinstance(fit, Fit):
            return fit
        seed, fold = pickle.loads(own)
        return visit.site.train(replace(fit, seed=seed, fold=fold))
    except InputError as error:
        return Failed(True, (str(error),))
    except RunError as error:
        if visit.site.pool.closed:
            return Lacking(worker.address, [])  # we were stopped, not the run: ask again
        return Failed(False, (str(error), error.traceback, error.output))
    finally:
        visit.last_seen = time.monotonic()
        visit.tasks.discard(task)


def greet() -> None:
    """A worker without this module cannot answer."""


def end_visit(visit_id: str) -> None:
    for key in [key for key in _visits if key[1] == visit_id]:
        _visits[key].ending.set()


async def card() -> str | None:
    with Pool() as pool:
        return await asyncio.to_thread(lambda: ThisMachine(pool).card)


class _Visit:
    """One invocation's files and warm processes on one worker."""

    def __init__(
        self, worker: Any, key: tuple[str, str], order: Order, timeout: float | None
    ) -> None:
        self.worker, self.key, self.held = worker, key, ExitStack()
        self.mirror = Mirror(self.held.enter_context(scratch_folder()))
        (folder := self.mirror.of(order.folder)).mkdir(parents=True)
        pool = Pool(threads=order.fit.threads, folder=folder)
        pool.environment["SENTIBOARD_DATA"] = str(self.mirror.data_folder)
        pool.environment["SENTIBOARD_CACHE"] = str(cache_root())
        self.site = ThisMachine(pool, worker.state.nthreads, timeout)
        self.site.open([])
        self.fits: dict[str, Fit | Unfit] = {}
        self.tasks: set[Any] = set()
        self.last_seen = time.monotonic()
        self.ending, self.lock = threading.Event(), threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def fit(self, name: str, pickled: bytes) -> Fit | Lacking | Unfit:
        with self.lock:
            if name not in self.fits:
                order: Order = pickle.loads(pickled)
                if order.card and order.card != self.site.card:
                    return Unfit(self.worker.address, f"it has no {order.card}")
                if missing := self.mirror.lay_out(order):
                    return Lacking(self.worker.address, missing)
                entries = [e for part in order.fit.components for e in (part.entry, *part.parts)]
                plugins = [self.mirror.entry(entry).plugin for entry in entries]
                try:
                    self.fits[name] = self.site.pool.call(plugins, self.mirror.adopt, order)
                except (InputError, RunError) as error:
                    if self.site.pool.closed:
                        raise
                    self.fits[name] = Unfit(self.worker.address, str(error))
            return self.fits[name]

    def _watch(self) -> None:
        """Dask cannot stop a running task. It marks one that nobody wants any more."""
        while not self.ending.wait(0.25):
            states = [getattr(self.worker.state.tasks.get(t), "state", None) for t in [*self.tasks]]
            idle = time.monotonic() - self.last_seen > _PATIENCE
            if set(states) == {"cancelled"} or (idle and not states):
                break
        with _lock:
            del _visits[self.key]
        self.site.close()
        self.held.close()
