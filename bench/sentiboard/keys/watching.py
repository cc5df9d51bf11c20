"""Watching which files, folders and environment variables a plugin reads.

Python's audit events show files as they are opened or imported, and folders as they are listed.
No event shows a variable being read, or a file being opened by compiled code. So `os.environ` is
wrapped, and so are the functions that such code's Python side calls on a path first.

A plugin may read a file once and keep it for later runs. So a watch lasts as long as its process,
and a run answers for all that has been read so far.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from sentiboard.errors import RunError
from sentiboard.keys.callers import ThirdParty, module_of
from sentiboard.keys.digests import DIGESTED, stamp
from sentiboard.keys.reads import (
    PLACE,
    UNSETTLED,
    Reads,
    name_of,
    parts_of,
    place_of,
    present_state,
)

_OPENS = ("open", "sqlite3.connect", "ctypes.dlopen")
_LISTINGS = ("os.listdir", "os.scandir")
_EVENTS = {*_OPENS, *_LISTINGS, "os.mkdir", "os.rename", "subprocess.Popen", DIGESTED}
_LOOKED_FOR, _ASKED_FOR = "a path", "a variable"  # what the wrappers report
_SET_FOR_EACH_WORKER = "CUDA_VISIBLE_DEVICES"

_watch: "_Watch | None" = None


@contextmanager
def watching(packages: Iterable[str]) -> Iterator[None]:
    """Watch local code, and the installed `packages`. Inside another watch this does nothing."""
    global _watch
    if _watch:
        yield
        return
    _listen_to_audit_events()
    _watch = _Watch(ThirdParty(frozenset(packages)))
    try:
        with _wrapped_path_functions(), _wrapped_environment():
            yield
    finally:
        _watch = None


def has_read_anything() -> bool:
    return bool(_watch and (_watch.files or _watch.states))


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
            kind, target = parts_of(name)
            if kind == "variable" or _watch.third_party.may_depend_on(target):
                _watch.note(kind, target)


@dataclass
class _File:
    stamp: str  # when it was first met
    was_there_before: bool  # so it is not something that a run made for itself
    opened: bool = False  # or only looked for


class _Watch:
    def __init__(self, third_party: ThirdParty) -> None:
        self.third_party = third_party
        self.environment = dict(os.environ)
        self.started = time.time_ns()
        self.files: dict[str, _File] = {}
        self.states: dict[tuple[str, str], str] = {}  # of listings and variables
        self.written: set[str] = set()
        self._noting = threading.local()

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        """Take note of an event, unless taking note of another is what caused it."""
        if getattr(self._noting, "busy", False):
            return
        self._noting.busy = True
        try:
            with suppress(OSError, ValueError):  # a bad path is for the plugin's own call to meet
                self._hear(event, arguments, frame)
        finally:
            self._noting.busy = False

    def _hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if event == _ASKED_FOR:
            if arguments[0] != _SET_FOR_EACH_WORKER and self.third_party.asked_by_name(frame):
                self.note("variable", arguments[0])
        elif event == DIGESTED:
            if self.third_party.is_on_the_stack(frame):
                self._note_paths("file", arguments)
        elif not self.third_party.caused(frame):
            return
        elif event == "open" and _writes_only(flags=arguments[2]):
            self.written.update(_paths(arguments[:1]))
        elif event in _OPENS:
            self._note_paths("file", arguments[:1], folders=False)
        elif event == _LOOKED_FOR:
            self._note_paths("file", arguments, folders=False, opened=False)
        elif event == "subprocess.Popen":
            words = arguments[1] if isinstance(arguments[1], list | tuple) else []
            self._note_paths("file", filter(os.path.isfile, _paths(words)), opened=False)
        elif event in _LISTINGS and "importlib" not in module_of(frame):
            self._note_paths("listing", [arguments[0] or "."])
        elif event == "os.mkdir":
            self.written.update(path for path in _paths(arguments[:1]) if not Path(path).exists())
        elif event == "os.rename":
            self.written.update(_paths(arguments[:2]))

    def _note_paths(
        self, kind: str, given: Iterable[Any], folders: bool = True, opened: bool = True
    ) -> None:
        for path in filter(self.third_party.may_depend_on, _paths(given)):
            if not self._is_own_work(path) and (folders or not Path(path).is_dir()):
                self.note(kind, path, opened)

    def note(self, kind: str, target: str, opened: bool = True) -> None:
        if kind != "file":
            if (kind, target) not in self.states:
                self.states[kind, target] = present_state(kind, target, self.environment)
            return
        if target not in self.files:
            path = Path(target)
            was_there_before = path.is_file() and path.stat().st_ctime_ns < self.started
            self.files[target] = _File(stamp(path), was_there_before)
        self.files[target].opened |= opened

    def _is_own_work(self, path: str) -> bool:
        return _lies_in(path, self.written)

    def reads(self, sources: list[Path], declared: list[Path]) -> Reads:
        known = set(_paths([*sources, *declared]))
        variables, paths = {}, {}
        for (kind, target), state in list(self.states.items()):
            if kind == "variable":
                variables[name_of(kind, target)] = state
            elif not _lies_in(target, known):
                paths[name_of(kind, Path(target))] = state
        for target, file in list(self.files.items()):
            is_output = self._is_own_work(target) and not file.opened
            if not is_output and not _lies_in(target, known):
                paths[name_of("file", Path(target))] = self._state_of(target, file)
        if paths:
            paths[PLACE] = place_of(sources)
        return variables | paths

    def _state_of(self, target: str, file: _File) -> str:
        state = present_state("file", target, self.environment)
        if stamp(Path(target)) == file.stamp:
            return state
        if file.opened and file.was_there_before and not self._is_own_work(target):
            raise RunError(f"{Path(target).name} changed while the board was running; run it again")
        return UNSETTLED


def _lies_in(path: str, places: set[str]) -> bool:
    return path in places or any(str(folder) in places for folder in Path(path).parents)


def _writes_only(flags: int) -> bool:
    return bool(flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL))


def _paths(given: Iterable[Any]) -> Iterator[str]:
    """In full, with bytecode traded for its source. File descriptors are left out."""
    for path in given:
        if isinstance(path, str | bytes | os.PathLike):
            full = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
            if "__pycache__" not in full:
                yield full
            elif full.endswith(".pyc"):
                yield source_from_cache(full)


@cache
def _listen_to_audit_events() -> None:
    """Once for a process, since an audit hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watch and event in _EVENTS:
            _watch.hear(event, arguments, sys._getframe().f_back or sys._getframe())

    sys.addaudithook(hook)


