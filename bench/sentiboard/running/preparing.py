"""Loading a dataset once, and leaving it in the cache for the runs."""

from dataclasses import dataclass
from pathlib import Path

from sentiboard.data.dataset import Dataset
from sentiboard.data.giveaways import giveaways
from sentiboard.data.overlaps import apart_from, in_words, overlaps, phrase_overlaps
from sentiboard.data.soundness import faults, leaks
from sentiboard.data.splits import Handling, with_fixed_splits
from sentiboard.errors import InputError
from sentiboard.folders import cache_folder
from sentiboard.keys import cache
from sentiboard.keys.digests import digest
from sentiboard.keys.reads import Reads
from sentiboard.keys.watching import undeclared_reads
from sentiboard.plugins.components import Component
from sentiboard.running.job import check_unchanged
from sentiboard.running.state import reset


@dataclass(frozen=True)
class Prepared:
    """What planning needs to know about a dataset, so that it never has to load one."""

    digest: str
    size: int  # of the cached file, to notice one that was cut short
    classes: tuple[str, ...]
    renamed: dict[str, str]
    splits: dict[str, int]
    parsed: bool
    has_node_labels: bool
    overlaps: dict[str, int]
    phrase_overlaps: dict[str, int]
    phrase_leak: str | None  # why no row may train on its phrases
    note: str
    remarks: tuple[str, ...]
    cautions: list[str]
    giveaways: list[str]
    spec: str
    reads: Reads  # what its plugin read without declaring it

    @property
    def path(self) -> Path:
        return _path(self.digest)

    @property
    def intact(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size == self.size


def prepare(source: Component | Dataset, handling: Handling) -> Prepared:
    dataset = build(source)
    reads: Reads = {}
    if isinstance(source, Component):
        reads = undeclared_reads(source.code.stamps, source.stamps)
    if fault := next(faults(dataset), None):
        raise InputError(fault)
    shared = overlaps(dataset)
    dataset, cautions = handled(dataset, handling)
    content = {name: examples.content() for name, examples in dataset.splits.items()}
    name = digest(dataset.classes, dataset.note, dataset.renamed, content)
    if not cache.recall(_path(name)):  # if sound it stays: Windows cannot replace a mapped file
        cache.save(_path(name), dataset)
    parsed = all(examples.parsed for examples in dataset.splits.values())
    node_labels = (
        dataset.train.node_labels(dataset.classes) if parsed and not handling.trees else []
    )
    has_node_labels = any((labels[:-1] >= 0).any() for labels in node_labels)
    in_phrases = phrase_overlaps(dataset) if has_node_labels else {}
    return Prepared(
        digest=name,
        size=_path(name).stat().st_size,
        classes=dataset.classes,
        renamed=dataset.renamed,
        splits={name: len(examples) for name, examples in dataset.splits.items()},
        parsed=parsed,
        has_node_labels=has_node_labels,
        overlaps=in_words(shared),
        phrase_overlaps=in_words(in_phrases),
        phrase_leak=next(leaks(dataset, in_phrases), None),
        note=dataset.note,
        remarks=dataset.remarks,
        cautions=cautions,
        giveaways=giveaways(dataset),
        spec="" if isinstance(source, Dataset) else str(source.call),
        reads=reads,
    )


def handled(dataset: Dataset, handling: Handling) -> tuple[Dataset, list[str]]:
    """The dataset as its spec asks for it, and what a reader of its scores should be told."""
    cautions = []
    if handling.overlap == "drop" and dataset.held_out:
        train = apart_from(dataset.train, list(dataset.held_out.values()), "training")
        if len(train) < len(dataset.train):
            cautions.append(
                f"Dropped {len(dataset.train) - len(train):,} of the {len(dataset.train):,} "
                f"training examples, for sharing a {'text or group' if train.groups else 'text'} "
                f"with {' or '.join(dataset.held_out)}."
            )
            dataset = dataset.with_splits(train, dataset.dev, dataset.test)
    if not handling.resample:
        dataset = with_fixed_splits(dataset, handling.split_seed)
    if handling.trees:
        splits = (dataset.train, dataset.dev, dataset.test)
        dataset = dataset.with_splits(*(split and split.with_balanced_trees() for split in splits))
    return dataset, cautions


def build(component: Component | Dataset) -> Dataset:
    if isinstance(component, Dataset):
        return component
    component.entry.factory()  # importing it may itself draw random numbers
    reset(seed=0, threads=1)
    dataset = component.build()
    check_unchanged(component)
    if not isinstance(dataset, Dataset):
        raise InputError(f"it returned {type(dataset).__name__}, not a sentiboard.Dataset")
    return dataset


def _path(name: str) -> Path:
    return cache_folder() / "datasets" / f"{name}.cache"
