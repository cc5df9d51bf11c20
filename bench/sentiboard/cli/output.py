"""Where a command's report goes, and in which format."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import click

from sentiboard.errors import InputError
from sentiboard.folders import staged
from sentiboard.reports.formats import BINARY_FORMATS, FORMATS

_SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}

# A command cannot list every file that it or its plugins read, and `report` does not know the
# board. So it replaces a file only if that begins as one of our reports does.
_OPENINGS = (
    *(format.opening for format in FORMATS.values() if not format.signature),
    # A comparison, as a table and as JSON.
    r"(.+\n){0,20}.*scored\son\s(.+\n)+\n(.*\n){1,5}[| ]*A: ",
    r'\{\n  "a": .*\n  "b": .*\n  "setting": ',
    # A dry run, likewise.
    r"dataset +system +stored +to train +why\n",
    r'\{\n  "rows": \[(\]|\n    \{\n +"dataset": .*\n +"system": .*\n +"stored": )',
)
_OPENING_LENGTH = 4096  # characters


@dataclass(frozen=True)
class Output:
    """A report's destination. Without a path, it is standard output."""

    format: str
    path: Path | None = None

    def write(self, render: Callable[[str], str | bytes]) -> None:
        rendered = render(self.format)
        # Piped output is UTF-8 as a file's would be, whatever the system's code page.
        content = rendered if isinstance(rendered, bytes) else f"{rendered}\n".encode()
        if self.path is None:
            click.echo(f"{rendered!s}\n" if sys.stdout.isatty() else content, nl=False)
        elif is_a_stream(self.path):
            with self.path.open("ab") as stream:
                stream.write(content)
        else:
            _check_report(self.path)  # again, since training may have taken hours
            with replacing(self.path) as file:
                file.write(content)


def checked_output(format: str | None, path: Path | None, formats: Collection[str]) -> Output:
    """Refuse now whatever would stop a report, in one of `formats`, from being written later."""
    choices = ", ".join(formats)
    if path and not is_a_stream(path):
        _check_report(path)
    if format is None:
        suffix = path.suffix.lower() if path else ""
        if suffix not in _SUFFIXES:
            raise InputError(
                f"no format has the suffix {suffix}; add --format with one of: {choices}"
            )
        format = _SUFFIXES[suffix]
    if format not in formats:
        raise InputError(
            f"this command cannot write {format}; give --format with one of: {choices}"
        )
    if format in BINARY_FORMATS and path is None and sys.stdout.isatty():
        raise InputError(f"a terminal cannot show {format}; add --output figure.{format}")
    return Output(format, path)


def is_a_stream(path: Path) -> bool:
    """A pipe or a device. /dev/stdout counts even when the shell has sent it to a file."""
    if path.exists() and not path.is_file():
        return True
    return path.exists() and path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def _check_report(path: Path) -> None:
    check_replaceable(path, "a Sentiboard report", _is_empty_or_a_report)


def check_replaceable(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """Refuse a path that cannot be written, or that holds a file of another `kind`."""
    target = Path(os.path.realpath(path))  # unlike `resolve`, it never raises for a loop of links
    if target.is_symlink():
        raise InputError(f"cannot write {path}: it is a link that leads back to itself")
    if target.exists() and not is_of_kind(target):
        raise InputError(
            f"--output would overwrite {path}, which is not {kind}; "
            "choose another name, or remove that file first"
        )
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is not a folder")
    for needed in (folder, target):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise InputError(f"cannot write {path}: {needed} is read-only")


def _is_empty_or_a_report(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        opening = file.read(_OPENING_LENGTH).lstrip()
    if not opening:
        return path.stat().st_size < _OPENING_LENGTH
    for format in FORMATS.values():
        if format.signature and re.match(format.opening, opening):
            return _is_signed(path, format.signature)
    return any(re.match(pattern, opening) for pattern in _OPENINGS)


def _is_signed(path: Path, signature: bytes) -> bool:
    """A paper that includes our figure holds its signature too, but also that of its own maker."""
    content = path.read_bytes()
    field = signature.partition(b" ")[0]
    return content.count(field) == 1 and signature in content


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole, so that a failure loses nothing."""
    path = path.resolve()
    with staged(path) as draft, draft.open("wb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        yield file
        file.flush()
        os.fsync(file.fileno())
