"""Where runs are trained."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from sentiboard.folders import scratch_folder
from sentiboard.running.devices import built_for_gpus, cuda_cards, default_jobs, processor
from sentiboard.running.job import Job
from sentiboard.running.pool import Pool
from sentiboard.running.training import train_and_score
from sentiboard.store.records import Outcome


class Trained(NamedTuple):
    outcome: Outcome
    processor: str


class Site(Protocol):
    """This machine, or a cluster."""

    @property
    def card(self) -> str | None:
        """The kind of GPU that runs would use."""

    def open(self, jobs: list[Job]) -> int:
        """Get ready for runs like these, and say how many may be asked for at once."""

    def train(self, job: Job, name: str, features: str | None) -> Trained:
        """Jobs of one `name` differ only in seed. Those with the same `features` share them.

        Raises as `Pool.call` does.
        """

    def close(self) -> None:
        """Stop whatever is running."""


@dataclass
class ThisMachine:
    pool: Pool
    jobs: int | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        self._held, self._scratch = ExitStack(), Path()

    @cached_property
    def card(self) -> str | None:
        kind, self.pool.cards = self.pool.call([], cuda_cards) if built_for_gpus() else (None, [])
        return kind

    def open(self, jobs: list[Job]) -> int:
        self._scratch = self._held.enter_context(scratch_folder())
        self.pool.jobs = self.jobs or min(default_jobs(*need) for need in _needs(jobs))
        return self.pool.jobs

    def train(self, job: Job, name: str, features: str | None) -> Trained:
        outcome = self.pool.call(
            job.plugins,
            train_and_score,
            job,
            self._scratch / f"{features}.cache" if features else None,
            timeout=self.timeout,
            warm_up=job.import_code,
            on_gpu=job.device == "cuda",
            purpose=job.purpose,
        )
        return Trained(outcome, processor())

    def close(self) -> None:
        self.pool.close()
        self._held.close()


def _needs(jobs: list[Job]) -> set[tuple[int, int]]:
    return {(job.threads, job.data.stat().st_size) for job in jobs}
