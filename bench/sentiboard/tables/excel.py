"""An Excel workbook of one sheet, in which text is never taken for a formula, number or date."""

import math
import tempfile
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, BinaryIO

lazy import xlsxwriter
lazy from python_calamine import CalamineError, CalamineWorkbook

from sentiboard.errors import InputError
from sentiboard.tables.table import Table, as_text, as_values, is_blank

MAX_ROWS = 1_048_575  # below the header
MAX_COLUMNS = 16_384
MAX_CELL = 32_767  # UTF-16 units
_BIGGEST_EXACT_NUMBER = 10**15  # Excel keeps 15 digits
_SHEET = "Sentiboard"
_ADVICE = "write a .csv or .parquet file instead"
_DATE_STYLES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def write(table: Table, file: BinaryIO) -> None:
    if len(table.names) > MAX_COLUMNS:
        cause = f"Excel holds {MAX_COLUMNS:,} columns, and this table has {len(table.names):,}"
        raise InputError(f"{cause}; {_ADVICE}")
    _check_rows(table.rows or 0)
    with tempfile.TemporaryDirectory() as scratch:  # where the rows wait to be zipped
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options)
        sheet = _Sheet(book, table)
        try:
            sheet.fill()
        except BaseException:
            sheet.cells.row_data_fh.close()  # Windows cannot remove an open file
            raise
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"Excel holds {MAX_ROWS:,} rows, and this table has more; {_ADVICE}")


class _Sheet:
    def __init__(self, book: Any, table: Table) -> None:
        self.table = table
        self.cells = book.add_worksheet(_SHEET)
        # With the prefix, a cell stays text even after someone edits it.
        self.text_style = book.add_format({"quote_prefix": True})
        self.header_style = book.add_format({"quote_prefix": True, "bold": True})
        self.date_styles = {
            kind: book.add_format({"num_format": style}) for kind, style in _DATE_STYLES.items()
        }

    def fill(self) -> None:
        self.cells.freeze_panes(1, 0)
        for column, name in enumerate(self.table.names):
            width = 60 if name == "text" else min(40, max(12, len(name) + 4))
            self.cells.set_column(column, column, width)
            self._write_text(0, column, name, self.header_style)
        row = 0
        for batch in self.table.batches:
            _check_rows(row + len(batch[0]))
            for values in zip(*map(as_values, batch), strict=True):
                row += 1
                for column, value in enumerate(values):
                    if not is_blank(value):
                        self._write(row, column, value)
        self.cells.autofilter(0, 0, row, len(self.table.names) - 1)

    def _write(self, row: int, column: int, value: Any) -> None:
        kind = type(value)
        if kind is bool:
            self.cells.write_boolean(row, column, value)
        elif (kind is float and math.isfinite(value)) or (
            kind is int and abs(value) < _BIGGEST_EXACT_NUMBER
        ):
            self.cells.write_number(row, column, value)
        elif kind in _DATE_STYLES and _fits_the_calendar(value):
            self.cells.write_datetime(row, column, value, self.date_styles[kind])
        else:
            self._write_text(row, column, value, self.text_style)

    def _write_text(self, row: int, column: int, value: Any, style: Any) -> None:
        text = as_text(value)
        if not text:
            return
        if len(text) > MAX_CELL / 2 and len(text.encode("utf-16-le")) > 2 * MAX_CELL:
            place = f"row {row:,} of column {self.table.names[column][:40]!r}"
            cause = f"a cell of Excel holds {MAX_CELL:,} characters, and {place} has more"
            raise InputError(f"{cause}; {_ADVICE}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, unless it comes in pieces.
            self.cells.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            self.cells.write_string(row, column, text, style)


def _fits_the_calendar(value: date | time) -> bool:
    """Excel knows no time zones, and no year before 1900."""
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1901) > 1900


def names_in(path: Path) -> list[str]:
    """Empty unless the workbook has just the sheet that `write` gives it."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if book.sheet_names != [_SHEET]:
            return []
        first_rows = book.get_sheet_by_name(_SHEET, load_merged_cells=False).to_python(nrows=1)
    except CalamineError:
        return []
    return [str(cell) for row in first_rows for cell in row]
