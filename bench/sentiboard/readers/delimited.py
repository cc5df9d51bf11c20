"""CSV and its kin, with whatever separator, quoted or not."""

import csv
from contextlib import suppress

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
    """Quotes are plain text if every line is a whole row without them, and is not with them."""
    if len(separator) != 1:
        raise InputError(f"the separator should be one character, not {separator!r}")
    try:
        rows, fault = _parse(lines, separator, quoted=True), None
    except csv.Error as error:
        rows, fault = [], error
    if len(rows) == len(lines):
        return rows
    counts = [line.count(separator) for line in lines if line.strip()]
    if (count := usual(counts[:SAMPLE])) and {*counts[min(counts.index(count), _TITLES) :]} == {
        count
    }:
        return _parse(lines, separator, quoted=False)
    if fault:
        raise InputError(f"{name}, {fault}; a quote inside a quoted text should be doubled")
    return rows


def _parse(lines: list[str], separator: str, quoted: bool, strict: bool = True) -> list[Row]:
    if not quoted:
        return [(number, line.split(separator)) for number, line in enumerate(lines, 1)]
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    # A space after a closing quote would be an error, and people do type one.
    tidy = (
        f"{line.rstrip(' ') if line.rstrip(' ').endswith(chr(34)) else line}\n" for line in lines
    )
    reader = csv.reader(tidy, delimiter=separator, strict=strict, skipinitialspace=separator != " ")
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start}: {error}") from None
    return rows
