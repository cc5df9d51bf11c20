"""Components that were given as Python objects."""

import inspect
import io
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle

from sentiboard.boards.estimators import Inventory
from sentiboard.keys.cache import given_variables
from sentiboard.keys.code import Code, module_code
from sentiboard.keys.digests import digest
from sentiboard.plugins.parameters import SUPPLIED, Parameter


def factory_of(pickled: bytes) -> Callable[..., Any]:
    """A class or function is a factory already. An instance is used as an unfitted copy."""
    variables, given = cloudpickle.loads(pickled)
    for module, values in variables.items():
        given_variables[module] = digest(cloudpickle.dumps(values).hex())
        for name, value in values.items():
            *classes, attribute = name.split(".")
            setattr(reduce(getattr, classes, import_module(module)), attribute, value)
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
    inventory = Inventory(state := io.BytesIO())
    inventory.dump(parts := cloudpickle.loads(pickled))
    code = module_code("sentiboard", *sorted({*inventory.modules, *parts[0]}))
    code.complete &= inventory.importable
    return digest(state.getvalue().hex()), code, list(inventory.files)
