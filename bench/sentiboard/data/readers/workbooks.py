"""Spreadsheets, Parquet and Arrow."""

import io
import zipfile
from typing import Any

lazy import polars
lazy from python_calamine import CalamineError, CalamineWorkbook

from sentiboard.data.readers.grid import Grid, Reading, as_text, from_columns
from sentiboard.data.readers.headers import from_rows
from sentiboard.data.text import MAX_BYTES
from sentiboard.errors import InputError, Question, unknown

_MAX_ROWS = 100_000_000


def excel_grid(name: str, raw: bytes, reading: Reading) -> Grid:
    try:
        parts = zipfile.ZipFile(io.BytesIO(raw)).infolist() if raw.startswith(b"PK") else []
        if sum(part.file_size for part in parts) > MAX_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_BYTES:,} bytes, which is the limit")
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if reading.sheet not in (None, *book.sheet_names):
            raise unknown("sheet", reading.sheet, book.sheet_names)
        names = [reading.sheet] if reading.sheet else book.sheet_names
        sheets = [book.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in names]
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 5] or sheets[:1]
        if len(tables) != 1:
            choices = [{"sheet": sheet.name} for sheet in tables]
            raise Question(f"{name} has {len(tables)} tables", choices)
        cells = tables[0].to_python()
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{name} cannot be read as a spreadsheet: {error}") from None
    if len(sheets) > 1:
        reading.remarks.append(f"{name}: read the sheet {tables[0].name!r}, of {len(sheets)}.")
    first = (tables[0].start or (0, 0))[0] + 1
    rows = [(number, list(map(as_text, row))) for number, row in enumerate(cells, first)]
    grid = from_rows(name, rows, reading)
    if reading.every_row:
        kept = [cells[line - first] for line in grid.lines]
        grid.values = [list(map(_as_shown, column)) for column in zip(*kept, strict=True)]
    return grid


def _as_shown(cell: Any) -> Any:
    """A workbook holds every number as a float, and an empty cell as an empty text."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return None if cell == "" else cell


def arrow_grid(name: str, raw: bytes) -> Grid:
    """Parquet, or the Arrow files that Hugging Face's `save_to_disk` writes."""
    # Not pyarrow: once installed, pandas and so scikit-learn would load it into every worker.
    try:
        if raw.startswith(b"PAR1"):
            size = polars.scan_parquet(io.BytesIO(raw)).select(polars.len()).collect().item()
            if size > _MAX_ROWS:
                raise InputError(f"{name} has over {_MAX_ROWS:,} rows, which is the limit")
            frame = polars.read_parquet(io.BytesIO(raw))
        elif raw.startswith(b"ARROW1"):
            frame = polars.read_ipc(io.BytesIO(raw))
        else:
            frame = polars.read_ipc_stream(io.BytesIO(raw))
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet or Arrow: {error}") from None
    grid = from_columns(name, frame.to_dict(as_series=False).items())
    grid.values = frame.get_columns()
    return grid
