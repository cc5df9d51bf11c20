"""Reading and adding to a results folder. No file in it is ever rewritten."""

import logging
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from sentiboard.errors import InputError, unknown
from sentiboard.folders import staged
from sentiboard.store.records import FORMAT, Manifest, Run, Scored, Texts

Record = TypeVar("Record", Manifest, Run, Scored, Texts)

_FOLDERS = {Manifest: "boards", Run: "runs", Scored: "examples", Texts: "texts"}
_LOGS = "logs"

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
        if self.root.is_dir() and not os.access(self.root, os.W_OK):
            raise InputError(f"the results folder {self.root} is read-only")
        for name in (_FOLDERS[Texts], _LOGS):
            if not (ignore := self.root / name / ".gitignore").exists():
                with staged(ignore) as draft:
                    draft.write_text("# These can quote a dataset, which has its own licence.\n*\n")

    def add_log(self, text: str) -> str:
        """Returns its name within the results folder."""
        name = f"{_LOGS}/{new_manifest_id()}.txt"
        with staged(self.root / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
        return name

    def logs(self) -> dict[str, Path]:
        return {f"{_LOGS}/{path.name}": path for path in (self.root / _LOGS).glob("*.txt")}

    def names(self, kind: type[Record]) -> list[str]:
        paths = (self.root / _FOLDERS[kind]).glob("*.json")
        return sorted(path.stem for path in paths if path.stem.replace("-", "").isalnum())

    def path(self, kind: type[Record], name: str) -> Path:
        if not name.replace("-", "").isalnum():
            raise InputError(f"{self.root} refers to {name!r}, which is not the name of a record")
        return self.root / _FOLDERS[kind] / f"{name}.json"

    def read(self, kind: type[Record], name: str) -> Record | None:
        """The record, or None if it is absent or damaged."""
        path = self.path(kind, name)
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
            with staged(self.path(type(record), name)) as draft, draft.open("wb") as file:
                file.write(msgspec.json.encode(record))
                file.flush()
                os.fsync(file.fileno())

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
        manifests = list(store.manifests() if tags else filter(None, [store.newest_manifest()]))
        if not manifests:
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
