"""Dividing examples so that groups stay whole, and the order of a file makes no difference."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sentiboard.data.corpus import Ints
from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples, short_hash
from sentiboard.errors import InputError


def with_fixed_splits(dataset: Dataset, split_seed: int) -> Dataset:
    """Split a lone training set 72/8/20, or carve a missing dev split from it."""
    train, dev, test = dataset.train, dataset.dev, dataset.test
    if dev is None and test is None:
        train, dev, test = divide(train, [0.72, 0.08, 0.2], f"split {split_seed}")
    elif dev is None:
        train, dev = divide(train, [0.9, 0.1], f"split {split_seed}")
    return dataset.with_splits(train, dev, test)


def divide(examples: Examples, shares: Sequence[float], salt: str) -> list[Examples]:
    """Stratified parts that keep groups whole and do not depend on the order of `examples`."""
    groups = _shuffled_groups(examples, salt)
    # Each class's groups are laid end to end, and a group goes to the part that its middle is in.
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
        units = "groups" if examples.groups else "distinct examples"
        raise InputError(f"{len(groups):,} {units} are too few to split {percents}")
    return [examples[rows] for rows in parts]


def fold_numbers(examples: Examples, count: int, salt: str) -> Ints:
    """The fold of each example. Folds are stratified, keep groups whole, and are never empty."""
    groups = _shuffled_groups(examples, salt)
    if len(groups) < count:
        kind = "groups" if examples.groups else "distinct texts"
        raise InputError(f"folds={count} is more than the {len(groups):,} {kind} to divide")
    by_class = defaultdict(list)
    for label, rows in sorted(groups, key=lambda group: -len(group[1])):
        by_class[label].append(rows)

    # Largest first, each group goes to the fold with least of its class, and then least in all.
    members: list[list[int]] = [[] for _ in range(count)]
    for own_groups in by_class.values():
        loads = sorted((0, len(rows), fold) for fold, rows in enumerate(members))
        for rows in own_groups:
            of_this_class, _, fold = loads[0]
            members[fold] += rows
            heapq.heapreplace(loads, (of_this_class + len(rows), len(members[fold]), fold))
    numbers = np.empty(len(examples), dtype=np.int64)
    for fold, rows in enumerate(members):
        numbers[rows] = fold
    return numbers


def sampling_order(examples: Examples, rows: Ints, salt: str) -> Ints:
    """These rows in a random order, of which every beginning is a stratified sample."""
    labels = examples.class_indices(sorted(set(examples.labels)))
    rows = rows[np.lexsort((labels[rows], examples.fingerprints[rows]))]  # forget the file's order
    rows = np.random.default_rng(int(short_hash(salt), 16)).permutation(rows)
    # Each class is spread evenly from 0 to 1, but starts at once, so that no sample lacks it.
    places = np.empty(len(rows))
    shuffled_labels = labels[rows]
    for label in np.unique(shuffled_labels):
        own = np.flatnonzero(shuffled_labels == label)
        places[own] = (np.arange(len(own)) + 0.5) / len(own)
        places[own[0]] = 0
    return rows[np.argsort(places, kind="stable")]


def _shuffled_groups(examples: Examples, salt: str) -> list[tuple[str, list[int]]]:
    """The commonest label and the rows of each group, in an order that the salt decides."""
    members = defaultdict(list)
    for row, group in enumerate(group_names(examples)):
        members[group].append(row)
    texts, labels = examples.texts, examples.labels
    groups = []
    for group in sorted(members, key=lambda name: short_hash(f"{salt} {name}")):
        rows = members.pop(group)
        label = labels[rows[0]]
        if len(rows) > 1:
            rows.sort(key=lambda row: (texts[row], labels[row]))
            label = Counter(labels[row] for row in rows).most_common(1)[0][0]
        groups.append((label, rows))
    return groups


def group_names(examples: Examples) -> list[str]:
    """A name for each example's group: the least hash of any text in it.

    Near-copies are one group, and so are given groups that have a text in common.
    """
    hashes = examples.hashes
    parents: dict[str, str] = {}  # a forest of hashes, each tree with its least at the root

    def root(name: str) -> str:
        while name in parents:
            grandparent = parents.get(parents[name], parents[name])
            parents[name] = grandparent  # which keeps the trees shallow
            name = grandparent
        return name

    def join(row: int, other: int) -> None:
        low, high = sorted([root(hashes[row]), root(hashes[other])])
        if low != high:
            parents[high] = low

    _, firsts, kinds = np.unique(examples.fingerprints, return_index=True, return_inverse=True)
    originals = firsts[kinds]
    for row in np.flatnonzero(originals != np.arange(len(examples))).tolist():
        join(row, originals[row])
    first_members: dict[str, int] = {}
    for row, group in enumerate(examples.groups or ()):
        if group:
            join(row, first_members.setdefault(group, row))
    return [root(name) for name in hashes]
