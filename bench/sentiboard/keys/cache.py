"""Values that are slow to build, kept on disk and memory-mapped by whoever needs them.

A file has three parts: the bytes of every array; pickles of everything else; and an ending, which
gives the offset of those pickles and a seal that shows the file to be whole.
"""

import inspect
import logging
import mmap
import pickle
import struct
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, overload

lazy from filelock import FileLock

from sentiboard.errors import InputError
from sentiboard.folders import cache_folder, names_a_file, staged
from sentiboard.keys.code import module_code
from sentiboard.keys.digests import digest, in_order
from sentiboard.keys.own_code import training_code
from sentiboard.keys.reads import Reads, changes
from sentiboard.keys.stopwatch import stopwatch
from sentiboard.keys.watching import (
    first_environment,
    inherit,
    loaded_so_far,
    note_loaded,
    undeclared_reads,
    watching,
)

_ALIGNMENT = 64
_ENDING = struct.Struct("<Q8s")
_SEAL = b"finished"
_ABSENT = object()  # None could be a cached value
_Item = tuple[bytes, list[tuple[int, int]]]  # a pickle, and the start and size of its arrays

log = logging.getLogger("sentiboard")
# A digest for each module whose variables were taken over from the caller's process.
given_variables: dict[str, str] = {}


def save(path: Path, value: object) -> None:
    """Write a value. A generator's items are written as they come, and load as a sequence."""
    with staged(path) as draft, draft.open("wb") as file:
        if isinstance(value, Generator):
            # Unlike a loop, `map` lets go of each item before the next one is made.
            items = list(map(partial(_write_arrays, file), value))
        else:
            items = [_write_arrays(file, value)]
        start = file.tell()
        pickle.dump((isinstance(value, Generator), items), file, protocol=5)
        file.write(_ENDING.pack(start, _SEAL))


def _write_arrays(file: BinaryIO, value: object) -> _Item:
    """Write the arrays inside a value, and return a pickle of the rest and where they went."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    spans = []
    for buffer in buffers:
        padding = -file.tell() % _ALIGNMENT
        file.write(bytes(padding))
        start = file.tell()
        size = file.write(buffer.raw())
        spans.append((start, size))
    return pickled, spans


def load(path: Path) -> Any:
    """Read a value. Its arrays are mapped, so processes share their memory until one writes."""
    content = _mapped(path)
    start, seal = _ENDING.unpack(content[-_ENDING.size :])
    if seal != _SEAL:
        raise EOFError(f"{path} was cut short")
    streamed, items = pickle.loads(content[start:])
    return _Streamed(path, items) if streamed else _unpacked(items[0], content)


@dataclass
class _Streamed(Sequence[Any]):
    """A generator's saved items. Each is mapped only while it is held, to save memory."""

    path: Path
    items: list[_Item]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Streamed(self.path, self.items[index])
        return _unpacked(self.items[index], _mapped(self.path))


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))


def _unpacked(item: _Item, content: memoryview) -> Any:
    pickled, spans = item
    return pickle.loads(pickled, buffers=[content[start : start + size] for start, size in spans])


def recall(path: Path, default: Any = None) -> Any:
    """What `path` holds, or `default` if it is absent or damaged."""
    try:
        return load(path)
    except FileNotFoundError:
        return default
    except Exception:  # unpickling a damaged file can raise anything
        log.warning("%s is damaged; rebuilding it", path)
        return default


def lock(path: Path) -> AbstractContextManager[object]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_suffix(".lock"))


@overload
def cached[**P, T](
    function: Callable[P, Generator[T]], *args: P.args, **kwargs: P.kwargs
) -> Sequence[T]: ...
@overload
def cached[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T: ...
def cached[**P](function: Callable[P, Any], *args: P.args, **kwargs: P.kwargs) -> Any:
    """`function(*args, **kwargs)`, computed once for as long as its code and arguments hold.

    Arguments are plain values, arrays or paths; a path counts by its content, and so does the
    name of a file. So does whatever else the function is seen to read. What a generator yields
    comes back as a sequence, whose arrays need not fit in memory together.
    """
    # A method, closure or partial holds values that neither its source nor its arguments show.
    is_plain = inspect.isfunction(function) and "<" not in function.__qualname__
    code = _code_of(function.__module__) if is_plain else None
    if code is None or not code.complete:
        value = function(*args, **kwargs)
        return list(value) if isinstance(value, Generator) else value

    def declared_files() -> list[Path]:
        return [Path(str(given)) for given in (*args, *kwargs.values()) if names_a_file(given)]

    def current_key() -> str:
        variables = [given_variables.get(module) for module in sorted(code.sources)]
        call = function.__module__, function.__qualname__, in_order([args, kwargs])
        every_code = code.sources, code.libraries, training_code()
        return digest(every_code, variables, call, declared_files())

    key = current_key()
    path = cache_folder() / function.__name__.strip("_") / f"{key}.cache"
    # The built-ins pass all that they read as arguments, so only plugins' functions are watched.
    package = function.__module__.partition(".")[0]
    is_watched = package != "sentiboard_builtins"

    def find_or_make() -> tuple[Any, float]:
        note = path.with_suffix(".note")  # what the function read and loaded, and its seconds
        reads, loads, seconds = recall(note, default=(None, [], 0.0))
        if reads is not None and not changes(reads, code.stamps, first_environment()):
            value = recall(_path_for(path, reads), default=_ABSENT)
            if value is not _ABSENT:
                inherit(reads)
                note_loaded(loads)
                return value, seconds
        unchecked = path.with_suffix(".partial")
        earlier_loads = len(loaded_so_far())
        started = stopwatch.now()
        save(unchecked, function(*args, **kwargs))
        seconds = stopwatch.now() - started
        if key != current_key():
            unchecked.unlink()
            raise InputError(f"a file changed while {function.__name__} read it; run again")
        reads = undeclared_reads(code.stamps, declared_files()) if is_watched else {}
        finished = unchecked.replace(_path_for(path, reads))
        save(note, (reads, loaded_so_far()[earlier_loads:], seconds))
        return load(finished), seconds

    with stopwatch.stopped(), lock(path), watching([package]) if is_watched else nullcontext():
        value, seconds = find_or_make()
    stopwatch.charge(key, seconds)
    return value


def _path_for(path: Path, reads: Reads) -> Path:
    """A value made from other reads gets a new file, since the old one may still be mapped."""
    return path.with_stem(digest(path.stem, reads)) if reads else path


_code_of = cache(module_code)
