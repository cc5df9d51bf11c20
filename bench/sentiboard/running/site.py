"""Where fits are trained."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from sentiboard.errors import InputError, unknown
from sentiboard.folders import scratch_folder
from sentiboard.plugins.system import System
from sentiboard.running.devices import built_for_gpus, cuda_cards, default_jobs, processor
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.training import Outcome, train_and_predict

_DEVICES = ("auto", "cpu", "cuda")

log = logging.getLogger("sentiboard")


class Trained(NamedTuple):
    outcome: Outcome
    processor: str


class Site(Protocol):
    """This machine, or a cluster."""

    @property
    def card(self) -> str | None:
        """The kind of GPU that fits would use."""

    def open(self, fits: list[Fit]) -> int:
        """Get ready for these fits, and say how many may be asked for at once."""

    def train(self, fit: Fit) -> Trained:
        """Raises as `Pool.call` does."""

    def close(self) -> None:
        """Stop whatever is running."""


def card_for(device: str, site: Site) -> Callable[[System], str | None]:
    """A way to ask which GPU `--device` means for a system, if any. That can take seconds."""
    if device not in _DEVICES:
        raise unknown("device", device, _DEVICES)
    if device == "cuda" and not site.card:
        raise InputError("--device cuda was asked for, but torch finds no CUDA device that works")
    told = False

    def card_of(system: System) -> str | None:
        nonlocal told
        if device == "cpu" or not system.asks_for("device"):
            return None
        if device == "auto" and site.card and not system.gains_from_gpu:
            if not told:
                log.warning("Small networks stay on the CPU; --device cuda takes them to the GPU")
            told = True
            return None
        return site.card

    return card_of


class ThisMachine:
    def __init__(self, pool: Pool, jobs: int | None = None, timeout: float | None = None) -> None:
        self.pool, self.jobs, self.timeout = pool, jobs, timeout
        self._held = ExitStack()
        self._scratch = Path()

    @cached_property
    def card(self) -> str | None:
        if not built_for_gpus():
            return None
        kind, self.pool.cards = self.pool.call([], cuda_cards)
        return kind

    def open(self, fits: list[Fit]) -> int:
        self._scratch = self._held.enter_context(scratch_folder())
        needs = {(fit.threads, fit.data.size) for fit in fits}
        self.pool.jobs = self.jobs or min(default_jobs(*need) for need in needs)
        return self.pool.jobs

    def train(self, fit: Fit) -> Trained:
        outcome = self.pool.call(
            fit.plugins,
            train_and_predict,
            fit,
            self._scratch / f"{fit.features_key}.cache" if fit.features_key else None,
            timeout=self.timeout,
            warm_up=fit.import_code,
            on_gpu=fit.device == "cuda",
            purpose=fit.purpose,
        )
        return Trained(outcome, processor())

    def close(self) -> None:
        self.pool.close()
        self._held.close()
