"""Any file of examples, as columns of text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal

from sentiboard.data.text import decode, filled
from sentiboard.errors import InputError, unknown
from sentiboard.readers.names import is_column_name, key_of

Format = Literal["delimited", "json", "excel", "parquet", "fasttext", "lines", "trees"]
Column = str | int  # a name, or a number from 1
Row = tuple[int, list[str]]  # with its line number

SAMPLE = 300  # rows that a guess rests on
_MOST_TITLES = 20


@dataclass
class Reading:
    """How the user wants files read, and what there is to tell them about it."""

    format: Format | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    member: str | None = None
    encoding: str | None = None
    names: Sequence[object] = ()  # of the columns that were asked for
    remarks: list[str] = field(default_factory=list)

    def decode(self, raw: bytes, name: str) -> str:
        text, encoding = decode(raw, name, self.encoding)
        self.count(name, text.count("\N{REPLACEMENT CHARACTER}"), "unreadable characters")
        if not (self.encoding or text.isascii() or encoding.lower().startswith("utf")):
            place = next(re.finditer(r"[^\x00-\x7f]", text)).start()
            sample = text[max(0, place - 10) : place + 10]
            self.remarks.append(f"{name}: read as {encoding}, as in {sample!r}; or give encoding=.")
        return text

    def without_blanks(self, lines: list[str], name: str) -> list[tuple[int, str]]:
        kept = list(filled(lines))
        self.count(name, len(lines) - len(kept), "blank rows skipped")
        return kept

    def count(self, name: str, count: int, what: str) -> None:
        if count:
            self.remarks.append(f"{name}: {what}: {count:,}.")


@dataclass
class Grid:
    name: str
    header: list[str] | None
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    lists: set[int] = field(default_factory=set)  # the columns that held several values in a cell

    def __post_init__(self) -> None:
        if not self.lines:
            raise InputError(f"{self.name} has no examples")

    def title(self, column: int) -> str:
        return repr(self.header[column]) if self.header else str(column + 1)

    def matching(self, name: str) -> list[int]:
        header = self.header or []
        exact = [n for n, title in enumerate(header) if title == name]
        return exact or [n for n, title in enumerate(header) if key_of(title) == key_of(name)]

    def find(self, column: Column) -> int:
        if len(matches := self.matching(str(column))) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns called {column!r}")
        if matches:
            return matches[0]
        if isinstance(column, int) and 1 <= column <= len(self.columns):
            return column - 1
        choices = self.header or range(1, len(self.columns) + 1)
        hint = "" if self.header else " (it seems to have no header; header=true says otherwise)"
        raise InputError(f"{self.name}: {unknown('column', column, choices)}{hint}")


def as_text(value: Any) -> str:
    """A cell of a spreadsheet, JSON or a data frame, as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if _is_list(value):
        return " ".join(map(as_text, value))
    text = str(value)
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def from_columns(name: str, columns: Iterable[tuple[Any, Sequence[Any]]]) -> Grid:
    header, cells, lists = [], [], set()
    for number, (title, values) in enumerate(columns):
        header.append(str(title).strip())
        cells.append([*map(as_text, values)])
        if any(_is_list(v) and len(v) > 1 for v in values if not isinstance(v, str | int)):
            lists.add(number)
    if len({*map(len, cells)}) > 1:
        raise InputError(f"the columns of {name} differ in length")
    return Grid(name, header, cells, range(1, len(cells[0]) + 1) if cells else (), lists)


