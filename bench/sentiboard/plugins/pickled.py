"""Components that were given as Python objects."""

import inspect
import io
from annotationlib import Format
from collections.abc import Callable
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
    """A factory for the object that `call_of` pickled.

    A class or function is a factory already. For an instance, the factory gives an unfitted copy.
    """
    variables, given = cloudpickle.loads(pickled)
    for module, values in variables.items():
        _set_variables(module, values)
    if isinstance(given, type) or not hasattr(given, "fit"):
        factory: Callable[..., Any] = given
        return factory

    def copy(**supplies: Any) -> Any:
        built = given.__sklearn_clone__() if hasattr(given, "__sklearn_clone__") else given
        for name, value in supplies.items():
            setattr(built, name, value)
        return built

    # The harness reads a factory's signature and `offers`, so this one must show the object's.
    parameters = inspect.signature(type(given), annotation_format=Format.FORWARDREF).parameters
    names = [name for name in SUPPLIED if name in parameters]
    signature = inspect.Signature([Parameter(name, Parameter.KEYWORD_ONLY) for name in names])
    vars(copy).update(__signature__=signature, offers=getattr(given, "offers", None))
    return copy


def _set_variables(module: str, values: dict[str, Any]) -> None:
    """Give a module the variables that it had in the caller's process."""
    given_variables[module] = digest(cloudpickle.dumps(values).hex())
    for name, value in values.items():
        *classes, attribute = name.split(".")
        owner = import_module(module)
        for class_name in classes:
            owner = getattr(owner, class_name)
        setattr(owner, attribute, value)


def may_read_text(model: Any) -> bool:
    """Whether a model may take raw texts. Only scikit-learn's bare classifiers are known not to."""
    parts = [model]
    if hasattr(model, "get_params"):
        parts += model.get_params().values()
    holds_a_pipeline = any(hasattr(part, "steps") for part in parts)
    return holds_a_pipeline or not type(model).__module__.startswith("sklearn.")


def fingerprint(pickled: bytes) -> tuple[str, Code, list[Path]]:
    """A digest of the object's state, the code that it refers to, and the files that it names."""
    variables, given = cloudpickle.loads(pickled)
    state = io.BytesIO()
    inventory = Inventory(state)
    inventory.dump((variables, given))
    code = module_code("sentiboard", *sorted(inventory.modules | variables.keys()))
    if not inventory.importable:
        code.complete = False
    return digest(state.getvalue().hex()), code, list(inventory.files)
