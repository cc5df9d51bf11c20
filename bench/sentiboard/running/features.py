"""Turning a fit's examples into what its model takes."""

import pickle
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sentiboard.data.corpus import Ints
from sentiboard.data.examples import Examples
from sentiboard.data.folds import FoldExamples
from sentiboard.keys import cache
from sentiboard.keys.reads import Reads
from sentiboard.keys.stopwatch import stopwatch
from sentiboard.running.fit import Fit
from sentiboard.running.peeking import refuse_a_peek
from sentiboard.running.scored import describe
from sentiboard.running.sizes import size_of
from sentiboard.running.state import generator_states
from sentiboard.store.records import Specimen


class ScoredFeatures(NamedTuple):
    """A scored set as a model gets it, which is without its labels."""

    inputs: Any
    places: Ints  # of each example among the inputs, which may be in another order
    examples: str  # the name that the store keeps them under
    specimens: list[Specimen]
    seconds: float  # that the featurizer took for it


@dataclass(frozen=True, kw_only=True)
class Features:
    train: tuple[Any, Ints]
    stop: tuple[Any, Ints] | None
    node_labels: list[Ints] | None
    scored: dict[str, ScoredFeatures]
    # The rest is what making them showed.
    coverage: float | None
    train_counts: list[int]  # of examples in each class, before any were cut into phrases
    seen_datasets: list[str]
    drew_random_numbers: bool
    seconds: float  # of fitting the featurizer, and of the examples to train and stop on
    size: int | None  # of the fitted featurizer, in bytes
    reads: Reads = field(default_factory=dict)


def transform(featurizer: Any, examples: Examples, view: str) -> Any:
    if featurizer is None:
        return examples.read_as(view)
    return featurizer.transform(examples.read_as(getattr(featurizer, "reads", "text")))


def seen_datasets_of(part: Any) -> list[str]:
    """The datasets that a featurizer or model says it was pretrained on."""
    return [str(name) for name in part.seen_datasets()] if hasattr(part, "seen_datasets") else []


def featurize(fit: Fit, examples: FoldExamples, featurizer: Any = None) -> tuple[Any, Features]:
    """The featurizer, fitted on the training examples alone, and its output for every part."""
    system, classes = fit.system, fit.data.classes
    fit.reset()
    stopwatch.start_afresh()
    started = stopwatch.now()
    generators = generator_states()
    train = examples.train.phrases(classes) if fit.fold.phrases else examples.train
    if system.featurizer:
        if featurizer is None:
            featurizer = fit.build(system.featurizer)
        featurizer.fit(train.read_as(system.featurizer.reads), train.class_indices(classes))

    def labelled(part: Examples) -> tuple[Any, Ints]:
        return transform(featurizer, part, system.view), part.class_indices(classes)

    def unlabelled(part: Examples) -> ScoredFeatures:
        name, _, texts = describe(part, classes)
        places = np.arange(len(part))
        if not all(component.is_builtin for component in system.components):
            part, places = _shuffled(part)
        began = stopwatch.now()
        inputs = transform(featurizer, part, system.view)
        return ScoredFeatures(inputs, places, name, texts.specimens, stopwatch.now() - began)

    coverage = getattr(featurizer, "coverage_", None)
    train_counts = np.bincount(examples.train.class_indices(classes), minlength=len(classes))
    to_train_on = labelled(train)
    to_stop_on = labelled(examples.stop) if examples.stop else None
    node_labels = train.node_labels(classes) if system.model.uses_node_labels else None
    seconds = stopwatch.now() - started
    features = Features(
        train=to_train_on,
        stop=to_stop_on,
        node_labels=node_labels,
        scored={name: unlabelled(part) for name, part in examples.scored.items()},
        coverage=float(coverage) if isinstance(coverage, Real) else None,
        train_counts=train_counts.tolist(),
        seen_datasets=seen_datasets_of(featurizer),
        drew_random_numbers=generator_states() != generators,
        seconds=seconds,
        size=size_of(featurizer),
    )
    if system.featurizer:
        system.featurizer.check_unchanged()
    return featurizer, features


def _shuffled(examples: Examples) -> tuple[Examples, Ints]:
    """The examples in the order of their texts' hashes, and the place that each now has.

    Many files are sorted by class, so their own order would tell a plugin the labels.
    """
    order = np.argsort(examples.hashes, kind="stable")
    return examples[order], np.argsort(order)


def shared_features(fit: Fit, path: Path | None) -> Features:
    """The fit's features, kept at `path` for other fits unless they depend on the seed."""
    if path is None:
        return featurize(fit, fit.examples())[1]
    unshareable = path.with_suffix(".unshareable")
    with cache.lock(path):
        if not path.exists() and not unshareable.exists():
            made = shared_features(fit, None)
            reads = fit.undeclared_reads()
            refuse_a_peek(fit, reads)  # now, since the fits that share them see nothing of it
            if not _save(replace(made, reads=reads), path):
                unshareable.touch()
                return made
    if unshareable.exists():
        return shared_features(fit, None)
    # Read back even by the fit that made them, so that every fit sees the same memory layout.
    features: Features = cache.load(path)
    return features


def _save(features: Features, path: Path) -> bool:
    if not features.drew_random_numbers:
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            cache.save(path, features)
    return path.exists()
