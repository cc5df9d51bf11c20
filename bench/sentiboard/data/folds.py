"""Folds: the examples that a fit trains on, stops on and is scored on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sentiboard.data.examples import Examples
from sentiboard.data.parts import NthFold, Part, Picker, Sample, Share, Whole
from sentiboard.errors import InputError

TRAIN, DEV, TEST = Whole("train"), Whole("dev"), Whole("test")
# The names that a fold gives its own sets, which a further test set therefore cannot have.
OWN_SETS = ("train", "dev", "test", "resample", "folds", "trial")


@dataclass(frozen=True)
class Handling:
    """What a spec may ask of any dataset. `plugins.parameters` checks each value."""

    split_seed: int = 0
    resample: float | None = None
    folds: int | None = None
    train_size: int | None = None
    phrases: bool = False
    overlap: str = "drop"
    order: tuple[Any, ...] = ()
    trees: str | None = None

    def __post_init__(self) -> None:
        if self.folds and self.resample:
            raise InputError("folds and resample are two ways to divide train; give only one")

    @property
    def fold_salt(self) -> str:
        return f"folds {self.split_seed}"

    @property
    def scores_train(self) -> bool:
        """Whether the scored examples are drawn from train, and not from dev or test."""
        return bool(self.folds or self.resample)


class FoldExamples(NamedTuple):
    train: Examples
    stop: Examples | None
    scored: dict[str, Examples]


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

    def examples(self, picker: Picker) -> FoldExamples:
        stop = picker.pick(self.stop) if self.stop else None
        scored = {name: picker.pick(part) for name, part in self.scored.items()}
        return FoldExamples(picker.pick(self.train), stop, scored)

    def stopping_on(self, share: float, split_seed: int) -> Fold:
        """If there is nothing to stop on, that share of the training examples is set aside."""
        if self.stop or not share:
            return self
        stop = Share(self.train, share, f"stop {split_seed}")
        return replace(self, train=replace(stop, is_the_rest=True), stop=stop)

    def sampled(self, handling: Handling, seed: int, share: float, stops: bool) -> Fold:
        """The fold with `train_size` examples, the same ones whether or not the system stops."""
        assert handling.train_size
        stop = self.stopping_on(share, handling.split_seed).stop
        sample = Sample(
            self.train,
            handling.train_size,
            salt=f"sample {handling.split_seed} {seed}",
            reserved=None if self.stop else stop,
            may_use_reserved=not stops,
        )
        return replace(self, train=sample, stop=stop)

    def as_trial(self) -> Fold:
        """A setting is tried on the examples to stop on, so that the scored ones decide nothing."""
        assert self.stop
        return replace(self, scored={"trial": self.stop})

    def also_scoring(self, names: Collection[str]) -> Fold:
        return replace(self, scored={**self.scored, **{name: Whole(name) for name in names}})


def fold_for(
    handling: Handling, score: str, splits: Collection[str], seed: int, number: int = 0
) -> Fold:
    """One seed's fold, or in cross-validation the one with this `number`.

    Each way of splitting a dataset is a case here.
    """
    dev = DEV if "dev" in splits else None
    if handling.folds:
        nth = NthFold(TRAIN, number, handling.folds, handling.fold_salt)
        return Fold(replace(nth, is_the_rest=True), None, {"folds": nth})
    if handling.resample:
        share = Share(TRAIN, handling.resample, f"resample {handling.split_seed} {seed}")
        return Fold(replace(share, is_the_rest=True), dev, {"resample": share})
    if score == "dev":
        return Fold(TRAIN, None, {"dev": DEV})
    return Fold(TRAIN, dev, {"test": TEST} if "test" in splits else {})


def scored_set(handling: Handling, score: str) -> str:
    """The name of the set that a board is ranked on."""
    return next(iter(fold_for(handling, score, ("dev", "test"), seed=0).scored))
