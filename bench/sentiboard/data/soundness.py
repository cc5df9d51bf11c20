"""What makes a dataset unfit to be scored on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from sentiboard.data.dataset import Dataset
from sentiboard.data.folds import Handling
from sentiboard.data.overlaps import Overlaps, overlaps
from sentiboard.data.splits import fold_numbers

MAX_CLASSES = 1000
# Real corpora repeat a few short texts across splits. More than this share is a leak.
MAX_OVERLAP = 0.1
_MAX_UNSEEN = 0.25  # of a split may have labels that train lacks; more suggests a misspelling
_ENOUGH = 20  # examples, for what they have in common to be no accident


def faults(dataset: Dataset) -> Iterator[str]:
    """Each reason to refuse the dataset, in words for the user."""
    yield from label_faults(dataset)
    yield from leaks(dataset, overlaps(dataset))
    yield from _shared_groups(dataset)


def fold_faults(dataset: Dataset, handling: Handling) -> Iterator[str]:
    """Each reason why the dataset, now that it is split, cannot be trained on as was asked."""
    labels = dataset.train.labels
    classes = len(set(labels))
    if classes < 2:
        yield f"every training example has the label {labels[0]!r}"
    if handling.folds:
        numbers = fold_numbers(dataset.train, handling.folds, handling.fold_salt)
        folds_with = defaultdict(set)
        for label, number in zip(labels, numbers.tolist(), strict=True):
            folds_with[label].add(number)
        confined = Counter(min(folds) for folds in folds_with.values() if len(folds) == 1)
        if classes - max(confined.values(), default=0) < 2:
            yield (
                f"with folds={handling.folds}, one fold would train on a single class, since the "
                "others have too few examples or groups"
            )


def label_faults(dataset: Dataset) -> Iterator[str]:
    known = set(dataset.train.labels)
    size = len(dataset.train)
    if len(known) < 2:
        yield f"every training example has the label {dataset.train.labels[0]!r}"
        return
    if size >= _ENOUGH and len(known) > size / 2:
        yield (
            f"{size:,} training examples have {len(known):,} different labels, such as "
            f"{dataset.train.labels[0][:40]!r}: those are identifiers or measurements, not classes"
        )
    elif len(dataset.classes) > MAX_CLASSES:
        yield f"there are {len(dataset.classes):,} classes, and the limit is {MAX_CLASSES:,}"
    for name, examples in dataset.held_out.items():
        labels = set(examples.labels)
        unseen = [label for label in examples.labels if label not in known]
        if "-1" in labels - known:
            yield (
                f"{examples.labels.count('-1'):,} {name} examples have the label -1, which marks "
                f"them as unlabelled; give a labelled split as {name}"
            )
        elif not labels & known:
            yield f"no {name} label, such as {examples.labels[0]!r}, occurs in train"
        elif len(unseen) > max(_ENOUGH, len(examples)) * _MAX_UNSEEN:
            yield (
                f"{len(unseen):,} of the {len(examples):,} {name} examples have a label that train "
                f"never has, such as {unseen[0]!r}; rename or drop it with labels="
            )
        elif len(labels) == 1 and len(examples) >= _ENOUGH:
            yield f"every {name} example has the label {examples.labels[0]!r}"


def leaks(dataset: Dataset, counts: Overlaps) -> Iterator[str]:
    for (later, earlier), repeats in counts.items():
        size = len(dataset.splits[later])
        if repeats > MAX_OVERLAP * size:
            yield (
                f"{repeats:,} of the {size:,} {later} examples are also in {earlier}, "
                f"which would inflate the scores; remove them from {earlier}"
            )


def _shared_groups(dataset: Dataset) -> Iterator[str]:
    for (earlier, first), (later, second) in combinations(dataset.splits.items(), 2):
        known = set(first.groups or ()) - {""}
        shared = [group for group in second.groups or () if group in known]
        if len(shared) > MAX_OVERLAP * len(second):
            yield (
                f"{len(shared):,} of the {len(second):,} {later} examples share a group with "
                f"{earlier}, such as {shared[0]!r}; keep each group in one split, or give none"
            )
