"""Finding the table among titles, totals, blank rows and a header that may not be there."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from sentiboard.data.readers.grid import Grid, Reading
from sentiboard.data.readers.names import TEXTS, is_column_name, key_of
from sentiboard.errors import InputError, Question

Row = tuple[int, list[str]]  # with its line number

SAMPLE = 300  # rows that show how a file is laid out
_MOST_TITLES = 20


def from_rows(name: str, every_row: list[Row], reading: Reading) -> Grid:
    if reading.every_row:
        return Layout.of(name, every_row, reading).grid(every_row)
    rows = [row for row in every_row if "".join(row[1]).strip()]
    reading.count(name, len(every_row) - len(rows), "blank rows skipped")
    if not rows:
        raise InputError(f"{name} has no examples")
    sample = [cells for _, cells in rows[:SAMPLE]]
    start, has_header = _start(sample, reading)
    # Sorting a sheet moves its header down among the examples.
    examples_above = [row for row in rows[:start] if _is_example(row[1], sample[start + 1 :])]
    reading.count(name, start - len(examples_above), "title rows skipped")
    rows[:start] = examples_above

    header = None
    if has_header:
        header = [cell.strip() for cell in sample[start]]
        body = [row for row in rows if row[1] != sample[start]]
        reading.count(name, len(rows) - len(body) - 1, "repeats of the header skipped")
        rows = body
    if len(rows) > 2 and rows[1][1][0].startswith('{"ImportId"'):  # Qualtrics writes three headers
        reading.count(name, 2, "further header rows skipped")
        del rows[:2]
    if header and _has_row_names(header, rows):
        header.insert(0, "")

    width = len(header) if header else usual(len(cells) for _, cells in rows[:SAMPLE])
    below = 0
    while rows and below < _MOST_TITLES and _is_footer(rows[-1][1], width):
        rows.pop()
        below += 1
    reading.count(name, below, "rows below the table skipped")
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) == 1 or "".join(cells[width:]).strip():
                raise _wrong_width(name, line, width, cells)
            cells.extend([""] * (width - len(cells)))
    columns = [[cells[column] for _, cells in rows] for column in range(width)]
    return Grid(name, header, columns, [line for line, _ in rows])


@dataclass(frozen=True)
class Layout:
    """Where a table starts, for a reader that gives back each of its rows, however empty."""

    name: str
    header: list[str] | None
    width: int
    above: int  # the number of the last line that is a title or the header

    @staticmethod
    def of(name: str, opening: list[Row], reading: Reading) -> Layout:
        hints = 1 if opening and _filled(opening[0][1]) == ["sep="] else 0  # as Excel writes
        rows = list(islice((row for row in opening[hints:] if _filled(row[1])), SAMPLE))
        if not rows:
            raise InputError(f"{name} is empty")
        sample = [cells for _, cells in rows]
        start = _header_without_labels(name, sample, reading)
        if start is None:
            return Layout(name, None, usual(map(len, sample)), above=hints)
        reading.count(name, start, "title rows skipped")
        line, header = rows[start]
        if _has_row_names(header, rows[start + 1 :]):
            header = ["", *header]
        return Layout(name, header, len(header), above=line)

    def body(self, rows: list[Row]) -> list[Row]:
        """Those below the header, all of one width. A blank line is a row only of a lone column."""
        if rows and rows[0][0] <= self.above:
            rows = [row for row in rows if row[0] > self.above]
        if {len(cells) for _, cells in rows} <= {self.width}:
            return rows
        kept = []
        for line, cells in rows:
            if "".join(cells[self.width :]).strip():
                raise _wrong_width(self.name, line, self.width, cells)
            if self.width == 1 or len(cells) > 1 or "".join(cells).strip():
                kept.append((line, (cells + [""] * self.width)[: self.width]))
        return kept

    def columns(self, body: list[Row]) -> list[list[str]]:
        return [[cells[column] for _, cells in body] for column in range(self.width)]

    def grid(self, rows: list[Row]) -> Grid:
        body = self.body(rows)
        return Grid(self.name, self.header, self.columns(body), [line for line, _ in body])


def _wrong_width(name: str, line: int, width: int, cells: list[str]) -> InputError:
    return InputError(
        f"{name}, line {line}: expected {width} fields, not {len(cells)}; a text with "
        "the separator or a line break in it needs double quotes around it"
    )


def _has_row_names(header: list[str], rows: list[Row]) -> bool:
    """R writes no title over the numbers of its rows."""
    return bool(rows) and all(len(c) == len(header) + 1 and c[0].isdigit() for _, c in rows)


def _header_without_labels(name: str, sample: list[list[str]], reading: Reading) -> int | None:
    """Which row is the header, if any, when there may be no column of labels to tell by."""
    if reading.header is False:
        return None
    first = sample[0]
    is_widest = len(first) >= usual(map(len, sample))
    if is_widest and any(names_the_text(cell, reading) for cell in first):
        return 0
    start, has_header = _start(sample, reading)
    if reading.header or (has_header and len(first) > 1) or (has_header and start):
        return start
    if not _are_names(sample[start], sample[start + 1 :]):
        return None
    if len(sample[start]) == 1 and not has_header:
        cause = f"the first line of {name}, {first[0]!r}, may be a header or a text"
        raise Question(cause, [{"header": True}, {"header": False}])
    return start


def names_the_text(cell: str, reading: Reading) -> bool:
    asked = [key_of(name) for name in reading.text if isinstance(name, str)]
    return key_of(cell) in {*TEXTS, *asked}


def _are_names(first: list[str], rest: list[list[str]]) -> bool:
    """Whether every cell is short and bare, and unlike the cells below it."""
    for column, cell in enumerate(first):
        below = [row[column] for row in rest if column < len(row)]
        is_numbered = all(re.search(r"\d", own) for own in [cell, *below])
        is_bare = re.fullmatch(r"[\w .#/():-]{0,40}", cell) and len(cell.split()) <= 3
        if not is_bare or (cell and cell in below) or is_numbered:
            return False
    return True


def usual(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_footer(cells: list[str], width: int) -> bool:
    is_total = re.fullmatch(r"(grand )?totals?:?", _filled(cells)[0], re.IGNORECASE)
    return bool(is_total) or (len(cells) == 1 and width > 1)


def _is_example(cells: list[str], others: list[list[str]]) -> bool:
    """Whether a row has several cells, and shares one, its label, with another row."""
    own = {(column, cell) for column, cell in enumerate(cells) if cell.strip()}
    return len(own) > 1 and any(own.intersection(enumerate(other)) for other in others)


def _start(sample: list[list[str]], reading: Reading) -> tuple[int, bool]:
    """The first row that is no title, and whether it is a header."""
    names_given = [*reading.text, reading.label, reading.id, reading.group, reading.split]
    asked = {key_of(name) for name in names_given if isinstance(name, str)}
    for start, cells in enumerate(sample[:_MOST_TITLES]):
        names = set(_filled(cells))
        known = [name for name in names if is_column_name(name)]
        is_named = len(known) > 1 or (len(names) > 1 and asked.intersection(map(key_of, names)))
        if is_named and reading.header is not False:
            others = [row for row in sample if row != cells]
            if start == 0 or not _is_example(cells, others):
                return start, True

    start = 0
    while start < min(_MOST_TITLES, len(sample) - 1) and _is_title(sample[start], sample):
        start += 1
    if reading.header is not None:
        return start, reading.header
    return start, _is_header(sample[start], sample[start + 1 :])


def _is_title(cells: list[str], sample: list[list[str]]) -> bool:
    own = _filled(cells)
    if len(own) >= usual(len(_filled(row)) for row in sample):
        return False
    if len(cells) != usual(map(len, sample)):
        return True
    return len(own) == 1 and len([row for row in sample if own[0] in row]) == 1


def _is_header(first: list[str], rest: list[list[str]]) -> bool:
    """A header's cell stands alone in a column of labels."""
    if len(first) > 1 and first == [str(number) for number in range(len(first))]:
        return True  # the names that pandas gives
    is_short = all(len(cell.split()) <= 3 for cell in first)
    signs = []
    for column, cell in enumerate(first):
        counts = Counter(key_of(row[column]) for row in rest if column < len(row))
        if cell.strip() and len(counts) <= len(rest) / 2:
            alone = key_of(cell) not in counts and not re.fullmatch(r"[-+\d.,;| ]+", cell)
            unlike = 1 not in counts.values() or len(cell) > max(map(len, counts), default=0)
            signs.append(alone and (is_short or unlike))
    return all(signs) if signs else is_short and any(map(is_column_name, first))
