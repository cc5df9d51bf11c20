"""Values that are slow to build, kept on disk and memory-mapped by whoever needs them."""

import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import joblib
from filelock import FileLock

from sentiboard.errors import InputError
from sentiboard.folders import cache_folder, staged
from sentiboard.keys.code import harness_code, module_code
from sentiboard.keys.digests import digest

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("sentiboard")


def save(path: Path, value: object) -> None:
    with staged(path) as draft:
        joblib.dump(value, draft)


def load(path: Path) -> Any:
    """Arrays are mapped copy-on-write: processes share their pages but not their changes."""
    return joblib.load(path, mmap_mode="c")


def lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_suffix(".lock"))


def cached(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args, **kwargs)`, computed once for as long as its code and arguments hold.

    Arguments are plain values, arrays or paths; a path counts by its content.
    """
    # A method, closure or partial holds values that neither its source nor its arguments show.
    plain = inspect.isfunction(function) and "<" not in function.__qualname__
    code = _code_digest(function.__module__) if plain else None
    if code is None:
        return function(*args, **kwargs)
    key = digest(code, function.__qualname__, args, kwargs)
    path = cache_folder() / function.__name__.strip("_") / f"{key}.joblib"
    with lock(path):
        if path.exists():
            try:
                return cast(T, load(path))
            except Exception:  # unpickling a damaged file can raise anything
                log.warning("%s is damaged; rebuilding it", path)
        value = function(*args, **kwargs)
        if key != digest(code, function.__qualname__, args, kwargs):
            raise InputError(f"a file changed while {function.__name__} read it; run again")
        save(path, value)
        return cast(T, load(path))


@cache
def _code_digest(module: str) -> str | None:
    code, harness = module_code(module), harness_code()
    if not code.complete:
        return None
    return digest(module, code.sources, code.libraries, harness.sources, harness.libraries)