def from_rows(name: str, every_row: list[Row], reading: Reading) -> Grid:
    """Find the table among titles, blank rows and a header that may not be there."""
    rows = [row for row in every_row if "".join(row[1]).strip()]
    reading.count(name, len(every_row) - len(rows), "blank rows skipped")
    if not rows:
        raise InputError(f"{name} has no examples")
    start, headed = _start(rows, reading)
    reading.count(name, start, "title rows skipped")
    header = [cell.strip() for cell in rows[start][1]] if headed else None
    body = (
        [row for row in rows[start + 1 :] if row[1] != rows[start][1]] if headed else rows[start:]
    )
    reading.count(name, len(rows) - start - headed - len(body), "repeats of the header skipped")

    if len(body) > 2 and body[1][1][0].startswith('{"ImportId"'):  # Qualtrics writes three headers
        reading.count(name, 2, "further header rows skipped")
        del body[:2]

    width = len(header) if header else usual(len(cells) for _, cells in body[:SAMPLE])
    if header and any(len(cells) == width + 1 for _, cells in body[:1]) and _numbered(body):
        header, width = ["", *header], width + 1  # R writes no title over its row names
    footer = len([*takewhile(lambda row: _is_footer(row[1], width), body[:-_MOST_TITLES:-1])])
    reading.count(name, footer, "rows below the table skipped")
    del body[len(body) - footer :]
    for line, cells in body:
        if len(cells) != width:
            if len(cells) == 1 or "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, line {line}: expected {width} fields, not {len(cells)}; a text with "
                    "the separator or a line break in it needs double quotes around it"
                )
            cells[:] = [*cells, *[""] * width][:width]
    columns = [[cells[column] for _, cells in body] for column in range(width)]
    return Grid(name, header, columns, [line for line, _ in body])


def usual(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _numbered(rows: list[Row]) -> bool:
    return all(cells[0].isdigit() and len(cells) == len(rows[0][1]) for _, cells in rows[:SAMPLE])


def _is_footer(cells: list[str], width: int) -> bool:
    is_total = re.fullmatch(r"(grand )?totals?:?", _filled(cells)[0], re.IGNORECASE)
    return bool(is_total) or len(cells) == 1 < width


def _start(rows: list[Row], reading: Reading) -> tuple[int, bool]:
    """The first row of the table, and whether it is a header."""
    sample = [cells for _, cells in rows[:SAMPLE]]
    asked = {key_of(name) for name in reading.names if isinstance(name, str)}
    width, fullness = usual(map(len, sample)), usual(map(len, map(_filled, sample)))
    for start, cells in enumerate(sample[:_MOST_TITLES] if reading.header is not False else []):
        names = {*_filled(cells)}
        recurs = any(names & {*row} for row in sample if row != cells)
        known = sum(map(is_column_name, names)) > 1 and (start == 0 or not recurs)
        full_rows_above = sum(len(_filled(row)) >= max(2, fullness) for row in sample[:start])
        if (known or (len(names) > 1 and asked & {*map(key_of, names)})) and full_rows_above < 4:
            return start, True

    def is_title(cells: list[str]) -> bool:
        if len(cells) != width and len(_filled(cells)) < fullness:
            return True
        lone = len(_filled(cells)) == 1 < fullness
        return lone and sum(_filled(cells)[0] in other for other in sample) == 1

    start = min(len([*takewhile(is_title, sample[:_MOST_TITLES])]), len(sample) - 1)
    if reading.header is not None:
        return start, reading.header
    return start, _heads(sample[start], sample[start + 1 :])


def _heads(first: list[str], rest: list[list[str]]) -> bool:
    """A header's cell stands alone in a column of labels."""
    if len(first) > 1 and first == [*map(str, range(len(first)))]:
        return True  # the names that pandas gives
    short = all(len(cell.split()) <= 3 for cell in first)
    signs = []
    for column, cell in enumerate(first):
        counts = Counter(key_of(row[column]) for row in rest if column < len(row))
        if cell.strip() and len(counts) <= len(rest) / 2:
            alone = key_of(cell) not in counts and not re.fullmatch(r"[-+\d., ]+", cell)
            unlike = 1 not in counts.values() or len(cell) > max(map(len, counts), default=0)
            signs.append(alone and (short or unlike))
    return all(signs) if signs else short and any(map(is_column_name, first))
