"""Components that were given as Python objects."""

import inspect
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from sentiboard.keys.code import Code, module_code
from sentiboard.keys.digests import digest
from sentiboard.plugins.parameters import SUPPLIED, Parameter


def factory_of(pickled: bytes) -> Callable[..., Any]:
    """A class or function is a factory already. An instance is used as an unfitted copy."""
    given = cloudpickle.loads(pickled)
    if isinstance(given, type) or not hasattr(given, "fit"):
        factory: Callable[..., Any] = given
        return factory

    def copy(**supplies: Any) -> Any:
        built = given.__sklearn_clone__() if hasattr(given, "__sklearn_clone__") else given
        for name, value in supplies.items():
            setattr(built, name, value)
        return built

    names = [name for name in SUPPLIED if name in inspect.signature(type(given)).parameters]
    signature = inspect.Signature([Parameter(name, Parameter.KEYWORD_ONLY) for name in names])
    vars(copy).update(__signature__=signature, offers=getattr(given, "offers", None))
    return copy


def may_read_text(model: Any) -> bool:
    """Only scikit-learn's bare classifiers are known to need a featurizer before them."""
    parts = [model, *(model.get_params().values() if hasattr(model, "get_params") else [])]
    bare = type(model).__module__.startswith("sklearn.")
    return not bare or any(hasattr(part, "steps") for part in parts)


def fingerprint(pickled: bytes) -> tuple[str, Code, list[Path]]:
    """A digest of the object's state, the code that it refers to, and the files that it names."""
    inventory = _Inventory(state := io.BytesIO())
    inventory.dump(cloudpickle.loads(pickled))
    code = module_code("sentiboard", *sorted(inventory.modules))
    code.complete &= inventory.importable
    return digest(state.getvalue().hex()), code, list(inventory.files)


class _Inventory(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self.files: dict[Path, None] = {}
        self.importable = True

    def persistent_id(self, value: object) -> None:
        """Called with everything that is pickled."""
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
        elif inspect.isclass(value) or inspect.isfunction(value):
            self.modules.add(module := value.__module__ or "__main__")
            found: object = sys.modules.get(module) if module != "__main__" else None
            for name in value.__qualname__.split("."):
                found = getattr(found, name, None)
            self.importable &= found is value or module == "builtins"
        elif isinstance(value, str | Path) and _names_a_file(value):
            self.files[Path(value).absolute()] = None


def _names_a_file(value: str | Path) -> bool:
    # A bare word that is also a folder, such as "data" or "/", is a coincidence.
    is_path = isinstance(value, Path) or "/" in value.strip("./")
    return (os.path.exists if is_path else os.path.isfile)(value)
