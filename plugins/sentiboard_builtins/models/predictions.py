"""Answers that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from sentiboard import Examples, InputError, read_predictions
from sentiboard_builtins.annotations import Floats


@dataclass(eq=False, repr=False)
class Predictions:
    """An LLM's or a colleague's answers, from a table. Needs no featurizer.

    An answer that is none of the classes counts as wrong.

    Parameters:
        files: A table of answers. A tuple or folder of tables gives the row a seed for each,
            whatever the board's seeds are.
        id: The column of ids, by which answers are matched to examples.
        label: The column of answers. You must name it if another column might hold gold labels.
            `false` takes the likeliest class as the answer.
        text: A column of texts to match by, in place of ids. `false` ignores the table's texts.
        labels: Renames answers, as in `{pos: positive}`. Those that it does not name are renamed as
            the dataset's own labels were.
        probabilities: The columns of probabilities, if they are not named `p_CLASS`: a prefix, or a
            mapping from class to column. `false` ignores them.
    """

    files: Path | tuple[Path, ...]
    id: str | int | None = None
    label: str | int | bool | None = None
    text: str | int | bool | None = None
    labels: dict[Any, Any] | None = None
    probabilities: str | int | bool | dict[Any, Any] | None = None
    classes: tuple[str, ...] = ()
    renamed_labels: dict[str, str] | None = None
    random_state: int = 0

    takes: ClassVar[str] = "examples"

    @property
    def paths(self) -> list[Path]:
        given = self.files if isinstance(self.files, tuple) else [self.files]
        paths = []
        for path in map(Path, given):
            paths += sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        paths = [path for path in paths if path.stem.lower() != "readme"]
        if not paths:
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
        answers, self.probabilities_ = read_predictions(
            path,
            X,
            self.classes,
            id=self.id,
            text=self.text,
            label=self.label,
            labels=self.labels,
            probabilities=self.probabilities,
            renamed=self.renamed_labels,
            ids_recur=not self.training_ids_.isdisjoint(X.ids or ()),
        )
        self.answered_ = (X.ids, X.hashes)
        return answers

    def predict_proba(self, X: Examples) -> Floats | None:
        """None if the file has no probabilities. After `predict`, the file is not read again."""
        if getattr(self, "answered_", None) != (X.ids, X.hashes):
            self.predict(X)
        return self.probabilities_
