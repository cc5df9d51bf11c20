"""Reading and adding to a results folder. No file in it is ever rewritten."""

import logging
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from sentiboard.errors import InputError, unknown
from sentiboard.folders import staged
from sentiboard.store.records import FORMAT, Manifest, Run, Scored, Texts

Record = TypeVar("Record", Manifest, Run, Scored, Texts)

_FOLDERS = {Manifest: "boards", Run: "runs", Scored: "examples", Texts: "texts"}

log = logging.getLogger("sentiboard")


class _Versioned(msgspec.Struct):
    format: int


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    @staticmethod
    def temporary() -> "Store":
        """A folder that lasts as long as this object."""
        store = Store(Path(tempfile.mkdtemp(prefix="sentiboard-")))
        weakref.finalize(store, shutil.rmtree, store.root, ignore_errors=True)
        return store

    def create(self) -> None:
        """Fails now, rather than after training, if the folder cannot be written to."""
        ignore = self.root / _FOLDERS[Texts] / ".gitignore"
        ignore.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(self.root, os.W_OK):
            raise InputError(f"the results folder {self.root} is read-only")
        if not ignore.exists():
            ignore.write_text("# Datasets have licences of their own.\n*\n")

    def _path(self, kind: type[Record], name: str) -> Path:
        if not name.replace("-", "").isalnum():
            raise InputError(f"{self.root} refers to {name!r}, which is not the name of a record")
        return self.root / _FOLDERS[kind] / f"{name}.json"

    def read(self, kind: type[Record], name: str) -> Record | None:
        """The record, or None if it is absent or damaged."""
        path = self._path(kind, name)
        try:
            raw = path.read_bytes()
            if (version := msgspec.json.decode(raw, type=_Versioned).format) > FORMAT:
                raise InputError(f"{path} has format {version}; upgrade Sentiboard to read it")
            return msgspec.json.decode(raw, type=kind)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            log.warning("Ignoring %s, which is damaged: %s", path, error)
            return None

    def add(self, name: str, record: Record) -> None:
        """Write a record, unless a sound one already has that name."""
        if self.read(type(record), name) is None:
            with staged(self._path(type(record), name)) as draft, draft.open("wb") as file:
                file.write(msgspec.json.encode(record))
                file.flush()
                os.fsync(file.fileno())

    def has(self, kind: type[Record], name: str) -> bool:
        return self._path(kind, name).exists()

    def manifests(self) -> Iterator[Manifest]:
        """Newest first."""
        for path in sorted((self.root / _FOLDERS[Manifest]).glob("[0-9]*.json"), reverse=True):
            if manifest := self.read(Manifest, path.stem):
                yield manifest


def stores_in(folder: str | Path) -> list[Store]:
    """A results folder, or else each results folder in it, as the cells of a matrix leave them."""
    root, mark = Path(folder).expanduser(), _FOLDERS[Manifest]
    inner = [] if (root / mark).exists() else sorted(root.glob(f"*/{mark}"))
    return [Store(path.parent) for path in inner] or [Store(root)]


def new_manifest_id() -> str:
    """Sorts by time, and does not collide when folders are merged."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}"


def find_manifests(stores: Sequence[Store], tags: Sequence[str]) -> list[tuple[Store, Manifest]]:
    """From each folder its newest invocation, or its newest with each tag, board name or id."""
    found: list[tuple[Store, Manifest]] = []
    names: dict[str, None] = {}
    for store in stores:
        if not (manifests := list(islice(store.manifests(), None if tags else 1))):
            raise InputError(f"{store.root} holds no results; `sentiboard run` makes them")
        oldest_first = manifests[::-1]
        # Later lines win: a board's name means its untagged run if it has one, and a tag wins.
        newest = {m.board: m for m in oldest_first if m.board}
        newest |= {m.board: m for m in oldest_first if m.board and not m.tag}
        newest |= {m.tag: m for m in oldest_first if m.tag}
        newest |= {m.id: m for m in manifests if m.id in tags}
        names |= dict.fromkeys(newest)
        chosen = [newest[tag] for tag in tags if tag in newest] if tags else manifests[:1]
        found += [(store, manifest) for manifest in chosen]
    if missing := [tag for tag in tags if tag not in names]:
        raise unknown("tag", missing[0], names)
    return found
