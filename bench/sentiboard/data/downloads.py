"""Files that belong in the data folder, and fetching those that are not there yet."""

import gzip
import logging
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

lazy import pooch
lazy from filelock import FileLock
lazy from requests import ConnectionError, Timeout

from sentiboard.data.text import read_lines
from sentiboard.errors import InputError
from sentiboard.folders import cache_root, data_folder

_TIMEOUTS = (3.05, 30)  # seconds to connect, and between two chunks
_DAMAGE = (OSError, ValueError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error)

log = logging.getLogger("sentiboard")


@dataclass(frozen=True)
class Archive:
    """A .zip, .tar.gz, .gz or plain file at an address."""

    url: str
    checksum: str | None  # "sha256:…" or "md5:…"
    member: str | None = None  # the file or folder wanted from a .zip or .tar.gz

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def is_plain(self) -> bool:
        """Whether it is the wanted file itself, with nothing to unpack."""
        return self.member is None and not self.name.endswith(".gz")


@dataclass(frozen=True)
class Download:
    """A file or folder under the data folder, and the archives that hold it, best first."""

    target: str
    archives: Sequence[Archive]
    line_pattern: str | None = None  # what every line must match, where no checksum is known

    def find(self) -> Path | None:
        """Where it is, under its own name or as its archive would unpack it."""
        names = [self.target, *(archive.member for archive in self.archives if archive.member)]
        places = (folder / name for folder in _folders() for name in names)
        return next((path for path in places if _holds_something(path)), None)

    def fetch(self) -> Path:
        """Where it is, after downloading it if need be."""
        found = self.find()
        if found:
            return found
        folder = _writable_folder()
        with FileLock(folder / ".download.lock"):
            return self.find() or self._fetch_into(folder)

    def _fetch_into(self, folder: Path) -> Path:
        failures = []
        at_hand_first = sorted(self.archives, key=lambda archive: _at_hand(archive) is None)
        for archive in at_hand_first:
            try:
                return self._install(archive, folder)
            except _DAMAGE as error:
                failures.append(f"  {_at_hand(archive) or archive.url}: {_reason(error)}")
        advice = f"Put it at {data_folder() / self.target}"
        if not self.archives[0].is_plain:
            advice += f", or put {self.archives[0].name} in {data_folder()}"
        advice += ". SENTIBOARD_DATA names another folder."
        raise InputError("\n".join([f"could not get {self.target}:", *failures, advice]))

    def _install(self, archive: Archive, folder: Path) -> Path:
        target = folder / self.target
        with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as name:
            staging = Path(name)
            at_hand = _at_hand(archive)
            packed = at_hand or _download(archive, staging)
            unpacked = _unpack(packed, archive.member, staging / "unpacked")
            if self.line_pattern:
                for number, line in read_lines(unpacked):
                    if not re.match(self.line_pattern, line):
                        raise ValueError(f"line {number} is not in the expected format")
            target.parent.mkdir(parents=True, exist_ok=True)
            unpacked.replace(target)
            if archive.member and not at_hand:  # its other members may be wanted next
                packed.replace(folder / archive.name)
        return target


def _folders() -> tuple[Path, Path]:
    """The data folder, and where downloads go when it is read-only."""
    return data_folder(), cache_root() / "downloads"


def _writable_folder() -> Path:
    preferred, spare = _folders()
    nearest = next(folder for folder in [preferred, *preferred.parents] if folder.exists())
    folder = preferred if nearest.is_dir() and os.access(nearest, os.W_OK) else spare
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _at_hand(archive: Archive) -> Path | None:
    """The archive, if the user or an earlier download left it in the data folder."""
    if archive.is_plain:  # a name such as train.csv says nothing about whose file it is
        return None
    places = [folder / archive.name for folder in _folders()]
    return next((path for path in places if path.is_file()), None)


def _download(archive: Archive, folder: Path) -> Path:
    log.warning("Downloading %s", archive.url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=_TIMEOUTS)
    return Path(
        pooch.retrieve(archive.url, archive.checksum, archive.name, folder, downloader=downloader)
    )


def _unpack(packed: Path, member: str | None, output: Path) -> Path:
    if member is None:
        opener = gzip.open if packed.suffix == ".gz" else open
        with opener(packed, "rb") as source, output.open("wb") as sink:
            shutil.copyfileobj(source, sink)
        return output

    def wanted(name: str) -> bool:
        return f"/{member}/" in f"/{PurePosixPath(name)}/"

    if packed.suffix == ".zip":
        with zipfile.ZipFile(packed) as zipped:
            zipped.extractall(output, [name for name in zipped.namelist() if wanted(name)])
    else:
        with tarfile.open(packed) as tar:
            plain = (entry for entry in tar if entry.isfile() and not _escapes(entry.name))
            tar.extractall(output, (entry for entry in plain if wanted(entry.name)))
    found = next(output.rglob(member), None)
    if found is None:
        raise ValueError(f"it does not hold {member}")
    return found


def _escapes(name: str) -> bool:
    return name.startswith("/") or ".." in PurePosixPath(name).parts


def _reason(error: Exception) -> str:
    # The text of these two is a chain of object reprs, which helps nobody.
    return "no connection" if isinstance(error, ConnectionError | Timeout) else str(error)
