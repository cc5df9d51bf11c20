"""Turning a run's examples into what its model takes."""

import pickle
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from sentiboard.data.corpus import Ints
from sentiboard.data.dataset import Examples
from sentiboard.data.splits import Partition, partition
from sentiboard.keys import cache
from sentiboard.keys.reads import Reads
from sentiboard.running.job import Job, check_unchanged
from sentiboard.running.scored import describe
from sentiboard.running.state import generator_states
from sentiboard.store.records import Specimen


@dataclass
class Features:
    """What a model is given, and from `gold` on what the harness keeps to itself."""

    train: tuple[Any, Ints]
    stop: tuple[Any, Ints] | None
    node_labels: list[Ints] | None
    coverage: float | None
    train_counts: list[int]  # of examples in each class, before any were cut into phrases
    drew_random_numbers: bool = False
    reads: Reads = field(default_factory=dict)
    seconds: float = 0.0
    scored: Any = None
    gold: list[int] = field(default_factory=list)
    examples: str = ""
    specimens: list[Specimen] = field(default_factory=list)


def partition_of(job: Job) -> Partition:
    return partition(cache.load(job.data), job.protocol, job.seed)


def transform(featurizer: Any, examples: Examples, view: str) -> Any:
    if featurizer is None:
        return examples.read_as(view)
    return featurizer.transform(examples.read_as(getattr(featurizer, "reads", "text")))


def featurize(job: Job, parts: Partition, featurizer: Any = None) -> tuple[Any, Features]:
    """The featurizer, fitted on the training examples alone, and its output for every part."""
    job.reset()
    started, before = time.perf_counter(), generator_states()
    train_counts = np.bincount(parts.train.class_indices(job.classes), minlength=len(job.classes))
    if job.protocol.phrases:
        parts = parts._replace(train=parts.train.phrases(job.classes))
    if job.featurizer:
        featurizer = job.build(job.featurizer) if featurizer is None else featurizer
        inputs = parts.train.read_as(job.featurizer.reads)
        featurizer.fit(inputs, parts.train.class_indices(job.classes))

    def labelled(examples: Examples) -> tuple[Any, Ints]:
        return transform(featurizer, examples, job.view), examples.class_indices(job.classes)

    coverage = getattr(featurizer, "coverage_", None)
    features = Features(
        train=labelled(parts.train),
        stop=labelled(parts.stop) if parts.stop and job.model.wants_dev else None,
        node_labels=parts.train.node_labels(job.classes) if job.model.uses_node_labels else None,
        coverage=float(coverage) if isinstance(coverage, float) else None,
        train_counts=train_counts.tolist(),
    )
    if parts.scored:
        features.scored = transform(featurizer, parts.scored, job.view)
        features.examples, record, texts = describe(parts.scored, job.classes)
        features.gold, features.specimens = record.gold, texts.specimens
    features.drew_random_numbers = generator_states() != before
    features.seconds = time.perf_counter() - started
    if job.featurizer:
        check_unchanged(job.featurizer)
    return featurizer, features


def shared_features(job: Job, path: Path | None) -> Features:
    """The job's features, kept at `path` for other runs unless they depend on the seed."""
    if path is None:
        return featurize(job, partition_of(job))[1]
    unshareable, seconds = path.with_suffix(".unshareable"), 0.0
    with cache.lock(path):
        if not path.exists() and not unshareable.exists():
            _, features = featurize(job, partition_of(job))
            features.reads = job.undeclared_reads()  # for the runs of other workers to answer for
            if not features.drew_random_numbers:
                with suppress(pickle.PicklingError, TypeError, AttributeError):
                    cache.save(path, features)
            if not path.exists():
                unshareable.touch()
                return features
            seconds = features.seconds  # they count once, for the run that spent them
    if unshareable.exists():
        return shared_features(job, None)
    # Read back even by the run that made them, so that every run sees the same memory layout.
    return replace(cast(Features, cache.load(path)), seconds=seconds)
