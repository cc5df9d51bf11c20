"""From labels as they were typed to classes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from sentiboard.errors import InputError, unknown
from sentiboard.readers.grid import as_text
from sentiboard.readers.names import key_of

_MAYBE_MISSING = {"na", "n/a", "#n/a", "nan", "null", "?", "\\n", "<na>", "-", "#value!", "#ref!"}
_STRAYS = 0.03  # of the rows


class Classes:
    """`mapping` renames labels, and drops those that it maps to None."""

    def __init__(self, labels: Iterable[str], mapping: Mapping[Any, Any] | None) -> None:
        self.mapping = {key_of(as_text(old)): new for old, new in (mapping or {}).items()}
        self.counts = Counter(labels)
        spellings: dict[str, Counter[str]] = {}
        for label, count in self.counts.items():
            if (name := self._renamed(label)) and (key := key_of(name)):
                tidy = key if re.fullmatch(r"-?\d+", key) else " ".join(name.split())
                spellings.setdefault(key, Counter())[tidy] += count
        self._names = {key: max(c, key=lambda s: (c[s], s)) for key, c in spellings.items()}
        self.names = [self._names[key] for key in sorted(self._names, key=_numbers_first)]

    def _renamed(self, label: str) -> str:
        return as_text(self.mapping.get(key_of(label), label))

    def of(self, label: str) -> str:
        """The class, or nothing for a label that is blank or dropped."""
        return self._names.get(key_of(self._renamed(label)), "")

    def refuse_doubts(self) -> None:
        keys = {key_of(label): label for label in self.counts}
        if self.mapping and not self.mapping.keys() & keys:
            raise InputError(f"labels: {unknown('label', min(self.mapping), sorted(keys)[:30])}")
        unmapped = keys.keys() - self.mapping.keys() - {""}
        doubtful = unmapped & _MAYBE_MISSING - {"-" * ("+" in keys)}
        words = [label for label in self.counts if re.search(r"[^-\d.,]", key_of(label))]
        if sum(map(self.counts.__getitem__, words)) <= self.counts.total() * _STRAYS:
            doubtful |= unmapped & {*map(key_of, words)}  # a few words among numbers
        for label in map(keys.__getitem__, sorted(doubtful)):
            raise InputError(
                f"the label {label!r} may be a class or a missing value; write "
                f'labels={{"{label}": none}} to drop its rows, or map it to a name to keep them'
            )

    def changes(self) -> dict[str, int]:
        """How many rows had each thing done to them."""
        done: Counter[str] = Counter()
        for label, count in self.counts.items():
            if key_of(label) in self.mapping:
                done["labels mapped" if self.of(label) else "rows dropped by labels="] += count
            elif not self.of(label):
                done["rows without a label dropped"] += count
            elif self.of(label) != label:
                done["labels respelt to match their class"] += count
        return done


def _numbers_first(key: str) -> tuple[float, str]:
    return float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else float("inf"), key
