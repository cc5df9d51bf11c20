"""An array for each text, computed once and kept on disk, whichever texts it is asked for with.

One key has one folder. Inside it, texts of like length share a shelf, which is a folder with a
lock. Only the holder of the lock adds to a shelf, so no text is computed twice, and workers that
want the same texts take different shelves. A shelf gains whole files and never changes one, so a
worker that is killed loses only the texts that it had not yet saved.
"""

import functools
import hashlib
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from sentiboard.errors import InputError
from sentiboard.folders import cache_folder
from sentiboard.keys import cache
from sentiboard.keys.code import module_code
from sentiboard.keys.digests import digest, in_order
from sentiboard.keys.stopwatch import stopwatch

Array = NDArray[Any]
Compute = Callable[[list[str]], Sequence[Array]]
_TimedCompute = Callable[[list[str]], tuple[Sequence[Array], float]]

_TEXTS_IN_A_FILE = 2048
_CHARACTERS_IN_A_FILE = 250_000  # long texts are slow, and may have large arrays


class _Kept(NamedTuple):
    array: Array
    seconds: float  # its share of the time that its file took to compute


def cached_by_text(
    prepare: Callable[..., Compute], texts: Sequence[str], *arguments: Any
) -> list[Array]:
    """`prepare(*arguments)(texts)`, which has an array for each text, computing only new texts.

    `prepare` is a function or a class at the top of a module. It does the slow loading, and is
    called only if a text is new. A text's array must not depend on the other texts, and the arrays
    may differ in shape only along their first axis. Do not write to those that come back.

    The key covers the code of `prepare` and the arguments, of which a `Path` counts by its content.
    Unlike `cached`, this does not watch for other reads, so pass in every file and setting.
    """
    is_plain = "<" not in getattr(prepare, "__qualname__", "<") and not hasattr(prepare, "__self__")
    code = _code_of(prepare.__module__) if is_plain else None
    if code is None or not code.complete:
        return list(prepare(*arguments)(list(texts)))

    def current_key() -> str:
        variables = [cache.given_variables.get(module) for module in sorted(code.sources)]
        call = prepare.__module__, prepare.__qualname__, in_order(arguments)
        return digest(code.sources, code.libraries, variables, call, Path(__file__))

    key = current_key()
    prepared = functools.cache(lambda: prepare(*arguments))

    def compute(new_texts: list[str]) -> tuple[Sequence[Array], float]:
        function = prepared()
        started = stopwatch.now()
        arrays = function(new_texts)
        seconds = stopwatch.now() - started
        if key != current_key():
            raise InputError(f"a file changed while {prepare.__name__} read it; run again")
        return arrays, seconds

    on_shelf = defaultdict(list)
    for text in dict.fromkeys(texts):
        on_shelf[len(text).bit_length()].append(text)
    folder = cache_folder() / "texts" / key
    shelves = {folder / str(number): wanted for number, wanted in on_shelf.items()}
    with stopwatch.stopped():
        found = _from_shelves(shelves, compute)
    for text, kept in found.items():
        stopwatch.charge((key, text), kept.seconds)
    return [found[text].array for text in texts]


def _from_shelves(shelves: dict[Path, list[str]], compute: _TimedCompute) -> dict[str, _Kept]:
    """Go through the shelves that are free first, and then wait for the others."""
    found: dict[str, _Kept] = {}
    busy = dict(shelves)
    for timeout in (0, -1):  # -1 waits for as long as it takes
        for shelf, wanted in list(busy.items()):
            shelf.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout), FileLock(shelf / "lock", timeout=timeout):
                found |= _from_shelf(shelf, wanted, compute)
                del busy[shelf]
    return found


def _from_shelf(shelf: Path, wanted: list[str], compute: _TimedCompute) -> dict[str, _Kept]:
    """The array of each text, after adding those that the shelf lacks."""
    text_of = {_name(text): text for text in wanted}
    found: dict[str, _Kept] = {}
    for path in shelf.glob("*.cache"):
        found |= _read(path, text_of)
    new_texts = sorted((text for text in wanted if text not in found), key=len)
    for portion in _portions(new_texts):
        path = shelf / f"{uuid.uuid4().hex}.cache"
        arrays, seconds = compute(portion)
        ends = np.cumsum([len(array) for array in arrays]).tolist()
        spans = list(zip([0, *ends[:-1]], ends, strict=True))
        span_of = dict(zip(map(_name, portion), spans, strict=True))
        cache.save(path, (span_of, np.concatenate(arrays), seconds / len(portion)))
        found |= _read(path, text_of)  # mapped from the file, so that `arrays` can be freed
    return found


def _read(path: Path, text_of: dict[bytes, str]) -> dict[str, _Kept]:
    """The arrays that a file has of the wanted texts. A damaged file is removed."""
    content = cache.recall(path)
    if content is None:
        path.unlink(missing_ok=True)
        return {}
    span_of, joined, seconds_each = content
    names = span_of.keys() & text_of
    return {text_of[name]: _Kept(joined[slice(*span_of[name])], seconds_each) for name in names}


def _portions(texts: list[str]) -> Iterator[list[str]]:
    """Cut the texts into those of each file."""
    portion: list[str] = []
    characters = 0
    for text in texts:
        portion.append(text)
        characters += len(text)
        if len(portion) == _TEXTS_IN_A_FILE or characters >= _CHARACTERS_IN_A_FILE:
            yield portion
            portion = []
            characters = 0
    if portion:
        yield portion


def _name(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


_code_of = functools.cache(module_code)
