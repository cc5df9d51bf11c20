"""Finding the table among titles, totals, blank rows and a header that may not be there."""

import re
from collections import Counter
from collections.abc import Iterable

from sentiboard.data.readers.grid import Grid, Reading
from sentiboard.data.readers.names import is_column_name, key_of
from sentiboard.errors import InputError

Row = tuple[int, list[str]]  # with its line number

SAMPLE = 300  # rows that show how a file is laid out
_MOST_TITLES = 20


def from_rows(name: str, every_row: list[Row], reading: Reading) -> Grid:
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
    if header and rows and all(len(c) == len(header) + 1 and c[0].isdigit() for _, c in rows):
        header.insert(0, "")  # R writes no title over its row names

    width = len(header) if header else usual(len(cells) for _, cells in rows[:SAMPLE])
    below = 0
    while rows and below < _MOST_TITLES and _is_footer(rows[-1][1], width):
        rows.pop()
        below += 1
    reading.count(name, below, "rows below the table skipped")
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) == 1 or "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, line {line}: expected {width} fields, not {len(cells)}; a text with "
                    "the separator or a line break in it needs double quotes around it"
                )
            cells.extend([""] * (width - len(cells)))
    columns = [[cells[column] for _, cells in rows] for column in range(width)]
    return Grid(name, header, columns, [line for line, _ in rows])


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
