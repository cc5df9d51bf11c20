"""A dataset: its splits of labelled examples, and its classes."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from sentiboard.data.examples import Examples, as_name
from sentiboard.errors import InputError, located, unknown


class Dataset:
    """Training examples, with dev and test examples where the dataset has official ones.

    `classes` fixes the order of the class names, which are otherwise sorted. `note` is a few words
    that must accompany any score, such as "synthetic". `remarks` tell the user how it was read.
    `renamed` gives the class that each label of the source became, or "" if the examples with that
    label were dropped, so that answers made elsewhere may use those labels too. If the classes are
    `ordered`, they run from least to most.
    """

    def __init__(
        self,
        train: Examples,
        dev: Examples | None = None,
        test: Examples | None = None,
        *,
        classes: Iterable[object] | None = None,
        note: str = "",
        remarks: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
        ordered: bool = False,
    ) -> None:
        self.parameters: dict[str, Any] = {}  # see `using`
        self.ordered = ordered
        self.renamed = dict(renamed or {})
        self.remarks = tuple(remarks)
        self.train, self.dev, self.test = train, dev, test
        self.note = str(note)
        if classes is None:
            classes = sorted({label for split in self.splits.values() for label in split.labels})
        self.classes = tuple(map(as_name, classes))
        for name, examples in self.splits.items():
            if not examples:
                raise InputError(f"the {name} split has no examples")
            self._check_labels(name, examples)

    def _check_labels(self, split: str, examples: Examples) -> None:
        """Refuse the first example whose label is missing, or is not one of the classes."""
        allowed = set(self.classes) - {""}
        if allowed.issuperset(examples.labels):
            return
        for number, label in enumerate(examples.labels, start=1):
            if label not in allowed:
                with located(f"{split} example {number}"):
                    if not label:
                        raise InputError("it has no label")
                    raise unknown("label", label, self.classes)

    @property
    def splits(self) -> dict[str, Examples]:
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: examples for name, examples in splits.items() if examples is not None}

    @property
    def held_out(self) -> dict[str, Examples]:
        """The splits that may be scored."""
        return {name: examples for name, examples in self.splits.items() if name != "train"}

    def using(self, **parameters: Any) -> Dataset:
        """The dataset with parameters that a spec could give it, as in `using(folds=5)`.

        Parameters:
            split_seed: Another value draws another automatic split, or other folds.
            resample: Each seed holds out this share of the training examples afresh, and is scored
                on it.
            folds: Cross-validates in this many folds.
            train_size: Trains on a sample of this many examples. A list of sizes makes a learning
                curve.
            phrases: Trains every row on all the distinct labelled phrases of the training trees,
                and marks it †. Only whole sentences are scored.
            overlap: `drop` removes copies of scored texts from the training examples. `keep` leaves
                them in.
            order: The classes from least to most, as in `(poor, fair, good)`. `mae` and `qwk` need
                an order.
            trees: `balanced` gives each text a tree by halving it down to its words, so that tree
                models can run without parses.
        """
        changed = copy.copy(self)
        changed.parameters = self.parameters | parameters
        return changed

    def without_columns(self) -> Dataset:
        splits = (self.train, self.dev, self.test)
        return self.with_splits(*(split and split.without_columns() for split in splits))

    def with_splits(self, *splits: Examples | None) -> Dataset:
        """The same dataset with other train, dev and test examples, given in that order."""
        train, dev, test = splits
        assert train is not None
        return Dataset(
            train,
            dev,
            test,
            classes=self.classes,
            note=self.note,
            remarks=self.remarks,
            renamed=self.renamed,
            ordered=self.ordered,
        )

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(examples):,} {name}" for name, examples in self.splits.items())
        note = f" ({self.note})" if self.note else ""
        return f"<Dataset{note}: {sizes}; classes {', '.join(self.classes)}>"
