"""Watching which files, folders and environment variables a plugin reads.

A plugin may read a file once and keep it for later fits. So a watch lasts as long as its process,
and a fit answers for all that has been read so far.
"""

import glob
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

from sentiboard.errors import RunError
from sentiboard.keys.callers import ThirdParty, is_inside, module_of
from sentiboard.keys.digests import DIGESTED, stamp
from sentiboard.keys.reads import (
    OF_THE_ENVIRONMENT,
    PLACE,
    SET_FOR_EACH_WORKER,
    UNSETTLED,
    Reads,
    name_of,
    parts_of,
    place_of,
    present_state,
)
from sentiboard.keys.sensors import Listener, listening

type Fingerprints = NDArray[np.uint64]  # of the texts of one split

_READ_IN_COMPILED_CODE = ("polars", "pyarrow")  # and take folders and patterns too
_WRITE_IN_COMPILED_CODE = ("torch", "safetensors")
_WORDS_OF_A_COMMAND = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"<>|;&=]+""")

_watch: _Watch | None = None


@contextmanager
def watching(packages: Iterable[str]) -> Iterator[None]:
    """Watch local code, and the installed `packages`. Inside another watch this does nothing."""
    global _watch
    if _watch:
        yield
        return
    _watch = _Watch(ThirdParty(frozenset(packages)))
    try:
        with listening(_watch.listeners()):
            yield
    finally:
        _watch = None


def has_read_anything() -> bool:
    return bool(_watch and (_watch.files or _watch.states or _watch.loads))


def first_environment() -> dict[str, str]:
    """The environment variables before any plugin changed them."""
    return _watch.environment if _watch else dict(os.environ)


def undeclared_reads(sources: Iterable[Path], declared: Iterable[Path] = ()) -> Reads:
    """All that has been read so far, but for the code in `sources` and the `declared` files."""
    return _watch.reads(list(sources), list(declared)) if _watch else {}


def inherit(reads: Iterable[str]) -> None:
    """Take on what a stored value was made from, since whoever uses it depends on that too."""
    if _watch and _watch.third_party.is_on_the_stack(sys._getframe()):
        for name in set(reads) - {PLACE}:
            _watch.note(*parts_of(name))


def note_loaded(loads: Iterable[Fingerprints]) -> None:
    """Remember the splits of a dataset, if a plugin asked for it."""
    if _watch and _watch.third_party.is_on_the_stack(sys._getframe()):
        _watch.loads += loads


def loaded_so_far() -> list[Fingerprints]:
    return list(_watch.loads) if _watch else []


def only_looked_for(path: str) -> bool:
    """Whether plugins have done no more than ask if this file is there, or how large it is."""
    file = _watch.files.get(path) if _watch else None
    return bool(file and not (file.opened or file.passed_on))


@dataclass
class _File:
    stamp: str  # when it was first met
    was_there_before: bool  # so it is not something that a fit made for itself
    opened: bool = False  # or only looked for
    passed_on: bool = False  # to compiled code or another process, which may have opened it


