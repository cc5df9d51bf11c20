"""Files and folders that travel to a worker once, and stay in its cache under their digest."""

import shutil
import tarfile
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.folders import cache_folder
from sentiboard.keys import cache
from sentiboard.keys.digests import content_digest

_CHUNK = 8 * 2**20  # bytes
_NAME = "content"


@dataclass
class _Upload:
    """Stands in for a file, and appends whatever is written to it to a file on the worker."""

    call: Callable[..., object]
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def write(self, chunk: bytes) -> None:
        self.call(_append, self.name, chunk)


def send(path: Path, digest: str, call: Callable[..., object]) -> None:
    """Send a parcel, unless it is there. `call(function, *arguments)` runs on the worker."""
    if not call(_has_arrived, digest):
        upload = _Upload(call)
        with tarfile.open(None, "w|", upload, _CHUNK, dereference=True) as tar:  # type: ignore[call-overload]
            tar.add(path, _NAME)
        call(_seal, upload.name, digest)


def received(digest: str) -> Path | None:
    """Where a parcel is on this worker, if it has come and is sound."""
    folder = _folder() / digest
    with cache.lock(folder):
        packed = folder.with_suffix(".tar")
        has_just_come = packed.exists()
        if has_just_come:
            shutil.rmtree(folder, ignore_errors=True)
            with tarfile.open(packed) as tar, tempfile.TemporaryDirectory(dir=_folder()) as draft:
                tar.extractall(Path(draft, digest))
                Path(draft, digest).rename(folder)
            packed.unlink()
        if (folder / _NAME).exists() and content_digest(folder / _NAME) == digest:
            return folder / _NAME
        shutil.rmtree(folder, ignore_errors=True)
    if has_just_come:
        raise InputError("a file changed while the board was running; run it again")
    return None


def _folder() -> Path:
    return cache_folder() / "parcels"


def _has_arrived(digest: str) -> bool:
    return any((_folder() / name).exists() for name in (f"{digest}.tar", digest))


def _append(name: str, chunk: bytes) -> None:
    with (_folder() / f"{name}.partial").open("ab") as file:
        file.write(chunk)


def _seal(name: str, digest: str) -> None:
    (_folder() / f"{name}.partial").replace(_folder() / f"{digest}.tar")
