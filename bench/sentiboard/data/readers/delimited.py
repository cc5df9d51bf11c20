"""CSV and its kin, with whatever separator, quoted or not."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Literal

from sentiboard.data.readers.headers import SAMPLE, Row, usual
from sentiboard.data.readers.names import is_column_name
from sentiboard.data.text import MAX_LINE
from sentiboard.errors import InputError

type Quoting = Literal["doubled", "backslashed", "none"]  # how a text holds a quote

NO_SEPARATOR = "\x1f"  # for a lone column, whose commas belong to its texts

_QUOTINGS: tuple[Quoting, ...] = ("doubled", "backslashed", "none")
_BACKSLASHED_QUOTE = re.compile(r'(?<!\\)((?:\\\\)*)\\"')
_SEPARATORS = "\t;|,"  # the likelier one is to occur in text, the later
_TITLES = 5


def separator_of(lines: list[str]) -> tuple[str, float]:
    """The separator that splits the first rows most evenly, and the share that it splits so."""
    sample = lines[: 3 * SAMPLE]
    shares = {}
    for separator in _SEPARATORS:
        quoted, _ = _parse(sample, separator, strict=False)
        shares[separator] = max(_evenness(quoted), _evenness(_split(sample, separator)))
    # Under `text,tags`, every row may have one semicolon too. The header then decides.
    first = sample[0].lower().replace('"', "")
    in_header = [s for s in shares if s in first and any(map(is_column_name, first.split(s)))]
    best = max(shares, key=lambda separator: (shares[separator], separator in in_header))
    return (best, shares[best]) if shares[best] else (",", 0.0)


def as_typed(separator: str) -> str:
    """A tab is hard to type, so it has two other spellings."""
    return "\t" if separator in ("tab", r"\t") else separator


def rows_of(name: str, lines: list[str], separator: str) -> list[Row]:
    def read(quoting: Quoting) -> list[Row]:
        return list(chain.from_iterable(batches_of([lines], separator, quoting)))

    return with_any_quoting(name, read)


def with_any_quoting[T](name: str, read: Callable[[Quoting], T]) -> T:
    """Quotes are plain text if they would break the file, or swallow whole rows."""
    faults = []
    for quoting in _QUOTINGS:
        try:
            return read(quoting)
        except csv.Error as error:
            faults.append(error)
    raise InputError(f"{name}, {faults[0]}; a quote inside a quoted text should be doubled")


def batches_of(
    blocks: Iterable[list[str]], separator: str, quoting: Quoting, keeps_spaces: bool = False
) -> Iterator[list[Row]]:
    """The rows of each block of lines. Raises `csv.Error` if the file is not quoted in that way."""
    if quoting == "none" or len(separator) > 1:
        yield from _unquoted_batches(blocks, separator)
        return
    first = 1  # the number of the first of `lines`
    lines: list[str] = []
    for block in blocks:
        lines += block
        parsed = lines
        if quoting == "backslashed":
            parsed = [_BACKSLASHED_QUOTE.sub(r'\1""', line) for line in lines]
        rows, used = _parse(parsed, separator, first, keeps_spaces)
        _refuse_swallowed_rows(rows, lines[:used], separator)
        yield rows
        first += used
        lines = lines[used:]  # a quoted text may go on in the next block
    if lines:
        raise csv.Error(f"line {first}: unexpected end of data")


def _unquoted_batches(blocks: Iterable[list[str]], separator: str) -> Iterator[list[Row]]:
    may_be_quoted = len(separator) == 1
    count = 0
    quoted = 0
    for block in blocks:
        rows = _split(block, separator, count + 1)
        if may_be_quoted and separator not in ("\t", NO_SEPARATOR) and _evenness(rows) < 1:
            raise csv.Error("without their quotes, its rows differ in width")
        count += len(rows)
        quoted += len([line for line, cells in rows if any(c.startswith('"') for c in cells)])
        yield rows
    if may_be_quoted and quoted > count / 2:
        raise csv.Error("most of its rows have quotes")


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
    first = rows[0][0]
    ends = [start for start, _ in rows[1:]] + [first + len(lines)]
    for (start, cells), end in zip(rows, ends, strict=True):
        if end == start + 1:
            continue
        own = lines[start - first : end - first]
        spanned = [line.split(separator) for line in own if line.strip()]
        labelled = Counter(column for row in spanned for column, _ in labels & _places(row))
        mostly_labelled = max(labelled.values(), default=0) > len(spanned) / 2
        all_tabs = separator == "\t" and all(len(row) == len(cells) > 2 for row in spanned)
        if len(spanned) > 1 and (mostly_labelled or all_tabs):
            raise csv.Error(f"line {start}: a quote opens there and takes in the rows after it")


def _places(cells: list[str]) -> set[tuple[int, str]]:
    """Each filled cell with its column. The last is also column -1, however many precede it."""
    places = [*enumerate(cells), (-1, cells[-1])] if len(cells) > 1 else []
    return {(column, cell) for column, cell in places if cell.strip(' "\n\t')}


def _split(lines: list[str], separator: str, first: int = 1) -> list[Row]:
    return [(number, line.split(separator)) for number, line in enumerate(lines, first)]


def _parse(
    lines: list[str],
    separator: str,
    first: int = 1,
    keeps_spaces: bool = False,
    strict: bool = True,
) -> tuple[list[Row], int]:
    """The whole rows, and how many lines they take. The rest are inside an open quote."""
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    skips_spaces = separator != " " and not keeps_spaces
    read = partial(csv.reader, delimiter=separator, skipinitialspace=skips_spaces)
    with suppress(csv.Error):  # usually each line is a row, and that is quicker to read
        rows = list(enumerate(read(lines, strict=True), first))
        if len(rows) == len(lines):
            return rows, len(lines)

    ended = (_trimmed(line) + "\n" if line[-1:] == " " else line + "\n" for line in lines)
    reader = read(ended, strict=strict)
    rows = []
    start = first
    try:
        for cells in reader:
            rows.append((start, cells))
            start = first + reader.line_num
    except csv.Error as error:
        if strict and "unexpected end of data" not in str(error):
            raise csv.Error(f"line {start}: {error}") from None
    return rows, start - first


def _trimmed(line: str) -> str:
    """A space after a closing quote would be an error, and people do type one."""
    bare = line.rstrip(" ")
    return bare if bare.endswith('"') else line
