"""CSV and TSV, written a batch at a time."""

import csv
import logging
from pathlib import Path
from typing import BinaryIO

lazy import polars as pl

from sentiboard.tables.table import Batch, Table, as_flat_series

# A spreadsheet runs a cell that begins like this, unless it is a number or a lone sign.
_FORMULA = r"^\s*[=+\-@]\s*\S"
_NUMBER = r"^\s*[-+](\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?\s*$"
_LONGEST_HEADER = 10**6  # characters

log = logging.getLogger("sentiboard")


def write(table: Table, file: BinaryIO, separator: str) -> None:
    _write_batch([[name] for name in table.names], table.copied, file, separator)
    formulas = 0
    for batch in table.batches:
        formulas += _write_batch(batch, table.copied, file, separator)
    if formulas:
        log.warning(
            "Cells that begin with = were copied as they are: %s. A spreadsheet would run them as "
            "formulas; an .xlsx file keeps them as text.",
            f"{formulas:,}",
        )


def _write_batch(batch: Batch, copied: int, file: BinaryIO, separator: str) -> int:
    """Returns how many of the copied cells are formulas."""
    columns = {}
    formulas = 0
    for number, cells in enumerate(batch):
        column = as_flat_series(cells)
        if column.dtype == pl.String:
            column = column.set(column == "", None)  # or it would be written as two quotes
            if number < copied:
                formulas += int(column.str.starts_with("=").sum())
            else:
                column = _inert(column)
        columns[str(number)] = column
    text = pl.DataFrame(columns).write_csv(include_header=False, separator=separator)
    file.write(text.encode())
    file.flush()  # whoever reads a pipe may be waiting for this line
    return formulas


def _inert(texts: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    is_formula = texts.str.contains(_FORMULA)
    if not is_formula.any():
        return texts
    return ("'" + texts).zip_with(is_formula & ~texts.str.contains(_NUMBER), texts)


def names_in(path: Path, separator: str) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        line = file.readline(_LONGEST_HEADER)
    try:
        return next(csv.reader([line], delimiter=separator), [])
    except csv.Error:
        return []
