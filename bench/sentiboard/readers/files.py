"""Telling what kind of file something is, and reading it as that."""

import re
from pathlib import Path

from sentiboard.data.text import lines_of, read_bytes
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
    lines = list(lines_of(text, name))
    if format in (None, "delimited"):
        every_line = text.rstrip("\n").split("\n")
        separator, evenness = delimited.separator_of(every_line)
        separator = {"tab": "\t", r"\t": "\t"}.get(
            reading.separator or "", reading.separator
        ) or separator
        if format or (evenness >= _EVEN and (separator == "\t" or not _spaced(lines, separator))):
            del text, lines
            return from_rows(name, delimited.rows_of(name, every_line, separator), reading)
    reading.count(name, text.rstrip("\n").count("\n") + 1 - len(lines), "blank rows skipped")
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


def _spaced(lines: list[tuple[int, str]], separator: str) -> bool:
    """Punctuation in tokenised text has a space before it, and a separator has none."""
    return separator != "|" and all(f" {separator}" in line for _, line in lines[:20])
