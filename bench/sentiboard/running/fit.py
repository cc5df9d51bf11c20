"""A fit: a system, a fold and a seed. It is all that a worker needs to be told."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sentiboard.data.folds import Fold, FoldExamples
from sentiboard.keys.digests import digest
from sentiboard.keys.reads import Reads
from sentiboard.keys.watching import undeclared_reads
from sentiboard.plugins.components import Component
from sentiboard.plugins.loading import Plugin
from sentiboard.plugins.metrics import MetricOnClasses, StopMetric
from sentiboard.plugins.system import System
from sentiboard.running import state
from sentiboard.running.preparing import Prepared


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Several digests name a fit, or what it has in common with others.

    recipe        Each thing that decides the result, but for the examples and the seed.
    key           The recipe, the training examples and the seed.
    run_keys      The key and one scored set. A prediction is stored under this.
    key_parts     The recipe, the whole dataset and its division. Reports merge rows that share it.
    family        One digest of the key's parts, which is the same for every seed and fold of a row.
    features_key  What decides the features, if fits may share them.
    """

    system: System
    data: Prepared
    fold: Fold
    seed: int
    stop_metric: Component | None  # if the system asks for one
    device: str
    threads: int
    recipe: Mapping[str, str]
    key_parts: Mapping[str, str]
    features_recipe: str | None  # all that decides the features but the fold, if they are shared
    scored_files: tuple[Path, ...]  # and folders, which its plugins may not read
    # These two change no result, and are only stored beside it.
    dataset_spec: str
    environment: Mapping[str, str]

    @cached_property
    def key(self) -> str:
        """Two fits with one key learn the same, whichever sets they are then scored on."""
        training = self.fold.training_identity(self.data.set_digests)
        return digest(self.recipe, self.data.classes, self.data.renamed, training, self.seed)

    @cached_property
    def run_keys(self) -> dict[str, str]:
        """By the name of the scored set."""
        return {
            name: digest(self.key, part.identity(self.data.set_digests))
            for name, part in self.fold.scored.items()
        }

    @cached_property
    def family(self) -> str:
        return digest(self.key_parts, self.data.set_digests)

    @property
    def features_key(self) -> str | None:
        if self.features_recipe is None:
            return None
        return digest(self.features_recipe, repr(self.fold), self.data.set_digests)

    @property
    def components(self) -> list[Component]:
        metrics = [self.stop_metric] if self.stop_metric else []
        return [*self.system.components, *metrics]

    @property
    def plugins(self) -> list[Plugin]:
        return [plugin for component in self.components for plugin in component.plugins]

    @property
    def purpose(self) -> str:
        """The same for fits that may share what a worker has read."""
        return "".join(component.purpose for component in self.components)

    @property
    def sources(self) -> list[Path]:
        return [path for component in self.components for path in component.code.stamps]

    def examples(self) -> FoldExamples:
        return self.fold.examples(self.data.picker())

    def import_code(self) -> None:
        state.import_for_good(self.components)

    def reset(self) -> None:
        """Put the process in the state that any other fit with this seed starts from."""
        self.import_code()  # which may itself change that state
        state.reset(self.seed, self.threads)

    def build(self, component: Component) -> Any:
        stop_metric = None
        if self.stop_metric:
            entry, name = self.stop_metric.entry, self.stop_metric.call.name
            source = MetricOnClasses(entry, name, self.data.classes, self.data.order)
            stop_metric = StopMetric.of(source)
        return component.build(
            random_state=self.seed,
            device=self.device,
            classes=self.data.classes,
            renamed_labels=self.data.renamed,
            view=self.system.view,
            stop_metric=stop_metric,
        )

    def undeclared_reads(self) -> Reads:
        declared = [path for component in self.components for path in component.stamps]
        return undeclared_reads(self.sources, declared)
