"""Loading a dataset once, and leaving it in the cache for the fits."""

import inspect
from dataclasses import dataclass, field, replace
from pathlib import Path

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.folds import Handling
from sentiboard.data.giveaways import giveaways
from sentiboard.data.overlaps import apart_from, in_words, overlaps, phrase_overlaps, shared_with
from sentiboard.data.parts import Picker
from sentiboard.data.soundness import faults, fold_faults, leaks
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

    path: Path  # in the cache, without the examples' further columns, which no fit is given
    full_path: Path  # with those columns
    size: int  # of the first file, to notice one that was cut short
    digest: str  # of the classes and every split
    split_digests: dict[str, str]
    counts: dict[str, int]  # of the examples in each split
    columns: dict[str, tuple[str, ...]]  # the names of each split's further columns
    columns_digest: str
    classes: tuple[str, ...]
    renamed: dict[str, str]
    parsed: bool
    note: str
    about: str
    remarks: tuple[str, ...]
    cautions: list[str]
    spec: str
    reads: Reads  # what its plugin read without declaring it
    # The rest matters only for a dataset that is trained on.
    order: tuple[str, ...] = ()  # the classes from least to most, if that was given
    had_no_splits: bool = False
    has_node_labels: bool = False
    dev_meets_test: bool = False  # they share a text or a group
    overlaps: dict[str, int] = field(default_factory=dict)
    phrase_overlaps: dict[str, int] = field(default_factory=dict)
    phrase_leak: str | None = None  # why no row may train on its phrases
    giveaways: list[str] = field(default_factory=list)
    tests: dict[str, Prepared] = field(default_factory=dict)  # further sets, each a lone train

    @property
    def intact(self) -> bool:
        is_there = self.path.is_file() and self.full_path.is_file()
        return is_there and self.path.stat().st_size == self.size

    @property
    def set_digests(self) -> dict[str, str]:
        """Of its splits and its further test sets."""
        further = {name: test.split_digests["train"] for name, test in self.tests.items()}
        return self.split_digests | further

    def picker(self, with_columns: bool = False) -> Picker:
        """Load the examples, for parts to be picked from."""

        def splits_of(data: Prepared) -> dict[str, Examples]:
            dataset: Dataset = cache.load(data.full_path if with_columns else data.path)
            return dataset.splits

        further = {name: splits_of(test)["train"] for name, test in self.tests.items()}
        return Picker(splits_of(self) | further)


def prepare(source: Component | Dataset, handling: Handling) -> Prepared:
    dataset = build(source)
    reads = reads_of(source)
    for fault in faults(dataset):
        raise InputError(fault)
    shared = overlaps(dataset)
    had_no_splits = not dataset.held_out
    dataset, cautions = handled(dataset, handling)
    for fault in fold_faults(dataset, handling):
        raise InputError(fault)
    prepared = in_the_cache(dataset, source, reads, cautions)
    has_node_labels = prepared.parsed and not handling.trees and _has_phrase_labels(dataset)
    in_phrases = phrase_overlaps(dataset) if has_node_labels and not handling.folds else {}
    dev, test = dataset.dev, dataset.test
    return replace(
        prepared,
        order=_order(dataset, handling),
        had_no_splits=had_no_splits,
        has_node_labels=has_node_labels,
        dev_meets_test=bool(dev and test and shared_with(dev, test).any()),
        overlaps={} if handling.folds else in_words(shared),
        phrase_overlaps=in_words(in_phrases),
        phrase_leak=next(leaks(dataset, in_phrases), None),
        giveaways=giveaways(dataset),
    )


def in_the_cache(
    dataset: Dataset, source: Component | Dataset, reads: Reads, cautions: list[str]
) -> Prepared:
    """Save a dataset that was built from `source`, and say what it holds."""
    splits = dataset.splits
    content = {name: examples.content() for name, examples in splits.items()}
    whole_digest, split_digests = digest_of_parts([dataset.classes, dataset.note], content)
    columns_digest = digest({name: examples.columns for name, examples in splits.items()})
    name = digest(whole_digest, dataset.renamed, dataset.ordered)
    path = full_path = _cached(dataset.without_columns(), name)
    if any(examples.columns for examples in splits.values()):
        full_path = _cached(dataset, digest(name, columns_digest))
    return Prepared(
        path=path,
        full_path=full_path,
        size=path.stat().st_size,
        digest=whole_digest,
        split_digests=split_digests,
        counts={name: len(examples) for name, examples in splits.items()},
        columns={name: tuple(examples.columns) for name, examples in splits.items()},
        columns_digest=columns_digest,
        classes=dataset.classes,
        renamed=dataset.renamed,
        parsed=all(examples.parsed for examples in splits.values()),
        note=dataset.note,
        about=_about(source),
        remarks=dataset.remarks,
        cautions=cautions,
        spec="" if isinstance(source, Dataset) else str(source.call),
        reads=reads,
    )


def _about(source: Component | Dataset) -> str:
    """The first line of its docstring. That of `table` is about the reader, and not the data."""
    if isinstance(source, Dataset) or (source.is_builtin and source.entry.name == "table"):
        return ""
    docstring = inspect.getdoc(source.entry.factory()) or ""
    return docstring.partition("\n")[0]


def reads_of(source: Component | Dataset) -> Reads:
    """What a dataset's plugin has read so far without declaring it."""
    if isinstance(source, Dataset):
        return {}
    return undeclared_reads(source.code.stamps, source.stamps)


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
    # Cross-validation uses neither dev nor test, so their copies can stay in train.
    if handling.overlap == "drop" and dataset.held_out and not handling.folds:
        train = apart_from(dataset.train, list(dataset.held_out.values()), "training")
        if len(train) < len(dataset.train):
            cautions.append(
                f"Dropped {len(dataset.train) - len(train):,} of the {len(dataset.train):,} "
                f"training examples, for sharing a {'text or group' if train.groups else 'text'} "
                f"with {' or '.join(dataset.held_out)}."
            )
            dataset = dataset.with_splits(train, dataset.dev, dataset.test)
    if not handling.scores_train:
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
