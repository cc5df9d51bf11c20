"""Where fits are trained."""

import logging
import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from sentiboard.errors import InputError, unknown
from sentiboard.folders import scratch_folder
from sentiboard.plugins.system import System
from sentiboard.running.budget import Budget, gpu_memory_for, memory_for
from sentiboard.running.devices import (
    available_memory,
    built_for_gpus,
    cuda_cards,
    default_jobs,
    processor,
)
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.training import Outcome, train_and_let_go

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
        self._memory = Budget(math.inf)
        self._gpu_memory = Budget(math.inf)

    @cached_property
    def card(self) -> str | None:
        cards = self.pool.call([], cuda_cards) if built_for_gpus() else None
        if not cards:
            return None
        self.pool.cards = cards.names
        self._gpu_memory = Budget(cards.free_memory * len(cards.names))
        return cards.kind

    def open(self, fits: list[Fit]) -> int:
        """Unless `jobs` was given, there is a worker for each core, but large fits take turns."""
        self._scratch = self._held.enter_context(scratch_folder())
        if self.jobs:
            self.pool.jobs = self.jobs
        else:
            self.pool.jobs = default_jobs(
                max(fit.threads for fit in fits), min(map(memory_for, fits))
            )
            self._memory = Budget(available_memory())
        return self.pool.jobs

    def train(self, fit: Fit) -> Trained:
        with self._memory.borrowed(memory_for(fit)), self._gpu_memory.borrowed(gpu_memory_for(fit)):
            outcome = self.pool.call(
                fit.plugins,
                train_and_let_go,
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
