"""Reading and adding to a results folder. No file in it is ever rewritten."""

import hashlib
import io
import logging
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from sentiboard.errors import InputError, unknown
from sentiboard.folders import staged
from sentiboard.scoring.prediction import Floats, Prediction
from sentiboard.store import format_1
from sentiboard.store.records import FORMAT, AskedColumn, Columns, Manifest, Run, Scored, Texts

type Record = AskedColumn | Columns | Manifest | Run | Scored | Texts

_FOLDERS: dict[type[msgspec.Struct], str] = {
    Manifest: "boards",
    Run: "runs",
    Scored: "examples",
    AskedColumn: "columns",
    Texts: "texts",
    Columns: "texts/columns",
}
_LOGS = "logs"
_PROBABILITIES = "probabilities"

log = logging.getLogger("sentiboard")


class _Versioned(msgspec.Struct):
    format: int


class Store:
    """One results folder. It has a subfolder for each kind of record, and a file for each."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._sound_probabilities: set[str] = set()
        self._damaged_probabilities: set[str] = set()
        self._folders = {name: root / name for name in (*_FOLDERS.values(), _PROBABILITIES)}

    @staticmethod
    def temporary() -> Store:
        """A folder that lasts as long as this object."""
        store = Store(Path(tempfile.mkdtemp(prefix="sentiboard-")))
        weakref.finalize(store, shutil.rmtree, store.root, ignore_errors=True)
        return store

    def create(self) -> None:
        """Make the folder, so that one that cannot be written to is refused before training."""
        if self.root.is_dir() and not os.access(self.root, os.W_OK):
            raise InputError(f"the results folder {self.root} is read-only")
        for name in (_FOLDERS[Texts], _LOGS):
            ignore = self.root / name / ".gitignore"
            if not ignore.exists():
                with staged(ignore) as draft:
                    draft.write_text("# These can quote a dataset, which has its own licence.\n*\n")

    def add_log(self, text: str) -> str:
        """Write a log, and return its path within the results folder."""
        name = f"{_LOGS}/{new_manifest_id()}.txt"
        with staged(self.root / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
        return name

    def logs(self) -> dict[str, Path]:
        return {f"{_LOGS}/{path.name}": path for path in (self.root / _LOGS).glob("*.txt")}

    def names(self, kind: type[Record]) -> list[str]:
        paths = (self.root / _FOLDERS[kind]).glob("*.json")
        return sorted(path.stem for path in paths if _is_a_record_name(path.stem))

    def path(self, kind: type[msgspec.Struct], name: str) -> Path:
        return self._path_in(_FOLDERS[kind], name, ".json")

    def _path_in(self, folder: str, name: str, suffix: str) -> Path:
        if not _is_a_record_name(name):
            raise InputError(f"{self.root} refers to {name!r}, which is not the name of a record")
        return self._folders[folder] / f"{name}{suffix}"

    def read[R: Record](self, kind: type[R], name: str) -> R | None:
        """The record, or None if it is absent or damaged."""
        path = self.path(kind, name)
        try:
            raw = path.read_bytes()
            version = msgspec.json.decode(raw, type=_Versioned).format
            if version > FORMAT:
                raise InputError(f"{path} has format {version}; upgrade Sentiboard to read it")
            if version == 1:
                upgraded: R = format_1.upgraded(raw, kind)
                return upgraded
            return msgspec.json.decode(raw, type=kind)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            log.warning("Ignoring %s, which is damaged: %s", path, error)
            return None

    def add(self, name: str, record: Record) -> None:
        """Write a record, unless a sound one already has that name."""
        if self.read(type(record), name) is None:
            _write(self.path(type(record), name), msgspec.json.encode(record))

    def read_column(self, columns: str, name: str) -> list[str] | None:
        """One column of the `Columns` with this name, or None if it is not to be had."""
        if asked := self.read(AskedColumn, asked_column_name(columns, name)):
            return asked.cells
        record = self.read(Columns, columns)
        return record.cells.get(name) if record else None

    def add_probabilities(self, probabilities: Floats | None) -> str | None:
        """Write probabilities, and return their name: a digest, so equal ones share a file."""
        if probabilities is None:
            return None
        content = io.BytesIO()
        np.save(content, probabilities.astype("<f4"), allow_pickle=False)
        name = _name_for(content.getvalue())
        if not self._is_sound(name):
            _write(self.probabilities_path(name), content.getvalue())
            self._sound_probabilities.add(name)
        return name

    def has_probabilities_of(self, run: Run) -> bool:
        """False if the run had probabilities, and their file is now absent or damaged."""
        return run.probabilities is None or self._is_sound(run.probabilities)

    def prediction_of(self, run: Run) -> Prediction:
        probabilities = self.read_probabilities(run.probabilities) if run.probabilities else None
        return Prediction(np.array(run.predictions), probabilities, run.seconds)

    def read_probabilities(self, name: str) -> Floats | None:
        """None if they are absent or damaged."""
        content = self._content_of(name)
        return np.load(io.BytesIO(content), allow_pickle=False) if content else None

    def probabilities_path(self, name: str) -> Path:
        return self._path_in(_PROBABILITIES, name, ".npy")

    def _is_sound(self, name: str) -> bool:
        if name not in self._sound_probabilities and self._content_of(name):
            self._sound_probabilities.add(name)
        return name in self._sound_probabilities

    def _content_of(self, name: str) -> bytes | None:
        path = self.probabilities_path(name)
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        if _name_for(content) != name:
            if name not in self._damaged_probabilities:
                log.warning("Ignoring %s, which is damaged", path)
            self._damaged_probabilities.add(name)
            return None
        return content

    def manifests(self) -> Iterator[Manifest]:
        """Newest first."""
        for name in reversed(self.names(Manifest)):
            if manifest := self.read(Manifest, name):
                yield manifest

    def newest_manifest(self) -> Manifest | None:
        while names := self.names(Manifest):
            if manifest := self.read(Manifest, names[-1]):
                return manifest
            if names[-1] in self.names(Manifest):  # else a running board has just replaced it
                raise InputError(
                    f"the newest leaderboard of {self.root} is damaged; run its board again"
                )
        return None


def _is_a_record_name(name: str) -> bool:
    """Only letters, digits and hyphens are allowed, so a name cannot lead out of its folder."""
    return name.replace("-", "").isalnum()


def _write(path: Path, content: bytes) -> None:
    with staged(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _name_for(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def asked_column_name(columns: str, name: str) -> str:
    return f"{columns}-{_name_for(name.encode(errors='backslashreplace'))}"


def stores_in(folder: str | Path) -> list[Store]:
    """The results folder, or those inside it, as when each job of a matrix fills its own."""
    root = Path(folder).expanduser()
    boards = _FOLDERS[Manifest]
    if (root / boards).exists():
        return [Store(root)]
    inner = [Store(path.parent) for path in sorted(root.glob(f"*/{boards}"))]
    return inner or [Store(root)]


def new_manifest_id() -> str:
    """An id that sorts by time, and does not collide with another when folders are merged."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}"


