"""Estimators and other objects that stand in a system in place of a name."""

import inspect
import io
import os
import random
import re
import sys
from collections import deque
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
    """A call that holds the pickled object, so that it can be sent to a worker.

    Code that a worker could not import, such as a class from a notebook, is pickled whole.
    """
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
    """The global variables of each of the user's own modules that the object leads to.

    They travel with the object, because the caller may have changed them since the import.
    """
    inventory = Inventory(io.BytesIO())
    inventory.dump(given)
    found: dict[str, dict[str, Any]] = {}
    pending = deque(sorted(inventory.by_name))
    while pending:
        name = pending.popleft()
        module = sys.modules.get(name)
        if name not in found and _is_own(module):
            found[name] = dict(filter(_can_be_sent, _state_of(module)))
            pending.extend(_modules_used_by(module))
    return found


def _modules_used_by(module: Any) -> list[str]:
    """The modules that it has imported, and the homes of its classes and functions."""
    return [
        getattr(value, "__module__", None) or value.__name__
        for value in vars(module).values()
        if inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value)
    ]


def _state_of(module: Any) -> Iterator[tuple[str, Any]]:
    """A module's variables, and the plain attributes of its classes as "Class.attribute"."""
    for name, value in vars(module).items():
        home = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        if name.startswith("__") or inspect.ismodule(value) or _draws_globally(value):
            continue
        is_defined_here = home == (module.__name__, name)  # by `def` or `class`
        if not is_defined_here:
            yield name, value
        elif inspect.isclass(value) and not issubclass(value, Enum):
            for attribute, item in vars(value).items():
                if not attribute.startswith("_") and not hasattr(item, "__get__"):
                    yield f"{name}.{attribute}", item


def _draws_globally(value: object) -> bool:
    """Whether it is a method of a global generator, as after `from random import choice`.

    Pickling it would copy the generator, and the copy would not follow the fit's seed.
    """
    generators = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]
    return any(getattr(value, "__self__", None) is generator for generator in generators)


def _can_be_sent(value: object) -> bool:
    with suppress(Exception):  # a lock cannot be, but importing its module makes a new one
        return bool(cloudpickle.dumps(value))
    return False


def _is_own(module: Any) -> bool:
    """Whether a module is one of the user's own files, other than the running script."""
    file = getattr(module, "__file__", None) or sys.prefix
    installed = file.startswith((sys.prefix, sys.base_prefix)) or "-packages" in file
    return not (installed or re.match(r"__main__|sentiboard(_builtins)?\b", module.__name__))


class Inventory(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that notes the modules and files that the pickled objects refer to."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self.by_name: set[str] = set()  # those that a worker will import
        self.files: dict[Path, None] = {}
        self.importable = True  # whether each class and function can be found by its name

    def persistent_id(self, value: object) -> None:
        """Pickle calls this with every object, and goes on as usual since it returns None."""
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            self.by_name.add(value.__name__)
        elif inspect.isclass(value) or inspect.isfunction(value):
            self._note_definition(value)
        elif names_a_file(value):
            self.files[Path(str(value)).absolute()] = None
        else:
            home = type(value).__module__
            if home == "__main__" or _is_own(sys.modules.get(home)):
                self._note_folders(value)

    def _note_definition(self, definition: Any) -> None:
        module = definition.__module__ or "__main__"
        self.modules.add(module)
        found: object = sys.modules.get(module) if module != "__main__" else None
        for name in definition.__qualname__.split("."):
            found = getattr(found, name, None)
        if found is definition:
            self.by_name.add(module)
        elif module != "builtins":
            self.importable = False

    def _note_folders(self, own_object: object) -> None:
        """Among the attributes of the user's own object, even a bare word may name a folder."""
        for word in getattr(own_object, "__dict__", {}).values():
            if type(word) is str and word.strip("./") and os.path.isdir(word):  # noqa: PTH112
                self.files[Path(word).absolute()] = None
