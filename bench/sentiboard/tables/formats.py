"""The formats that a table can be written in."""

import codecs
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sentiboard.tables import delimited, excel, json_lines, parquet
from sentiboard.tables.table import Table


class TableFormat(NamedTuple):
    suffixes: tuple[str, ...]
    write: Callable[[Table, BinaryIO], None]
    names_in: Callable[[Path], list[str]]  # the columns of a file, if it is in this format
    is_binary: bool = False
    mark: bytes = b""  # starts a file, though not a stream


def _delimited(separator: str, *suffixes: str) -> TableFormat:
    write = partial(delimited.write, separator=separator)
    names_in = partial(delimited.names_in, separator=separator)
    # Without the mark, Excel reads a file in the system's code page.
    return TableFormat(suffixes, write, names_in, mark=codecs.BOM_UTF8)


TABLE_FORMATS = {
    "csv": _delimited(",", ".csv", ""),
    "tsv": _delimited("\t", ".tsv"),
    "jsonl": TableFormat((".jsonl", ".ndjson"), json_lines.write, json_lines.names_in),
    "xlsx": TableFormat((".xlsx",), excel.write, excel.names_in, is_binary=True),
    "parquet": TableFormat((".parquet",), parquet.write, parquet.names_in, is_binary=True),
}
