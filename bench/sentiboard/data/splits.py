"""Which examples a run trains on, stops on and is scored on."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sentiboard.data.dataset import Dataset, Examples, short_hash
from sentiboard.errors import InputError


@dataclass(frozen=True)
class Handling:
    """What a spec may ask of any dataset."""

    split_seed: int = 0
    resample: float | None = None
    trees: str | None = None
    phrases: bool = False


@dataclass(frozen=True)
class Protocol:
    score: str  # "test", "dev" or "resample"
    stop_fraction: float | None  # None for a model that does not ask for examples to stop on
    split_seed: int = 0
    resample: float | None = None
    phrases: bool = False  # train on each labelled phrase of the training examples
    trial: bool = False  # score the examples to stop on instead


class Partition(NamedTuple):
    train: Examples
    stop: Examples | None
    scored: Examples | None


def with_fixed_splits(dataset: Dataset, split_seed: int) -> Dataset:
    """Split a lone training set 72/8/20, or carve a missing dev split from it."""
    train, dev, test = dataset.train, dataset.dev, dataset.test
    if dev is None and test is None:
        train, dev, test = divide(train, [0.72, 0.08, 0.2], f"split {split_seed}")
    elif dev is None:
        train, dev = divide(train, [0.9, 0.1], f"split {split_seed}")
    return dataset.with_splits(train, dev, test)


def partition(dataset: Dataset, protocol: Protocol, seed: int) -> Partition:
    train, stop, scored = dataset.train, dataset.dev, dataset.test
    if share := protocol.resample:
        train, scored = divide(train, [1 - share, share], f"resample {protocol.split_seed} {seed}")
    elif protocol.score == "dev":
        stop, scored = None, dataset.dev
    if protocol.stop_fraction is None:
        stop = None
    elif stop is None and (share := protocol.stop_fraction):
        train, stop = divide(train, [1 - share, share], f"stop {protocol.split_seed}")
    return Partition(train, stop, stop if protocol.trial else scored)


def divide(examples: Examples, shares: Sequence[float], salt: str) -> list[Examples]:
    """Stratified parts that keep groups whole and do not depend on the order of `examples`."""
    members = defaultdict(list)
    for row, group in enumerate(group_names(examples)):
        members[group].append(row)
    groups, texts, labels = [], examples.texts, examples.labels
    for group in sorted(members, key=lambda name: short_hash(f"{salt} {name}")):
        label = labels[(rows := members.pop(group))[0]]
        if len(rows) > 1:
            rows.sort(key=lambda row: (texts[row], labels[row]))
            ((label, _),) = Counter(labels[row] for row in rows).most_common(1)
        groups.append((label, rows))

    sizes: Counter[str] = Counter()
    for label, rows in groups:
        sizes[label] += len(rows)
    placed: Counter[str] = Counter()
    edges = np.cumsum(shares)[:-1].tolist()
    parts: list[list[int]] = [[] for _ in shares]
    for label, rows in groups:
        middle = (placed[label] + len(rows) / 2) / sizes[label]
        parts[bisect_left(edges, middle)] += rows
        placed[label] += len(rows)
    if not all(parts):
        percents = "/".join(f"{100 * share:g}" for share in shares)
        raise InputError(f"{len(groups):,} distinct examples are too few to split {percents}")
    return [examples[rows] for rows in parts]


def group_names(examples: Examples) -> list[str]:
    """A name for each example's group. Groups that have a text in common count as one."""
    texts = list(examples.hashes)
    if examples.groups is None:
        return texts
    leaders = {text: text for text in texts}

    def leader(text: str) -> str:
        while leaders[text] != text:
            leaders[text] = text = leaders[leaders[text]]
        return text

    first_texts: dict[str, str] = {}
    for text, group in zip(texts, examples.groups, strict=True):
        if group:
            low, high = sorted([leader(text), leader(first_texts.setdefault(group, text))])
            leaders[high] = low
    return [leader(text) for text in texts]
