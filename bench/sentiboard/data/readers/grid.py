"""Any file of examples, as columns of text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sentiboard.data.readers.names import Format, key_of
from sentiboard.data.text import decode, filled
from sentiboard.errors import InputError, Question, unknown

Column = str | int  # a name, or a number from 1


@dataclass
class Reading:
    """How the user wants files read, and what there is to tell them about it.

    A column that is None is inferred, and False rules it out.
    """

    text: Sequence[Column] = ()
    label: Column | None = None
    id: Column | None = None
    group: Column | None = None
    split: Column | None = None
    format: Format | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    member: str | None = None
    encoding: str | None = None
    every_row: bool = False  # the rows are to be copied, so none is dropped or changed
    remarks: list[str] = field(default_factory=list)

    def decode(self, raw: bytes, name: str) -> str:
        text, encoding = decode(raw, name, self.encoding)
        self.count(name, text.count("\N{REPLACEMENT CHARACTER}"), "unreadable characters")
        self.tell_encoding(name, encoding, text)
        return text.removeprefix("\ufeff").removesuffix("\x1a")

    def tell_encoding(self, name: str, encoding: str, text: str) -> None:
        """If it was a guess, with a sample by which to judge it."""
        if not (self.encoding or text.isascii() or encoding.lower().startswith("utf")):
            place = next(re.finditer(r"[^\x00-\x7f]", text)).start()
            sample = text[max(0, place - 10) : place + 10]
            self.remarks.append(f"{name}: read as {encoding}, as in {sample!r}; or give encoding=.")

    def without_blanks(self, lines: list[str], name: str) -> list[tuple[int, str]]:
        kept = list(filled(lines))
        self.count(name, len(lines) - len(kept), "blank rows skipped")
        return kept

    def count(self, name: str, count: int, what: str) -> None:
        if count:
            self.remarks.append(f"{name}: {what}: {count:,}.")


class Several(str):
    """A cell that held a list of values. That may be a text's tokens, but is no label."""


@dataclass
class Grid:
    name: str
    header: list[str] | None
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    labels: list[int] = field(default_factory=list)  # the columns that the format says are labels
    strays: dict[str, str] = field(default_factory=dict)  # why a label's file may be no class
    values: Sequence[Any] = ()  # each column before it became text, if the format has types

    def __post_init__(self) -> None:
        if not self.lines:
            raise InputError(f"{self.name} has no examples")

    def only(self, rows: Sequence[int]) -> Grid:
        columns = [[cells[row] for row in rows] for cells in self.columns]
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows], values=())

    def is_like(self, other: Grid) -> bool:
        return self.header == other.header and len(self.columns) == len(other.columns)

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header else str(column + 1)

    def spec(self, column: int) -> Column:
        """What a user writes to choose a column."""
        title = self.header[column] if self.header else ""
        return title if title and self.matching(title) == [column] else column + 1

    def matching(self, name: str) -> list[int]:
        header = self.header or []
        exact = [n for n, title in enumerate(header) if title == name]
        return exact or [n for n, title in enumerate(header) if key_of(title) == key_of(name)]

    def find(self, column: Column) -> int:
        matches = self.matching(str(column))
        if len(matches) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns called {column!r}")
        if matches:
            return matches[0]
        if type(column) is int and 1 <= column <= len(self.columns):
            return column - 1
        if not self.header and column in [cells[0].strip() for cells in self.columns]:
            raise Question(f"{self.name} seems to have no header", [{"header": True}])
        choices = self.header or range(1, len(self.columns) + 1)
        raise InputError(f"{self.name}: {unknown('column', column, choices)}")


def as_text(value: Any) -> str:
    """A cell of a spreadsheet, JSON or a data frame, as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) == 1:
        text = " ".join(map(as_text, value))
        return Several(text) if len(value) > 1 else text
    text = str(value)
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def from_columns(name: str, columns: Iterable[tuple[Any, Iterable[Any]]]) -> Grid:
    header = []
    values = []
    for title, own in columns:
        header.append(str(title).strip())
        values.append(own)
    cells = [list(map(as_text, own)) for own in values]
    if len(set(map(len, cells))) > 1:
        raise InputError(f"the columns of {name} differ in length")
    return Grid(name, header, cells, range(1, len(cells[0]) + 1) if cells else (), values=values)


def stacked(name: str, grids: Sequence[Grid]) -> Grid:
    """Grids with the same columns, one below the other."""
    width = len(grids[0].columns)
    columns = [[cell for grid in grids for cell in grid.columns[n]] for n in range(width)]
    values = []
    if all(grid.values for grid in grids):
        values = [[value for grid in grids for value in grid.values[n]] for n in range(width)]
    lines = range(1, len(columns[0]) + 1)
    return replace(grids[0], name=name, columns=columns, lines=lines, values=values)


def labelled(name: str, labels: list[str], texts: list[str], lines: Sequence[int] = ()) -> Grid:
    return Grid(name, ["label", "text"], [labels, texts], lines or range(1, len(texts) + 1))
