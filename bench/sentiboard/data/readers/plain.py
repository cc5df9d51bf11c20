"""Reading texts that have no labels."""

from collections.abc import Iterator
from pathlib import Path

from sentiboard.data.readers import columns
from sentiboard.data.readers.file_kinds import TABLES, read_grid, suffix_of
from sentiboard.data.readers.grid import Reading
from sentiboard.data.text import read_lines, read_text
from sentiboard.errors import InputError, Question


def read_texts(path: Path) -> Iterator[str]:
    """Unlabelled documents: a table's text column, a file's lines, or a folder's files."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        yield from (read_text(file) for file in files if not file.name.startswith("."))
    elif suffix_of(path) in TABLES:
        try:
            grid = read_grid(path, Reading())
            yield from grid.columns[columns.text_column(grid)]
        except Question as question:  # only `table` has the parameters that answer it
            raise InputError(question.cause) from None
    else:
        yield from (line for _, line in read_lines(path))