class _Watch:
    def __init__(self, third_party: ThirdParty) -> None:
        self.third_party = third_party
        self.environment = dict(os.environ)
        self.started = time.time_ns()
        self.files: dict[str, _File] = {}  # their digests wait, since most turn out to be declared
        self.states: dict[tuple[str, str], str] = {}  # of every other kind of read
        self.written: set[str] = set()  # the plugin's own work, which is no input
        self.loads: list[Fingerprints] = []  # each split that `sentiboard.load` gave

    def listeners(self) -> dict[str, Listener]:
        def if_caused(listener: Listener) -> Listener:
            def listen(arguments: tuple[Any, ...], frame: FrameType) -> None:
                if self.third_party.caused(frame):
                    listener(arguments, frame)

            return listen

        return {
            "open": if_caused(self._on_open),
            "sqlite3.connect": if_caused(self._on_database),
            "ctypes.dlopen": if_caused(self._on_open),
            "os.stat": if_caused(self._on_look),
            "os.path.expanduser": if_caused(self._on_look),
            "os.listdir": if_caused(self._on_listing),
            "os.scandir": if_caused(self._on_listing),
            "os.system": if_caused(self._on_command),
            "subprocess.Popen": if_caused(self._on_command),
            "os.mkdir": if_caused(self._on_mkdir),
            "os.rename": if_caused(self._on_rename),
            "os.environ.__getitem__": self._on_variable,
            "os.environ.__iter__": self._on_variable,
            DIGESTED: self._on_digest,
        }

    def _on_open(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        flags = arguments[2] if len(arguments) == 3 else os.O_RDONLY
        for path in _paths(arguments[:1]):
            if Path(path).is_dir():  # `tempfile` opens the folder of a new file as if to write it
                continue
            if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) or self._is_checkpoint(path, frame):
                self.written.add(path)
            else:
                self.note("file", path)

    def _on_database(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        path = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]  # it may be a URI
        if path not in ("", ":memory:"):
            self._on_open((path,), frame)

    def _is_checkpoint(self, path: str, frame: FrameType) -> bool:
        """`torch.save` is unheard, so a new file that torch loads is taken for the plugin's own."""
        is_new = Path(path).is_file() and Path(path).stat().st_ctime_ns >= self.started
        return is_new and is_inside(frame, _WRITE_IN_COMPILED_CODE)

    def _on_look(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        for path in _paths(arguments):
            if module_of(frame).startswith(_READ_IN_COMPILED_CODE):
                for match in glob.glob(path, recursive=True) or [path]:  # noqa: PTH207
                    self._note_passed_on(match)
                    if match != path:
                        self.note("listing", str(Path(match).parent))
            elif not Path(path).is_dir():
                self.note("file", path, opened=False)
            elif self.third_party.asked_itself(frame):
                self.note("folder", path)

    def _on_listing(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if "importlib" not in module_of(frame):  # which lists every folder of sys.path
            for path in _paths([arguments[0] or "."]):
                self.note("listing", path)

    def _on_command(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        """What another process reads is unheard, but its command line may name the files."""
        command = arguments[1] if len(arguments) > 1 else arguments[0]
        words = [os.fsdecode(word) for word in (command if type(command) is list else [command])]
        for_a_shell = [word.strip("'\"") for word in _WORDS_OF_A_COMMAND.findall(words[-1])]
        folder = Path(os.fsdecode(arguments[2] or ".")) if len(arguments) > 2 else Path()
        for path in filter(os.path.isfile, _paths(folder / w for w in [*words, *for_a_shell])):
            self._note_passed_on(path)

    def _note_passed_on(self, path: str) -> None:
        self.note("file", path, opened=False)
        if path in self.files:
            self.files[path].passed_on = True

    def _on_mkdir(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        self.written.update(path for path in _paths(arguments[:1]) if not Path(path).exists())

    def _on_rename(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        self.written.update(_paths(arguments[:2]))

    def _on_variable(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if not self.third_party.asked_itself(frame):
            return
        if not arguments:
            self.note("variables", "set")
        elif isinstance(arguments[0], str) and arguments[0] != SET_FOR_EACH_WORKER:
            self.note("variable", arguments[0])

    def _on_digest(self, arguments: tuple[Any, ...], frame: FrameType) -> None:
        """A plugin that calls `sentiboard.load` or `cached` depends on the files that they key."""
        if self.third_party.is_on_the_stack(frame):
            for path in _paths(arguments):
                self.note("file", path)

    def note(self, kind: str, target: str, opened: bool = True) -> None:
        is_a_path = kind not in OF_THE_ENVIRONMENT
        if is_a_path and (not self.third_party.may_depend_on(target) or self._is_own(target)):
            return
        if kind != "file":
            if (kind, target) not in self.states:
                self.states[kind, target] = present_state(kind, target, self.environment)
            return
        if target not in self.files:
            path = Path(target)
            was_there_before = path.is_file() and path.stat().st_ctime_ns < self.started
            self.files[target] = _File(stamp(path), was_there_before)
        self.files[target].opened |= opened

    def reads(self, sources: list[Path], declared: list[Path]) -> Reads:
        known = set(_paths([*sources, *declared]))
        variables, paths = {}, {}
        for (kind, target), state in list(self.states.items()):
            if kind in OF_THE_ENVIRONMENT:
                variables[name_of(kind, target)] = state
            elif not _lies_in(target, known):
                paths[name_of(kind, Path(target))] = state
        for target, file in list(self.files.items()):
            is_output = self._is_own(target) and not file.opened
            if not is_output and not _lies_in(target, known):
                paths[name_of("file", Path(target))] = self._state_of(target, file)
        if paths:
            paths[PLACE] = place_of(sources)
        return variables | paths

    def _state_of(self, target: str, file: _File) -> str:
        state = present_state("file", target, self.environment)
        if stamp(Path(target)) == file.stamp:
            return state
        if file.opened and file.was_there_before and not self._is_own(target):
            raise RunError(f"{Path(target).name} changed while the board was running; run it again")
        return UNSETTLED

    def _is_own(self, path: str) -> bool:
        return _lies_in(path, self.written)


def _lies_in(path: str, places: set[str]) -> bool:
    return path in places or any(str(folder) in places for folder in Path(path).parents)


def _paths(given: Iterable[Any]) -> Iterator[str]:
    """In full, with bytecode traded for its source. File descriptors are left out."""
    for path in given:
        if isinstance(path, str | bytes | os.PathLike):
            full = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
            if not _is_among_bytecode(full):
                yield full
            elif full.endswith(".pyc"):
                yield source_from_cache(full)


def _is_among_bytecode(path: str) -> bool:
    if sys.pycache_prefix:  # PYTHONPYCACHEPREFIX moves it all to one folder
        return path.startswith(os.path.join(sys.pycache_prefix, ""))  # noqa: PTH118
    return "__pycache__" in path