def find_manifests(stores: Sequence[Store], tags: Sequence[str]) -> list[tuple[Store, Manifest]]:
    """From each folder its newest invocation, or its newest with each tag, board name or id."""
    found: list[tuple[Store, Manifest]] = []
    names: dict[str, None] = {}
    for store in stores:
        if tags:
            manifests = list(store.manifests())
        else:
            newest = store.newest_manifest()
            manifests = [newest] if newest else []
        if not manifests:
            raise InputError(f"{store.root} holds no results; `sentiboard run` makes them")
        by_name = _by_name(manifests, tags)
        names |= dict.fromkeys(by_name)
        chosen = [by_name[tag] for tag in tags if tag in by_name] if tags else manifests
        found += [(store, manifest) for manifest in chosen]
    if missing := [tag for tag in tags if tag not in names]:
        raise unknown("tag", missing[0], names)
    return found


def _by_name(newest_first: list[Manifest], ids: Sequence[str]) -> dict[str, Manifest]:
    """The manifest that each board's name, each tag and each of the `ids` stands for."""
    oldest_first = newest_first[::-1]
    # Newer manifests replace older ones, and each line here replaces those above it. So a board's
    # name means its newest untagged invocation if it has one, and a tag beats a board's name.
    named = {one.board: one for one in oldest_first if one.board}
    named |= {one.board: one for one in oldest_first if one.board and not one.tag}
    named |= {one.tag: one for one in oldest_first if one.tag}
    named |= {one.id: one for one in newest_first if one.id in ids}
    return named
