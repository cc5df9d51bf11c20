"""What splits have in common, and keeping it out of training."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.errors import InputError

Overlaps = dict[tuple[str, str], int]  # (later split, earlier split) → examples of the later


def overlaps(dataset: Dataset) -> Overlaps:
    """How many examples of each split are near-copies of a text in an earlier one, if any are."""
    counts = {}
    for (earlier, first), (later, second) in combinations(dataset.splits.items(), 2):
        counts[later, earlier] = int(_copies(second, of=first).sum())
    return {pair: count for pair, count in counts.items() if count}


def phrase_overlaps(dataset: Dataset) -> Overlaps:
    """The same, for dev and test against the labelled phrases of train."""
    phrases = dataset.train.phrases(dataset.classes)
    counts = {
        (name, "train's phrases"): int(_copies(examples, of=phrases).sum())
        for name, examples in dataset.held_out.items()
    }
    return {pair: count for pair, count in counts.items() if count}


def in_words(counts: Overlaps) -> dict[str, int]:
    return {" in ".join(pair): count for pair, count in counts.items()}


def apart_from(examples: Examples, scored: list[Examples], name: str) -> Examples:
    """The examples that share neither a text nor a group with any of `scored`."""
    shared = np.any([shared_with(examples, other) for other in scored], axis=0)
    if shared.all():
        raise InputError(f"every {name} example shares its text or group with a scored one")
    return examples[~shared] if shared.any() else examples


def shared_with(examples: Examples, other: Examples) -> NDArray[np.bool_]:
    """Whether each example shares its text or its group with any of the `other` examples."""
    shared = _copies(examples, of=other)
    if examples.groups and other.groups:
        groups = set(other.groups) - {""}
        shared |= np.array([group in groups for group in examples.groups])
    return shared


def _copies(examples: Examples, of: Examples) -> NDArray[np.bool_]:
    return np.isin(examples.fingerprints, of.fingerprints)
