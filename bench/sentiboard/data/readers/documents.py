"""Rows that are to be labelled: their own columns, and which of those hold the text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sentiboard.data.readers import columns
from sentiboard.data.readers.cleaning import joined, stripped
from sentiboard.data.readers.escapes import are_escaped, unescaped
from sentiboard.data.readers.grid import Column, Grid, Reading
from sentiboard.errors import Question


class Rows(NamedTuple):
    columns: Sequence[Any]  # as the file has them
    texts: Sequence[str]


@dataclass
class Documents:
    names: list[str]  # of the columns
    batches: Iterable[Rows]
    count: int | None  # of the rows, unless they are still arriving


@dataclass
class Request:
    """How the user wants the rows read, and what the model's training data leads one to expect."""

    reading: Reading
    expected: Sequence[str] = ()  # the names of its text columns
    classes: Sequence[str] = ()
    escapes: bool | None = None

    @property
    def with_expected_names(self) -> Reading:
        """For finding the header, which is likely to have those names."""
        return replace(self.reading, text=self.reading.text or self.expected)

    def text_columns(self, sample: Grid) -> list[int]:
        """The user's word first, then the model's own columns, then what is plain."""
        chosen = list(map(sample.find, self.reading.text)) or self._inferred(sample)
        if sample.header and len(sample.columns) > 1:
            titles = " and ".join(map(sample.title, chosen))
            self.reading.remarks.append(f"{sample.name}: text from column {titles}.")
        elif len(sample.columns) > 1:
            self.reading.remarks.append(
                f"{sample.name}: no header; text from column {chosen[0] + 1}."
            )
        return chosen

    def _inferred(self, sample: Grid) -> list[int]:
        if len(sample.columns) == 1:
            return [0]
        present = [name for name in self.expected if sample.matching(name)]
        if not present:
            return [columns.text_column(sample, [columns.id_column(sample)])]
        if len(present) < len(self.expected):
            cause = f"the model learnt from the columns {' and '.join(self.expected)}"
            choice: dict[str, Sequence[Column]] = {"text": tuple(present)}
            raise Question(f"{cause}, and {sample.name} has only some of them", [choice])
        return list(map(sample.find, present))

    def documents(
        self, names: list[str], batches: Iterable[Rows], count: int | None, sample: Sequence[str]
    ) -> Documents:
        """With texts cleaned as in training. A `sample` shows whether they are escaped."""
        escapes = are_escaped(sample) if self.escapes is None else self.escapes
        if escapes and self.escapes is None:
            self.reading.remarks.append(r"Escapes such as \n are decoded for the model.")

        def cleaned() -> Iterator[Rows]:
            for own, texts in batches:
                yield Rows(own, stripped(list(map(unescaped, texts)) if escapes else texts))

        return Documents(names, cleaned(), count)

    def whole(self, grid: Grid) -> Documents:
        chosen = self.text_columns(grid)
        texts = joined([grid.columns[column] for column in chosen])
        batch = Rows(grid.values or grid.columns, texts)
        names = column_names(grid.header, len(grid.columns), chosen)
        return self.documents(names, [batch], len(texts), texts)


def column_names(header: list[str] | None, width: int, text_columns: list[int]) -> list[str]:
    return header or ["text" if [n] == text_columns else f"column_{n + 1}" for n in range(width)]
