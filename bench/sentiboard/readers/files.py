"""Telling what kind of file something is, and reading it as that."""

import re
from itertools import islice
from pathlib import Path

from sentiboard.data.text import filled, read_bytes, split_lines
from sentiboard.errors import InputError
from sentiboard.readers import delimited
from sentiboard.readers.grid import Format, Grid, Reading, from_rows
from sentiboard.readers.lines import fasttext_grid, label_first_grid, treebank_grid
from sentiboard.readers.records import json_grid
from sentiboard.readers.workbooks import excel_grid, parquet_grid

_SEPARATED = (".csv", ".tsv", ".tab", ".psv")
TABLES = (*_SEPARATED, ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".xlsm", ".ods")
_EVEN = 0.9  # of the rows, for a file of no telling name to count as delimited


def suffix_of(path: Path) -> str:
    """Beneath any compression."""
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name.lower())).suffix


def read_grid(path: Path, reading: Reading) -> Grid:
    name, raw = path.name, read_bytes(path, reading.member)
    format = reading.format or _binary_format(raw)
    if format == "excel":
        return excel_grid(name, raw, reading)
    if format == "parquet":
        return parquet_grid(name, raw)
    text = reading.decode(raw, name).removeprefix("\ufeff").removesuffix("\x1a")
    del raw
    if not text or text.isspace():
        raise InputError(f"{name} is empty")
    if text.count("\0", 0, 1000) > 20:
        raise InputError(f"{name} is not text, a spreadsheet or Parquet")
    format = format or _text_format(text, suffix_of(path), reading)
    if format == "json":
        return json_grid(name, text, reading)
    every_line = split_lines(text, name)
    del text
    if separator := _separator(every_line, format, reading):
        return from_rows(name, delimited.rows_of(name, every_line, separator), reading)
    lines = reading.without_blanks(every_line, name)
    if format == "trees":
        return treebank_grid(name, lines)
    if format == "fasttext":
        return fasttext_grid(name, lines)
    return label_first_grid(name, lines, certain=format == "lines")


def _binary_format(raw: bytes) -> Format | None:
    if raw.startswith(b"PAR1"):
        return "parquet"
    return "excel" if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else None


def _text_format(text: str, suffix: str, reading: Reading) -> Format | None:
    start = text[:10_000].lstrip()
    if reading.separator or suffix in _SEPARATED:
        return "delimited"
    if "json" in suffix or re.match(r'\{\s*["}]|\[\s*[\[{\]]', start):
        return "json"
    if re.match(r"\(\s*[^\s()]*\s*\(|\([^\s()]+ [^\s()]+\)\s*\(", start):
        return "trees"
    return "fasttext" if "__label__" in start.partition("\n")[0] else None


def _separator(lines: list[str], format: Format | None, reading: Reading) -> str | None:
    """None if the file is not delimited."""
    if format not in (None, "delimited"):
        return None
    if reading.separator:
        return "\t" if reading.separator in ("tab", r"\t") else reading.separator
    separator, evenness = delimited.separator_of(lines)
    # Punctuation in tokenised text has a space before it, and a separator has none.
    sample = (line for _, line in islice(filled(lines), 20))
    is_punctuation = separator in ",;" and all(f" {separator}" in line for line in sample)
    return separator if format or (evenness >= _EVEN and not is_punctuation) else None
