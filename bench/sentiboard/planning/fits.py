"""The fits of one row: each seed's fold, and all that goes into their keys."""

from dataclasses import replace
from functools import cache
from importlib import metadata

from sentiboard.boards.board import Board
from sentiboard.data.folds import Fold, Handling, Part, fold_for
from sentiboard.keys.digests import digest
from sentiboard.keys.own_code import harness_libraries, training_code
from sentiboard.planning.resolver import Resolver, Source
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.devices import platform_name, processor
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared


def fits_of(
    board: Board,
    resolver: Resolver,
    source: Source,
    data: Prepared,
    system: System,
    seeds: tuple[int, ...],
    *,
    stop_metric: Component | None,
    card: str | None,
    phrases: bool,
    trial: bool,
) -> tuple[Fit, ...]:
    def fold(seed: int) -> Fold:
        made = fold_for(source.handling, board.score, data.split_digests, seed)
        return _fold_for_system(replace(made, phrases=phrases), board, source, data, system, trial)

    identities = [resolver.identity(component) for component in system.components]
    recipe = {
        **{part: digest([identity[part] for identity in identities]) for part in identities[0]},
        "metric": _stop_metric_identity(stop_metric, data, resolver),
        "harness": training_code(),
        "python": platform_name(),
        "threads": str(board.threads),
        "device": card or "cpu",
    }
    first_fold = fold(0)
    splits = digest(repr(first_fold), data.renamed)

    is_one_fold_for_every_seed = fold(1) == first_fold
    features_key = None
    if is_one_fold_for_every_seed:
        features_key = _features_key(system, identities[0], recipe, digest(data.digest, splits))

    first = Fit(
        system=system,
        data=data,
        fold=first_fold,
        seed=0,
        stop_metric=stop_metric,
        device="cuda" if card else "cpu",
        threads=board.threads,
        recipe=recipe,
        features_key=features_key,
        key_parts=recipe | {"data": data.digest, "splits": splits},
        dataset_spec=str(source.spec.source),
        environment=_environment(recipe, [*source.components, *system.components]),
    )
    return tuple(replace(first, seed=seed, fold=fold(seed)) for seed in seeds)


def _features_key(
    system: System, first_identity: dict[str, str], recipe: dict[str, str], examples: str
) -> str | None:
    """All that decides a fit's features. None if its seed does too."""
    featurizer = system.featurizer
    if featurizer and featurizer.seeded:
        return None
    plugins = [plugin for component in system.components for plugin in component.plugins]
    return digest(
        [examples, system.view, recipe["device"], system.model.uses_node_labels],
        first_identity if featurizer else None,
        recipe["metric"] if featurizer and "stop_metric" in featurizer.supplied else None,
        sorted(repr(plugin) for plugin in plugins if not plugin.builtin),
    )


def _fold_for_system(
    fold: Fold, board: Board, source: Source, data: Prepared, system: System, trial: bool
) -> Fold:
    """Fit the fold to a system, which has examples to stop on only if its model asks for them."""
    sees_phrases = fold.phrases or system.model.uses_node_labels
    if system.model.wants_dev or trial:
        fold = fold.stopping_on(float(board.stop_fraction), source.handling.split_seed)
    fold = _without_copies(fold, source.handling, data, sees_phrases)
    if trial:
        fold = _without_copies(fold.as_trial(), source.handling, data, sees_phrases)
    return fold if system.model.wants_dev else replace(fold, stop=None)


def _without_copies(fold: Fold, handling: Handling, data: Prepared, sees_phrases: bool) -> Fold:
    """Remove copies of the scored examples from those to stop on, and from the training phrases."""
    if handling.overlap == "keep":
        return fold
    for name, scored in fold.scored.items():
        if fold.stop and name == "test" and data.dev_meets_test:
            fold = replace(fold, stop=Part(fold.stop, without=scored))
        # Overlaps were counted for the dataset's own splits. Any other set may have some.
        may_overlap = data.phrase_overlaps or name not in data.split_digests
        if sees_phrases and may_overlap:
            fold = replace(fold, train=Part(fold.train, without_phrases_of=scored))
    return fold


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
