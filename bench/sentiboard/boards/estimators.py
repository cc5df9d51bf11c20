"""Estimators and other objects that stand in a system in place of a name."""

import inspect
import io
import os
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from sentiboard.boards.notation import Call
from sentiboard.errors import InputError
from sentiboard.folders import names_a_file

_LONGEST_NAME = 200


def call_of(given: object) -> Call:
    """The object travels to workers by value if they could not import it, as from a notebook."""
    if not (hasattr(given, "fit") or callable(given)):
        raise InputError(f"expected a spec in quotes or an estimator, not {given!r}")
    try:
        return Call(_name(given), pickled=cloudpickle.dumps((_variables(given), given)))
    except Exception as error:
        raise InputError(f"{_name(given)} cannot be sent to a worker: {error}") from None


def _name(given: object) -> str:
    if hasattr(given, "__name__") or type(given).__repr__ is object.__repr__:
        return str(getattr(given, "__name__", type(given).__name__))
    text = " ".join(re.sub(r" at 0x\w+", "", repr(given)).split())
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def _variables(given: object) -> dict[str, dict[str, Any]]:
    """Those of the user's own modules that it refers to: the caller may have set them."""
    (inventory := Inventory(io.BytesIO())).dump(given)
    found: dict[str, dict[str, Any]] = {}
    for name in (pending := sorted(inventory.by_name)):
        if name not in found and _is_own(module := sys.modules.get(name)):
            found[name] = dict(filter(_can_be_sent, _state_of(module)))
            pending += [
                getattr(value, "__module__", None) or value.__name__
                for value in vars(module).values()
                if inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)
            ]
    return found


def _state_of(module: Any) -> Iterator[tuple[str, Any]]:
    """All but what `def` and `class` put there, and its classes' plain attributes."""
    for name, value in vars(module).items():
        home = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if name.startswith("__") or inspect.ismodule(value) or _draws_globally(value):
            continue
        if home != (module.__name__, name):
            yield name, value
        elif inspect.isclass(value) and not issubclass(value, Enum):
            for attribute, item in vars(value).items():
                if not attribute.startswith("_") and not hasattr(item, "__get__"):
                    yield f"{name}.{attribute}", item


def _draws_globally(value: object) -> bool:
    """As after `from random import choice`. A copy would escape the run's seed."""
    generators = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]
    return any(getattr(value, "__self__", None) is generator for generator in generators)


def _can_be_sent(value: object) -> bool:
    with suppress(Exception):  # such as a lock, which its import makes again
        return bool(cloudpickle.dumps(value))
    return False


def _is_own(module: Any) -> bool:
    file = getattr(module, "__file__", None) or sys.prefix
    installed = file.startswith((sys.prefix, sys.base_prefix)) or "-packages" in file
    return not (installed or re.match(r"__main__|sentiboard(_builtins)?\b", module.__name__))


class Inventory(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self.by_name: set[str] = set()  # those that a worker will import
        self.files: dict[Path, None] = {}
        self.importable = True

    def persistent_id(self, value: object) -> None:
        """Called with everything that is pickled."""
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            self.by_name.add(value.__name__)
        elif inspect.isclass(value) or inspect.isfunction(value):
            self.modules.add(module := value.__module__ or "__main__")
            found: object = sys.modules.get(module) if module != "__main__" else None
            for name in value.__qualname__.split("."):
                found = getattr(found, name, None)
            self.importable &= found is value or module == "builtins"
            self.by_name |= {module} if found is value else set()
        elif names_a_file(value):
            self.files[Path(str(value)).absolute()] = None
        elif (home := type(value).__module__) == "__main__" or _is_own(sys.modules.get(home)):
            # Among the attributes of the user's own object, even a bare word may be a folder.
            words = (item for item in getattr(value, "__dict__", {}).values() if type(item) is str)
            folders = (word for word in words if word.strip("./") and os.path.isdir(word))  # noqa: PTH112
            self.files |= dict.fromkeys(Path(folder).absolute() for folder in folders)
