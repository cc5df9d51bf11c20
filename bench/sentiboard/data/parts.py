"""Parts of a dataset, as recipes for picking their examples.

A part holds no examples. So a planner can make and key thousands of them without loading a
dataset, and a worker picks the examples when it needs them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sentiboard.data.examples import Examples
from sentiboard.data.overlaps import apart_from, shared_with
from sentiboard.data.splits import divide, fold_numbers, sampling_order
from sentiboard.errors import InputError


class Picker:
    """Picks parts from named sets of examples. It divides a set only once for all its pieces."""

    def __init__(self, sets: Mapping[str, Examples]) -> None:
        self.sets = sets
        self.divide: Callable[..., list[Examples]] = cache(divide)
        self.fold_numbers: Callable[..., Any] = cache(fold_numbers)
        self._picked: dict[Part, Examples] = {}

    def pick(self, part: Part) -> Examples:
        if part not in self._picked:
            self._picked[part] = part.examples(self)
        return self._picked[part]


class Part(ABC):
    @abstractmethod
    def examples(self, picker: Picker) -> Examples: ...

    def identity(self, digests: Mapping[str, str]) -> Any:
        """All that decides its examples, given the digest of each named set."""
        facts = [f.identity(digests) if isinstance(f, Part) else f for f in vars(self).values()]
        return [type(self).__name__, *facts]


@dataclass(frozen=True)
class Whole(Part):
    """A split of the dataset, or a further test set."""

    name: str

    def examples(self, picker: Picker) -> Examples:
        return picker.sets[self.name]

    def identity(self, digests: Mapping[str, str]) -> Any:
        return digests[self.name]


@dataclass(frozen=True)
class Joined(Part):
    """Several splits of the dataset as one."""

    names: tuple[str, ...]

    def examples(self, picker: Picker) -> Examples:
        return Examples.joined([picker.sets[name] for name in self.names])

    def identity(self, digests: Mapping[str, str]) -> Any:
        return [digests[name] for name in self.names]


@dataclass(frozen=True)
class Share(Part):
    """A stratified share of `source`, or the rest of it. The `salt` decides the division."""

    source: Part
    share: float
    salt: str
    is_the_rest: bool = False

    def examples(self, picker: Picker) -> Examples:
        shares = (1 - self.share, self.share)
        rest, share = picker.divide(picker.pick(self.source), shares, self.salt)
        return rest if self.is_the_rest else share


@dataclass(frozen=True)
class NthFold(Part):
    """One of `count` stratified folds of `source`, or all the others."""

    source: Part
    number: int
    count: int
    salt: str
    is_the_rest: bool = False

    def examples(self, picker: Picker) -> Examples:
        source = picker.pick(self.source)
        is_inside = picker.fold_numbers(source, self.count, self.salt) == self.number
        return source[~is_inside if self.is_the_rest else is_inside]


@dataclass(frozen=True)
class Sample(Part):
    """A stratified sample of `source`, which holds every smaller sample with the same `salt`.

    Examples that are `reserved` to stop on come last, and only a fit that never stops may reach
    them. So systems that stop and systems that do not can share their samples.
    """

    source: Part
    size: int
    salt: str
    reserved: Part | None = None
    may_use_reserved: bool = False

    def examples(self, picker: Picker) -> Examples:
        source = picker.pick(self.source)
        is_reserved = np.zeros(len(source), dtype=bool)
        if self.reserved:
            is_reserved = shared_with(source, picker.pick(self.reserved))
        order = sampling_order(source, np.flatnonzero(~is_reserved), self.salt)
        if self.may_use_reserved:
            last = sampling_order(source, np.flatnonzero(is_reserved), self.salt)
            order = np.concatenate([order, last])
        if self.size > len(order):
            cause = f"train_size={self.size} is more than the {len(order):,} examples to train on"
            if len(order) < len(source):
                cause += f", once {len(source) - len(order):,} are set aside to stop or tune on"
            raise InputError(cause)
        return source[np.sort(order[: self.size])]


@dataclass(frozen=True)
class Without(Part):
    """The examples of `source` that share no text or group with `other`."""

    source: Part
    other: Part

    def examples(self, picker: Picker) -> Examples:
        return apart_from(picker.pick(self.source), [picker.pick(self.other)], "dev")


@dataclass(frozen=True)
class WithoutPhrasesOf(Part):
    """The trees of `source`, with no label on any phrase that is a copy of a text in `other`."""

    source: Part
    other: Part

    def examples(self, picker: Picker) -> Examples:
        return picker.pick(self.source).without_labels_on(picker.pick(self.other))
