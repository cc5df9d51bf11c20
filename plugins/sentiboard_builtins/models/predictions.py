"""Answers that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from sentiboard import Examples, InputError, read_answers


@dataclass(eq=False, repr=False)
class Predictions:
    """An LLM's or a colleague's answers, from a table. Needs no featurizer.

    `files` is one table, or a tuple or folder of them, one for each seed. Rows are matched by `id`,
    or else by `text`. Answers are renamed by `labels`, or else as the dataset's own labels were.
    One that is then no class counts as wrong.
    """

    files: Path | tuple[Path, ...]
    id: str | int | None = None
    label: str | int | None = None
    text: str | int | bool | None = None
    labels: dict[Any, Any] | None = None
    classes: tuple[str, ...] = ()
    renamed_labels: dict[str, str] | None = None
    random_state: int = 0

    takes: ClassVar[str] = "examples"

    @property
    def paths(self) -> list[Path]:
        given = [*map(Path, self.files if isinstance(self.files, tuple) else [self.files])]
        paths = [p for one in given for p in (sorted(one.glob("[!.]*")) if one.is_dir() else [one])]
        if not (paths := [path for path in paths if path.stem.lower() != "readme"]):
            raise InputError("it was given no file")
        return paths

    @property
    def answer_sets(self) -> int:
        return len(self.paths)

    def fit(self, X: Examples, y: object) -> Self:
        self.training_ids_ = set(X.ids or ())
        return self

    def predict(self, X: Examples) -> list[int]:
        path = self.paths[self.random_state % self.answer_sets]
        return read_answers(
            path,
            X,
            self.classes,
            id=self.id,
            text=self.text,
            label=self.label,
            labels=self.labels,
            renamed=self.renamed_labels,
            ids_recur=not self.training_ids_.isdisjoint(X.ids or ()),
        )
