"""Further test sets: other datasets that a fit is scored on, beside its own."""

from collections.abc import Sequence

import numpy as np

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.overlaps import shared_with
from sentiboard.data.readers.names import key_of, listed
from sentiboard.errors import InputError


def scored_part(dataset: Dataset, score: str) -> Examples:
    """Its split of the kind that the board scores, or else its other one, or else all of it."""
    return dataset.splits.get(score) or dataset.test or dataset.dev or dataset.train


def with_classes(examples: Examples, classes: Sequence[str]) -> Examples:
    """The examples, with each label spelt as the class of the same name is."""
    spellings = {key_of(name): name for name in classes}
    names = {
        label: label if label in classes else spellings.get(key_of(label), "")
        for label in set(examples.labels)
    }
    if strange := sorted(repr(label) for label, name in names.items() if not name):
        raise InputError(
            f"it has labels that are not classes of the training data: {listed(strange)}. Those "
            f"classes are {listed(list(map(repr, classes)))}. In table(...), labels= renames a "
            "label or drops it, as in labels={pos: positive, mixed: none}"
        )
    return examples.renamed(names)


def unseen(examples: Examples, trained_on: Sequence[Examples]) -> Examples:
    """The examples that share neither a text nor a group with anything that was trained on."""
    is_shared = np.any([shared_with(examples, other) for other in trained_on], axis=0)
    if is_shared.all() and examples.groups and any(other.groups for other in trained_on):
        raise InputError(
            "each of its examples shares a text or a group with the training data. If its groups "
            "only have the same names by chance, give it group=false"
        )
    if is_shared.all():
        raise InputError("every one of its texts is in the training data")
    return examples[~is_shared] if is_shared.any() else examples
