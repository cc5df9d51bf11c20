"""Loading a dataset once, and leaving it in the cache for the fits."""

from dataclasses import dataclass
from pathlib import Path

from sentiboard.data.dataset import Dataset
from sentiboard.data.folds import Handling
from sentiboard.data.giveaways import giveaways
from sentiboard.data.overlaps import apart_from, in_words, overlaps, phrase_overlaps, shared_with
from sentiboard.data.soundness import faults, leaks
from sentiboard.data.splits import with_fixed_splits
from sentiboard.errors import InputError
from sentiboard.folders import cache_folder
from sentiboard.keys import cache
from sentiboard.keys.digests import digest, digest_of_parts
from sentiboard.keys.reads import Reads
from sentiboard.keys.watching import undeclared_reads
from sentiboard.plugins.components import Component
from sentiboard.running.state import reset


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """What planning needs to know about a dataset, so that it never has to load one."""

    path: Path  # in the cache
    size: int  # of that file, to notice one that was cut short
    digest: str  # of the classes and every split
    split_digests: dict[str, str]
    classes: tuple[str, ...]
    order: tuple[str, ...]  # the classes from least to most, if that was given
    renamed: dict[str, str]
    parsed: bool
    has_node_labels: bool
    dev_meets_test: bool  # they share a text or a group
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
    def intact(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size == self.size


def prepare(source: Component | Dataset, handling: Handling) -> Prepared:
    dataset = build(source)
    reads: Reads = {}
    if isinstance(source, Component):
        reads = undeclared_reads(source.code.stamps, source.stamps)
    for fault in faults(dataset):
        raise InputError(fault)
    shared = overlaps(dataset)
    dataset, cautions = handled(dataset, handling)
    content = {name: examples.content() for name, examples in dataset.splits.items()}
    whole_digest, split_digests = digest_of_parts([dataset.classes, dataset.note], content)
    path = _cached(dataset, digest(whole_digest, dataset.renamed, dataset.ordered))
    parsed = all(examples.parsed for examples in dataset.splits.values())
    has_node_labels = parsed and not handling.trees and _has_phrase_labels(dataset)
    in_phrases = phrase_overlaps(dataset) if has_node_labels else {}
    dev, test = dataset.dev, dataset.test
    return Prepared(
        path=path,
        size=path.stat().st_size,
        digest=whole_digest,
        split_digests=split_digests,
        classes=dataset.classes,
        order=_order(dataset, handling),
        renamed=dataset.renamed,
        parsed=parsed,
        has_node_labels=has_node_labels,
        dev_meets_test=bool(dev and test and shared_with(dev, test).any()),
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


def build(component: Component | Dataset) -> Dataset:
    if isinstance(component, Dataset):
        return component
    component.entry.factory()  # importing it may itself draw random numbers
    reset(seed=0, threads=1)
    dataset = component.build()
    component.check_unchanged()
    if not isinstance(dataset, Dataset):
        raise InputError(f"it returned {type(dataset).__name__}, not a sentiboard.Dataset")
    return dataset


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


def _cached(dataset: Dataset, name: str) -> Path:
    path = cache_folder() / "datasets" / f"{name}.cache"
    if not cache.recall(path):  # if sound it stays: Windows cannot replace a mapped file
        cache.save(path, dataset)
    return path


def _has_phrase_labels(dataset: Dataset) -> bool:
    below_roots = (labels[:-1] for labels in dataset.train.node_labels(dataset.classes))
    return any((labels >= 0).any() for labels in below_roots)


def _order(dataset: Dataset, handling: Handling) -> tuple[str, ...]:
    order = tuple(str(name) for name in handling.order)
    if order and sorted(order) != sorted(dataset.classes):
        raise InputError(f"order should name each class once: {', '.join(dataset.classes[:30])}")
    return order or (dataset.classes if dataset.ordered else ())
