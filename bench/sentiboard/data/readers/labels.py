"""From labels as they were typed to classes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from sentiboard.data.readers.grid import Reading, as_text
from sentiboard.data.readers.names import is_column_name, key_of
from sentiboard.errors import InputError, Question, unknown

_MAYBE_MISSING = {"na", "n/a", "#n/a", "nan", "null", "?", "\\n", "<na>", "-", "#value!", "#ref!"}
_MAYBE_MISSING |= {"[]"}
# Marks between the labels of a list. The slash of `4/5` and the plus of `A+` are none.
_JOINT = re.compile(r"\s*[,;|\n]+\s*|(?<=[^\W\d])\s*[/+&]\s*(?=[^\W\d])")
_STRAYS = 0.03  # of the rows
_MOST_TO_MAP = 40  # labels, in a command that a person would paste


class Classes:
    """`mapping` renames labels, and drops those that it maps to None."""

    def __init__(self, labels: Iterable[str], mapping: Mapping[Any, Any] | None) -> None:
        self._given = dict(mapping or {})
        self.mapping = {key_of(as_text(old)): new for old, new in self._given.items()}
        self.counts = Counter(labels)
        spellings: dict[str, Counter[str]] = {}
        for label, count in self.counts.items():
            name = self._renamed(label)
            key = key_of(name)
            if key:
                tidy = key if re.fullmatch(r"-?\d+", key) else " ".join(name.split())
                spellings.setdefault(key, Counter())[tidy] += count
        self._names = {key: max(c, key=lambda s: (c[s], s)) for key, c in spellings.items()}
        self.names = [self._names[key] for key in sorted(self._names, key=_numbers_first)]

    def _renamed(self, label: str) -> str:
        return as_text(self.mapping.get(key_of(label), label))

    def of(self, label: str) -> str:
        """The class, or nothing for a label that is blank or dropped."""
        return self._names.get(key_of(self._renamed(label)), "")

    def renamed(self) -> dict[str, str]:
        """The class that each key of the mapping became."""
        return {as_text(old): self.of(as_text(old)) for old in self._given}

    def refuse_doubts(self, name: str, strays: Mapping[str, str]) -> None:
        """Ask about labels that may be no class, unless the mapping has settled them."""
        keys = set(map(key_of, self.counts))
        if self.mapping and not self.mapping.keys() & keys:
            raise InputError(f"labels: {unknown('label', min(self.mapping), sorted(keys))}")
        unsettled = [label for label in sorted(self.counts) if key_of(label) not in self.mapping]
        joined = _joined_labels(self.counts)
        self._ask(
            [label for label in unsettled if label in joined],
            f"{name} gives an example several labels, as in %r; an example takes one",
        )
        odd = [label for label in unsettled if label in strays]
        if odd:
            self._ask(odd, f"the file or folder %r {strays[odd[0]]}, and may be no class")
        missing = _MAYBE_MISSING - {"-"} if "+" in keys else set(_MAYBE_MISSING)
        words = [label for label in self.counts if re.search(r"[^-\d.,]", key_of(label))]
        if sum(self.counts[word] for word in words) <= self.counts.total() * _STRAYS:
            missing |= set(map(key_of, words))  # a few words among numbers
        if self.counts.total() >= 20 and len(keys) <= 20:  # a header that strayed among the rows
            missing |= {key_of(w) for w in words if self.counts[w] == 1 and is_column_name(w)}
        self._ask(
            [label for label in unsettled if key_of(label) in missing],
            "the label %r may be a class or a missing value",
        )

    def _ask(self, labels: list[str], doubt: str) -> None:
        if not labels:
            return
        cause = doubt.replace("%r", repr(labels[0][:60]))
        if len(labels) > _MOST_TO_MAP:
            raise InputError(cause)
        dropped = self._given | dict.fromkeys(labels)
        kept = self._given | {label: label for label in labels}
        cause += "; labels= can drop such rows, or keep them as a class"
        raise Question(cause, [{"labels": dropped}, {"labels": kept}])

    def remark(self, name: str, reading: Reading) -> None:
        """Tell how many rows had each thing done to them."""
        unused = sorted(self.mapping.keys() - map(key_of, self.counts))
        if unused:
            reading.remarks.append(f"{name}: labels= names {', '.join(unused)}, which no row has.")
        done: Counter[str] = Counter()
        for label, count in self.counts.items():
            if key_of(label) in self.mapping:
                done["labels mapped" if self.of(label) else "rows dropped by labels="] += count
            elif not self.of(label):
                done["rows without a label dropped"] += count
            elif self.of(label) != label:
                done["labels respelt to match their class"] += count
        for what, count in done.items():
            reading.count(name, count, what)


def _joined_labels(labels: Iterable[str]) -> set[str]:
    """The cells that list several labels, such as `['a', 'b']`, `3,12` or `joy anger`."""
    cells = {label: label.strip().casefold() for label in labels}
    alone = set(cells.values())
    are_numbers = _commas_are_in_numbers(alone)
    lists = {cell: _JOINT.split(cell.strip(",;|")) for cell in alone}
    # In a list a label may come first or later. In `Books|Fiction` each word keeps its place.
    firsts = {parts[0] for parts in lists.values()}
    later = {part for parts in lists.values() for part in parts[1:]}
    movable = alone | (firsts & later)
    has_lists = any(len(parts) > 1 and movable.intersection(parts) for parts in lists.values())
    spaced = _are_spaced_lists(alone)
    joined = set()
    for label, cell in cells.items():
        if re.fullmatch(r"-?\d+\.\d+", cell) or (are_numbers and "," in cell):
            continue
        is_bracketed = re.fullmatch(r"""\[.*[^,\s][,\s]+[^,\s].*\]|[({].+,.*\w.*[)}]""", cell)
        is_list = has_lists and len(lists[cell]) > 1
        splittings = [set(cell.split()) - {"and", "&"}, set(re.split(r"[\W_]+", cell))]
        is_run = any(len(words) > 1 and words <= alone - {""} for words in splittings)
        if is_bracketed or is_list or is_run or (spaced and " " in cell):
            joined.add(label)
    return joined


def _commas_are_in_numbers(labels: set[str]) -> bool:
    """`1,5` may list two labels, unless it stands beside `2,0` or on a full scale of halves."""
    with_commas = [label for label in labels if "," in label]
    if not all(re.fullmatch(r"-?\d+(,0+|,50*|(,\d00)+)", label) for label in with_commas):
        return False
    keys = set(map(key_of, labels))
    numbers = sorted(float(key) for key in keys if re.fullmatch(r"-?\d+(\.\d+)?", key))
    is_scale = all(high - low == 0.5 for low, high in pairwise(numbers))
    return is_scale or any(label.endswith("0") for label in with_commas)


def _are_spaced_lists(labels: set[str]) -> bool:
    """Whether a few words combine freely, as in `anger joy`, `joy love` and `anger love`."""
    lists = [label.split() for label in labels if label]
    firsts = {words[0] for words in lists if len(words) > 1}
    later = {word for words in lists for word in words[1:]}
    vocabulary = {word for words in lists for word in words}
    return bool(firsts & later) and len(vocabulary) <= len(lists)


def _numbers_first(key: str) -> tuple[float, str]:
    return float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else float("inf"), key
