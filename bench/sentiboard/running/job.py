"""Everything that a worker is told about one run."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from sentiboard.data.splits import Protocol
from sentiboard.errors import RunError
from sentiboard.keys.digests import stamp
from sentiboard.keys.reads import Reads
from sentiboard.keys.watching import undeclared_reads
from sentiboard.plugins.components import Component, System
from sentiboard.plugins.loading import Plugin
from sentiboard.running.state import reset


@dataclass(frozen=True, kw_only=True)
class Job(System):
    data: Path  # the dataset, in the cache
    classes: tuple[str, ...]
    renamed_labels: dict[str, str]
    protocol: Protocol
    metric: str
    device: str
    threads: int
    seed: int = 0

    @property
    def plugins(self) -> list[Plugin]:
        return [plugin for component in self.components for plugin in component.plugins]

    @property
    def purpose(self) -> str:
        return "".join(component.purpose for component in self.components)

    @property
    def sources(self) -> list[Path]:
        return [path for component in self.components for path in component.code.stamps]

    def undeclared_reads(self) -> Reads:
        declared = [path for component in self.components for path in component.stamps]
        return undeclared_reads(self.sources, declared)

    def import_code(self) -> None:
        with _lasting():
            for component in self.components:
                for entry in (component.entry, *component.parts):
                    entry.factory()
                if "torch" in component.code.libraries:
                    import_module("torch")  # it cannot be seeded if fit is the first to import it

    def reset(self) -> None:
        """Put the process in the state that any other run with this seed starts from."""
        self.import_code()  # which may itself change that state
        reset(self.seed, self.threads)

    def build(self, component: Component) -> Any:
        return component.build(
            random_state=self.seed,
            device=self.device,
            classes=self.classes,
            renamed_labels=self.renamed_labels,
            view=self.view,
            stop_metric=self.metric,
        )


@contextmanager
def _lasting() -> Iterator[None]:
    """Spare the garbage collector from searching what is imported, now and in every later run."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()


def check_unchanged(component: Component) -> None:
    """Refuse a result if its code or files are no longer those that its key describes."""
    for path, expected in component.stamps.items():
        if stamp(path) != expected:
            raise RunError(f"{path.name} changed while the board was running; run it again")
