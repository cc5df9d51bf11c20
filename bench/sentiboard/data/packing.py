"""Opening a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sentiboard.errors import InputError, Question, unknown

MAX_EXPANSION = 200  # times its size, once it is past what any small file may reach
_ALWAYS_ALLOWED = 100 * 10**6  # bytes
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def open_bytes(path: Path, member: str | None = None) -> Iterator[io.BufferedReader]:
    """A file's bytes, unpacked if it is .gz, .bz2, .xz or .zip. `member` picks from a .zip."""
    with ExitStack() as stack:
        try:
            if path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                source = archive.open(_chosen(path, archive, member))
            elif member is not None:
                raise InputError(f"{path} is not a .zip, so it has no member {member!r}")
            else:
                opener = _OPENERS.get(path.suffix.lower(), open)
                source = opener(path, "rb")
        except (*_DAMAGE, RuntimeError) as error:  # the last means encrypted
            raise InputError(f"{path} cannot be opened: {error}") from None
        stack.enter_context(source)
        yield io.BufferedReader(_Guarded(source, path), buffer_size=1 << 16)


def _chosen(path: Path, archive: zipfile.ZipFile, member: str | None) -> str:
    files = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in files if "/." not in f"/{name}"]  # macOS adds hidden twins
    matches = [name for name in names if member in (None, name, name.rpartition("/")[2])]
    if len(matches) == 1:
        return matches[0]
    if member is not None and not matches:
        raise unknown(f"member of {path.name}", member, names)
    if not matches:
        raise InputError(f"{path} holds no files")
    choices = [{"member": name} for name in matches[:20]]
    raise Question(f"{path} holds {len(matches):,} files; choose with member=", choices)


class _Guarded(io.RawIOBase):
    """A stream that turns damage, and unpacking without end, into an `InputError`."""

    def __init__(self, source: Any, path: Path) -> None:
        self.source = source
        self.path = path
        self.allowance = max(_ALWAYS_ALLOWED, MAX_EXPANSION * path.stat().st_size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self.source.readinto(buffer)
        except _DAMAGE as error:
            raise InputError(f"{self.path} is damaged or cut short: {error}") from None
        self.allowance -= count
        if self.allowance < 0:
            raise InputError(f"{self.path} unpacks to over {MAX_EXPANSION} times its size")
        return count
