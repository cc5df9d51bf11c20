"""Which class a name in a table of answers stands for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sentiboard.data.readers.grid import as_text
from sentiboard.data.readers.names import key_of
from sentiboard.errors import Question

NO_CLASS = -1


class Meanings:
    """The user's `labels` renames a name first. The dataset's own renaming applies to the rest."""

    def __init__(
        self, classes: Sequence[str], labels: Mapping[Any, Any], renamed: Mapping[str, str]
    ) -> None:
        self.classes = classes
        self._labels = labels
        self._indices = {key_of(name): index for index, name in enumerate(classes)}
        self._by_user = {key_of(as_text(old)): as_text(new) for old, new in labels.items()}
        self._by_dataset = {key_of(old): new for old, new in renamed.items()}

    def knows(self, name: str) -> bool:
        """Whether a name is a class, or a label that is renamed or dropped."""
        key = key_of(name)
        return key in self._indices or key in self._by_user or key in self._by_dataset

    def of(self, names: Iterable[str], file: str) -> dict[str, int]:
        """The class index of each name, or NO_CLASS."""
        meanings = {}
        doubtful = {}
        for name in sorted(set(names)):
            key = key_of(name)
            new_key = key_of(self._by_user.get(key, self._by_dataset.get(key, name)))
            if key in self._indices and key != new_key and key not in self._by_user:
                doubtful[name] = self._by_dataset[key] or None
            meanings[name] = self._indices.get(new_key, NO_CLASS)
        if doubtful:
            as_labels = {**self._labels, **doubtful}
            as_classes = {**self._labels, **{name: name for name in doubtful}}
            raise Question(
                f"the answer {min(doubtful)!r} in {file} is the name of a class, and also a label "
                "that the dataset renames; say whether the answers are the data's own labels, or "
                "classes",
                [{"labels": as_labels}, {"labels": as_classes}],
            )
        return meanings
