"""CSV and its kin, with whatever separator, quoted or not."""

import csv
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

from sentiboard.data.text import MAX_LINE
from sentiboard.errors import InputError
from sentiboard.readers.grid import SAMPLE, Row, usual

_SEPARATORS = "\t;|,"  # the likelier one is to occur in text, the later
_TITLES = 5


def separator_of(lines: list[str]) -> tuple[str, float]:
    """The separator that splits the first rows most evenly, and the share that it splits so."""

    def evenness(separator: str) -> float:
        shares = [0.0]
        for quoted in (True, False):
            with suppress(csv.Error):
                rows = _parse(lines[: 3 * SAMPLE], separator, quoted, strict=False)
                widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
                if (width := usual(widths)) > 1:
                    body = widths[min(widths.index(width), _TITLES) :]
                    shares.append(body.count(width) / len(body))
        return max(shares)

    shares = {separator: evenness(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return (best, shares[best]) if shares[best] else (",", 0.0)


def rows_of(name: str, lines: list[str], separator: str) -> list[Row]:
    """Quotes are plain text if they would break the file, or swallow whole rows."""
    if len(separator) != 1:
        raise InputError(f"the separator should be one character, not {separator!r}")
    try:
        rows = _parse(lines, separator, quoted=True)
        if len(rows) == len(lines) or not (line := _swallower(rows, lines, separator)):
            return rows
        fault = f"line {line}: a quote opens there and takes in the rows after it"
    except csv.Error as error:
        fault = str(error)
    if any('\\"' in line for line in lines):
        with suppress(csv.Error):
            return _parse(lines, separator, quoted=True, escapechar="\\")
    rows = _parse(lines, separator, quoted=False)
    widths = [len(cells) for _, cells in rows if "".join(cells).strip()]
    even = {*widths[min(widths.index(usual(widths)), _TITLES) :]} == {usual(widths)}
    seldom_quoted = (
        sum(any(cell[:1] == '"' for cell in cells) for _, cells in rows) <= len(rows) / 2
    )
    if seldom_quoted and (even or separator == "\t"):
        return rows
    raise InputError(f"{name}, {fault}; a quote inside a quoted text should be doubled")


def _swallower(rows: list[Row], lines: list[str], separator: str) -> int | None:
    """Where a row starts that spans several lines, each with what other rows have as a label."""
    ends = [*(start for start, _ in rows[1:]), len(lines) + 1]
    whole = (cells for (start, cells), end in zip(rows, ends, strict=True) if end == start + 1)
    counts = Counter(cell for cells in islice(whole, 10 * SAMPLE) for cell in enumerate(cells))
    labels = {pair for pair, count in counts.items() if count > 1 and pair[1].strip()}
    for (start, _), end in zip(rows, ends, strict=True):
        spanned = [line for line in lines[start - 1 : end - 1] if line.strip()]
        if len(spanned) > 1 and all(labels & {*enumerate(s.split(separator))} for s in spanned):
            return start
    return None


def _parse(lines: list[str], separator: str, quoted: bool, **dialect: Any) -> list[Row]:
    if not quoted:
        return [(number, line.split(separator)) for number, line in enumerate(lines, 1)]
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    # A space after a closing quote would be an error, and people do type one.
    tidy = (
        f"{line.rstrip(' ') if line.rstrip(' ').endswith(chr(34)) else line}\n" for line in lines
    )
    dialect.setdefault("strict", True)
    reader = csv.reader(tidy, delimiter=separator, skipinitialspace=separator != " ", **dialect)
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start}: {error}") from None
    return rows
