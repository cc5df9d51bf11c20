"""Where a command's table goes, and in which format."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sentiboard.cli.output import check_replaceable, is_a_stream, replacing
from sentiboard.errors import InputError
from sentiboard.tables.formats import TABLE_FORMATS, TableFormat
from sentiboard.tables.table import Table

_SUFFIXES = {suffix: name for name, format in TABLE_FORMATS.items() for suffix in format.suffixes}


@dataclass(frozen=True)
class TableOutput:
    """A table's destination. Without a path, it is standard output."""

    format: TableFormat
    path: Path | None
    kind: str  # what the command writes, in words
    is_of_kind: Callable[[list[str]], bool]  # whether it wrote a file, given the file's columns

    def write(self, table: Table) -> None:
        if self.path is None:
            self.format.write(table, sys.stdout.buffer)
        elif is_a_stream(self.path):
            with self.path.open("ab") as stream:
                self.format.write(table, stream)
        else:
            with replacing(self.path) as file:
                if not table.copied:  # many programs would take it for part of a column's name
                    file.write(self.format.mark)
                self.format.write(table, file)
                self.check()  # again, since the rows may have taken hours

    def check(self) -> None:
        if self.path and not is_a_stream(self.path):
            check_replaceable(self.path, self.kind, self._is_earlier_output)

    def _is_earlier_output(self, path: Path) -> bool:
        return path.stat().st_size == 0 or self.is_of_kind(self.format.names_in(path))


def checked_table_output(
    format: str | None,
    path: Path | None,
    kind: str,
    is_of_kind: Callable[[list[str]], bool],
    inputs: Iterable[Path] = (),
) -> TableOutput:
    """Refuse now whatever would stop a table from being written later."""
    if path and path.is_file() and any(own.is_file() and own.samefile(path) for own in inputs):
        raise InputError(
            f"--output would overwrite {path}, which is the input; choose another name"
        )
    suffix = path.suffix.lower() if path else ""
    if format is None and suffix not in _SUFFIXES:
        choices = ", ".join(filter(None, _SUFFIXES))
        raise InputError(
            f"a table cannot be written as {suffix}; end the name in one of: {choices}"
        )
    format = format or _SUFFIXES[suffix]
    if TABLE_FORMATS[format].is_binary and path is None and sys.stdout.isatty():
        raise InputError(f"a terminal cannot show {format}; add --output table.{format}")
    output = TableOutput(TABLE_FORMATS[format], path, kind, is_of_kind)
    output.check()
    return output
