"""The fits of one row: each seed's fold, and all that goes into their keys."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path

from sentiboard.boards.board import Board
from sentiboard.data.folds import Fold, fold_for
from sentiboard.data.parts import Without, WithoutPhrasesOf
from sentiboard.keys.digests import digest
from sentiboard.keys.own_code import harness_libraries, training_code
from sentiboard.planning.resolver import Resolver, Source
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.devices import platform_name, processor
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared


@dataclass(frozen=True, kw_only=True)
class FitMaker:
    """Makes the fits of one system on one dataset."""

    board: Board
    resolver: Resolver
    source: Source
    data: Prepared
    system: System
    stop_metric: Component | None
    card: str | None
    phrases: bool
    scored_files: tuple[Path, ...]

    def finals(self, seeds: tuple[int, ...], number: int, tests: Collection[str]) -> list[Fit]:
        """The fits whose scores are reported, on the fold with this `number` and on `tests`."""
        first = self._first(trial=False)
        folds = [self._fold(seed, number, trial=False).also_scoring(tests) for seed in seeds]
        return [replace(first, seed=s, fold=fold) for s, fold in zip(seeds, folds, strict=True)]

    def trials(self, seeds: tuple[int, ...], number: int) -> list[Fit]:
        first = self._first(trial=True)
        return [replace(first, seed=s, fold=self._fold(s, number, trial=True)) for s in seeds]

    def _first(self, trial: bool) -> Fit:
        """The fit of seed 0 on the first fold. The others differ only in seed and fold."""
        system, data = self.system, self.data
        identities = [self.resolver.identity(component) for component in system.components]
        recipe = {
            **{part: digest([identity[part] for identity in identities]) for part in identities[0]},
            "metric": _stop_metric_identity(self.stop_metric, data, self.resolver),
            "harness": training_code(),
            "python": platform_name(),
            "threads": str(self.board.threads),
            "device": self.card or "cpu",
        }
        fold = self._fold(seed=0, number=0, trial=trial)
        features_recipe = None
        if self._fold(seed=1, number=0, trial=trial) == fold:
            features_recipe = _features_recipe(system, identities[0], recipe, data)
        return Fit(
            system=system,
            data=data,
            fold=fold,
            seed=0,
            stop_metric=self.stop_metric,
            device="cuda" if self.card else "cpu",
            threads=self.board.threads,
            recipe=recipe,
            features_recipe=features_recipe,
            key_parts=recipe | {"data": data.digest, "splits": digest(repr(fold), data.renamed)},
            scored_files=self.scored_files,
            dataset_spec=str(self.source.spec.source),
            environment=_environment(recipe, [*self.source.components, *system.components]),
        )

    def _fold(self, seed: int, number: int, trial: bool) -> Fold:
        """A system has examples to stop on only if its model asks for them."""
        handling, model = self.source.handling, self.system.model
        fold = fold_for(handling, self.board.score, self.data.split_digests, seed, number)
        fold = replace(fold, phrases=self.phrases)
        stop_fraction = float(self.board.stop_fraction)
        stops = model.wants_dev or trial
        if handling.train_size:
            fold = fold.sampled(handling, seed, stop_fraction, stops)
        elif stops:
            fold = fold.stopping_on(stop_fraction, handling.split_seed)
        fold = self._without_copies(fold)
        if trial:
            fold = self._without_copies(fold.as_trial())
        return fold if model.wants_dev else replace(fold, stop=None)

    def _without_copies(self, fold: Fold) -> Fold:
        """Remove copies of the scored examples from those to stop on, and from the phrases."""
        if self.source.handling.overlap == "keep":
            return fold
        sees_phrases = self.phrases or self.system.model.uses_node_labels
        for name, scored in fold.scored.items():
            if fold.stop and name == "test" and self.data.dev_meets_test:
                fold = replace(fold, stop=Without(fold.stop, scored))
            # Overlaps were counted for the dataset's own splits. Any other set may have some.
            may_overlap = self.data.phrase_overlaps or name not in self.data.split_digests
            if sees_phrases and may_overlap:
                fold = replace(fold, train=WithoutPhrasesOf(fold.train, scored))
        return fold


def _features_recipe(
    system: System, first_identity: dict[str, str], recipe: dict[str, str], data: Prepared
) -> str | None:
    """All that decides a fit's features, but for its fold. None if its seed does too."""
    featurizer = system.featurizer
    if featurizer and featurizer.seeded:
        return None
    plugins = [plugin for component in system.components for plugin in component.plugins]
    return digest(
        [data.digest, data.renamed, system.view, recipe["device"], system.model.uses_node_labels],
        first_identity if featurizer else None,
        recipe["metric"] if featurizer and "stop_metric" in featurizer.supplied else None,
        sorted(repr(plugin) for plugin in plugins if not plugin.builtin),
    )


def _stop_metric_identity(metric: Component | None, data: Prepared, resolver: Resolver) -> str:
    """A built-in metric counts by its name, since its definition is fixed."""
    if metric is None:
        return "any"
    if not metric.entry.plugin.builtin:
        return digest(resolver.identity(metric), data.order)
    return f"{metric.call.name} {digest(data.order)}" if data.order else metric.call.name


def _environment(recipe: dict[str, str], components: list[Component]) -> dict[str, str]:
    environment = {
        "sentiboard": _version(),
        **{name: recipe[name] for name in ("python", "threads", "device")},
        "processor": processor(),
        **harness_libraries(),
    }
    for component in components:
        environment |= component.code.libraries
    return environment


@cache
def _version() -> str:
    return metadata.version("sentiboard")
