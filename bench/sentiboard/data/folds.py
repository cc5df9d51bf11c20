"""Folds: the examples that a fit trains on, stops on and is scored on.

A fold only says how its examples are picked. So a planner can make and key thousands of folds
without loading a dataset, and a worker picks the examples when it needs them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.overlaps import apart_from
from sentiboard.data.splits import divide


@dataclass(frozen=True)
class Handling:
    """What a spec may ask of any dataset. `plugins.parameters` checks the values."""

    split_seed: int = 0
    resample: float | None = None
    phrases: bool = False
    overlap: str = "drop"
    order: tuple[Any, ...] = ()
    trees: str | None = None


@dataclass(frozen=True)
class Part:
    """A split of a dataset, or one piece of another part."""

    source: "str | Part"
    shares: tuple[float, ...] = ()  # into which `source` is divided, if it is
    salt: str = ""  # which decides the division
    piece: int = 0
    without: "Part | None" = None  # copies of these examples are dropped
    without_phrases_of: "Part | None" = None  # phrases that are copies of these lose their labels

    def divided(self, share: float, salt: str) -> tuple["Part", "Part"]:
        """The rest, and then a stratified `share`."""
        shares = (1 - share, share)
        return Part(self, shares, salt, piece=0), Part(self, shares, salt, piece=1)

    def identity(self, digests: Mapping[str, str]) -> list[Any]:
        """All that decides its examples, given the digest of each split."""
        source = digests[self.source] if isinstance(self.source, str) else self.source
        facts = [source, self.shares, self.salt, self.piece, self.without, self.without_phrases_of]
        return [fact.identity(digests) if isinstance(fact, Part) else fact for fact in facts]


TRAIN, DEV, TEST = Part("train"), Part("dev"), Part("test")


@dataclass(frozen=True)
class Fold:
    train: Part
    stop: Part | None
    scored: Mapping[str, Part]  # by the name that reports give each set
    phrases: bool = False  # each labelled phrase of a training example is an example too

    def training_identity(self, digests: Mapping[str, str]) -> list[Any]:
        """All that decides what a fit learns from. A scored set counts only if its copies go."""
        stop = self.stop.identity(digests) if self.stop else None
        return [self.train.identity(digests), stop, self.phrases]

    def stopping_on(self, share: float, split_seed: int) -> "Fold":
        """If there is nothing to stop on, that share of the training examples is set aside."""
        if self.stop or not share:
            return self
        train, stop = self.train.divided(share, f"stop {split_seed}")
        return replace(self, train=train, stop=stop)

    def as_trial(self) -> "Fold":
        """A setting is tried on the examples to stop on, so that the scored ones decide nothing."""
        assert self.stop
        return replace(self, scored={"trial": self.stop})


def fold_for(handling: Handling, score: str, splits: Collection[str], seed: int) -> Fold:
    """The fold of one seed. Each way of splitting a dataset is a case here."""
    dev = DEV if "dev" in splits else None
    if handling.resample:
        train, scored = TRAIN.divided(handling.resample, f"resample {handling.split_seed} {seed}")
        return Fold(train, dev, {"resample": scored})
    if score == "dev":
        return Fold(TRAIN, None, {"dev": DEV})
    return Fold(TRAIN, dev, {"test": TEST} if "test" in splits else {})


def scored_set(handling: Handling, score: str) -> str:
    """The name of the set that a board is ranked on."""
    return next(iter(fold_for(handling, score, ("dev", "test"), seed=0).scored))


class FoldExamples(NamedTuple):
    train: Examples
    stop: Examples | None
    scored: dict[str, Examples]


def examples_of(fold: Fold, dataset: Dataset) -> FoldExamples:
    divisions: dict[tuple[Any, ...], list[Examples]] = {}

    def pick(part: Part) -> Examples:
        examples = (
            dataset.splits[part.source] if isinstance(part.source, str) else pick(part.source)
        )
        if part.shares:
            division = part.source, part.shares, part.salt
            if division not in divisions:
                divisions[division] = divide(examples, part.shares, part.salt)
            examples = divisions[division][part.piece]
        if part.without:
            examples = apart_from(examples, [pick(part.without)], "dev")
        if part.without_phrases_of:
            examples = examples.without_labels_on(pick(part.without_phrases_of))
        return examples

    scored = {name: pick(part) for name, part in fold.scored.items()}
    return FoldExamples(pick(fold.train), pick(fold.stop) if fold.stop else None, scored)
