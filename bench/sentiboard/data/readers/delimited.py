"""CSV and its kin, with whatever separator, quoted or not."""

import csv
import re
from collections import Counter
from contextlib import suppress

from sentiboard.data.readers.headers import SAMPLE, Row, usual
from sentiboard.data.readers.names import is_column_name
from sentiboard.data.text import MAX_LINE
from sentiboard.errors import InputError

_SEPARATORS = "\t;|,"  # the likelier one is to occur in text, the later
_TITLES = 5


def separator_of(lines: list[str]) -> tuple[str, float]:
    """The separator that splits the first rows most evenly, and the share that it splits so."""
    sample = lines[: 3 * SAMPLE]
    shares = {}
    for separator in _SEPARATORS:
        quoted = _parse(sample, separator, strict=False)
        shares[separator] = max(_evenness(quoted), _evenness(_split(sample, separator)))
    # Under `text,tags`, every row may have one semicolon too. The header then decides.
    first = sample[0].lower().replace('"', "")
    in_header = [s for s in shares if s in first and any(map(is_column_name, first.split(s)))]
    best = max(shares, key=lambda separator: (shares[separator], separator in in_header))
    return (best, shares[best]) if shares[best] else (",", 0.0)


def rows_of(name: str, lines: list[str], separator: str) -> list[Row]:
    """Quotes are plain text if they would break the file, or swallow whole rows."""
    if len(separator) > 1:
        return _split(lines, separator)
    try:
        rows = _parse(lines, separator)
        _refuse_swallowed_rows(rows, lines, separator)
        return rows
    except csv.Error as error:
        fault = str(error)
    if any('\\"' in line for line in lines):
        with suppress(csv.Error):
            doubled = [re.sub(r'(?<!\\)((?:\\\\)*)\\"', r'\1""', line) for line in lines]
            rows = _parse(doubled, separator)
            _refuse_swallowed_rows(rows, lines, separator)
            return rows
    rows = _split(lines, separator)
    quoted = [line for line, cells in rows if any(cell.startswith('"') for cell in cells)]
    if len(quoted) <= len(rows) / 2 and (separator == "\t" or _evenness(rows) == 1):
        return rows
    raise InputError(f"{name}, {fault}; a quote inside a quoted text should be doubled")


def _evenness(rows: list[Row]) -> float:
    """The share of the rows below any titles that have the usual number of cells."""
    widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
    width = usual(widths)
    if width < 2:
        return 0.0
    body = widths[min(widths.index(width), _TITLES) :]
    return body.count(width) / len(body)


def _refuse_swallowed_rows(rows: list[Row], lines: list[str], separator: str) -> None:
    """A quoted text may span lines, but not lines that look like rows of the table."""
    if len(rows) == len(lines):
        return
    counts = Counter(place for _, cells in rows[: 10 * SAMPLE] for place in _places(cells))
    labels = {place for place, count in counts.items() if count > 1}
    ends = [start for start, _ in rows[1:]] + [len(lines) + 1]
    for (start, cells), end in zip(rows, ends, strict=True):
        if end == start + 1:
            continue
        spanned = [line.split(separator) for line in lines[start - 1 : end - 1] if line.strip()]
        labelled = Counter(column for row in spanned for column, _ in labels & _places(row))
        mostly_labelled = max(labelled.values(), default=0) > len(spanned) / 2
        all_tabs = separator == "\t" and all(len(row) == len(cells) > 2 for row in spanned)
        if len(spanned) > 1 and (mostly_labelled or all_tabs):
            raise csv.Error(f"line {start}: a quote opens there and takes in the rows after it")


def _places(cells: list[str]) -> set[tuple[int, str]]:
    """Each filled cell with its column. The last is also column -1, however many precede it."""
    places = [*enumerate(cells), (-1, cells[-1])] if len(cells) > 1 else []
    return {(column, cell) for column, cell in places if cell.strip(' "\n\t')}


def _split(lines: list[str], separator: str) -> list[Row]:
    return [(number, line.split(separator)) for number, line in enumerate(lines, 1)]


def _parse(lines: list[str], separator: str, strict: bool = True) -> list[Row]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    ended = (_trimmed(line) + "\n" if line[-1:] == " " else line + "\n" for line in lines)
    reader = csv.reader(
        ended, delimiter=separator, skipinitialspace=separator != " ", strict=strict
    )
    rows = []
    start = 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise csv.Error(f"line {start}: {error}") from None
    return rows


def _trimmed(line: str) -> str:
    """A space after a closing quote would be an error, and people do type one."""
    bare = line.rstrip(" ")
    return bare if bare.endswith('"') else line