@contextmanager
def _wrapped_path_functions() -> Iterator[None]:
    """Transformers, for one, looks for a file before it opens it. Polars and Arrow expand `~`."""
    plain_stat, plain_expanduser = os.stat, os.path.expanduser

    def stat(path: Any, **options: Any) -> os.stat_result:
        if _watch and options.get("dir_fd") is None:
            _watch.hear(_LOOKED_FOR, (path,), sys._getframe(1))
        return plain_stat(path, **options)

    def expanduser(path: Any) -> Any:
        expanded = plain_expanduser(path)
        if _watch:
            _watch.hear(_LOOKED_FOR, (expanded,), sys._getframe(1))
        return expanded

    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if plain_stat in functions:
            functions.add(stat)
    os.stat, os.path.expanduser = stat, expanduser
    try:
        yield
    finally:
        os.stat, os.path.expanduser = plain_stat, plain_expanduser


@contextmanager
def _wrapped_environment() -> Iterator[None]:
    original: Any = type(os.environ)

    class Environment(original):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            if _watch and isinstance(name, str):
                _watch.hear(_ASKED_FOR, (name,), sys._getframe(1))
            return super().__getitem__(name)

    os.environ.__class__ = Environment
    try:
        yield
    finally:
        os.environ.__class__ = original
