"""Checking the parameters in a spec against a factory's signature."""

import inspect
import sys
import typing
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_type_hints

import msgspec

from sentiboard.boards.notation import Call, format_value
from sentiboard.errors import InputError, located, unknown
from sentiboard.folders import personal
from sentiboard.plugins.hooks import Featurizer

# The harness fills these in, so a spec may not. Each maps to a hint for a user who tries.
SUPPLIED = {
    "random_state": "it is the run's seed",
    "device": "use --device",
    "classes": "they come from the dataset",
    "renamed_labels": "they come from the dataset",
    "view": "it follows from the model",
    "stop_metric": "use --metric",
}
# Every dataset takes these, and the harness acts on them. Each maps to its type and default.
SPLIT_PARAMETERS: dict[str, tuple[Any, Any]] = {
    "split_seed": (int, 0),
    "resample": (Annotated[float, msgspec.Meta(gt=0, lt=1)] | None, None),
    "folds": (Annotated[int, msgspec.Meta(ge=2, le=1000)] | None, None),
    "train_size": (Annotated[int, msgspec.Meta(ge=2)] | None, None),
    "phrases": (bool, False),
    "overlap": (Literal["drop", "keep"], "drop"),
    "order": (tuple[str | int | float, ...], ()),
    "trees": (Literal["balanced"] | None, None),
}
# Those that say how to train on a dataset, which a further test set therefore does not take.
TRAINING_PARAMETERS = SPLIT_PARAMETERS.keys() - {"trees"}
_WORDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    NoneType: "none",
    Path: "a path",
    Featurizer: "a featurizer",
    inspect.Parameter.empty: "",
    Any: "",
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}

Parameter = inspect.Parameter


def parameters_of(factory: Callable[..., Any]) -> dict[str, Parameter]:
    """The factory's parameters, with annotations worked out where they can be."""
    function = getattr(factory, "func", factory)  # of a partial
    module = sys.modules.get(getattr(function, "__module__", ""))
    # Path may be imported for type checkers only, and it decides what enters the key.
    scope = {"Path": Path, **(vars(module) if module else {})}
    signature = inspect.signature(factory, annotation_format=Format.FORWARDREF)
    return {
        name: parameter.replace(annotation=_evaluated(parameter.annotation, scope))
        for name, parameter in signature.parameters.items()
    }


def _evaluated(annotation: Any, scope: dict[str, Any]) -> Any:
    """An annotation with its quoted and deferred parts looked up, or `Any` if one is unknown."""
    holder = SimpleNamespace(__annotations__={"value": annotation})
    try:
        return get_type_hints(holder, scope, scope, include_extras=True)["value"]
    except NameError, AttributeError:
        return Any


def settable(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """The named parameters that a spec may give."""
    variadic = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {
        name: parameter
        for name, parameter in parameters.items()
        if name not in SUPPLIED and parameter.kind not in variadic
    }


def bind(
    call: Call, parameters: Mapping[str, Parameter], others: Iterable[str] = ()
) -> dict[str, Any]:
    """The checked arguments of a call. Those equal to their defaults are left out.

    `others` are further names that the user may give, for the message about an unknown one.
    """
    named = settable(parameters)
    if len(call.args) > len(named):
        raise InputError(f"it takes {len(named)} parameters, not {len(call.args)}")
    given = dict(zip(named, call.args, strict=False))
    if twice := given.keys() & call.kwargs:
        raise InputError(f"{min(twice)} is given twice")
    given |= call.kwargs

    arguments = {}
    for name, value in given.items():
        if name in SUPPLIED and name in parameters:
            raise InputError(f"{name} cannot be set here: {SUPPLIED[name]}")
        if name in named:
            with located(name):
                value = check(value, named[name].annotation, call.folder)
            default = named[name].default
            if type(value) is not type(default) or value != default:
                arguments[name] = value
        elif any(other.kind is Parameter.VAR_KEYWORD for other in parameters.values()):
            arguments[name] = check(value, Parameter.empty)
        else:
            raise unknown("parameter", name, [*named, *others], see=f"sentiboard list {call.name}")
    for name, parameter in named.items():
        if name not in given and parameter.default is Parameter.empty:
            raise InputError(f"it needs the parameter {name}")
    return arguments


def check(value: Any, annotation: Any, folder: Path = Path()) -> Any:
    """Convert `value` to the annotated type. A path is relative to `folder`, and must exist."""
    missing: list[Path] = []

    def convert_other(kind: type, raw: Any) -> Any:
        """msgspec calls this for each type that it does not know."""
        if kind is Path and isinstance(raw, str):
            raw = (folder / Path(personal(raw)).expanduser()).absolute()
            if not raw.exists():
                missing.append(raw)
        return raw

    options = _options(annotation)
    if Featurizer in options and isinstance(value, str | Call):
        return Call(value, folder=folder) if isinstance(value, str) else value
    if isinstance(value, Call) or (Featurizer in options and value is not None):
        raise InputError(
            f"expected {describe(annotation) or 'a plain value'}, not {format_value(value)}"
        )
    if annotation is Parameter.empty or Featurizer in options:
        return value
    # A path is tried first. If it does not exist and text is allowed too, it is taken as text.
    paths_first = sorted(options, key=lambda option: option is not Path)
    for option in paths_first:
        missing.clear()
        try:
            converted = msgspec.convert(value, option, dec_hook=convert_other)
        except msgspec.ValidationError:
            continue
        except TypeError:  # msgspec cannot check this annotation
            return value
        if not missing:
            return converted
        if str not in options:
            raise InputError(f"{missing[0]} does not exist")
    choices = choices_of(annotation)
    if isinstance(value, str) and choices and all(isinstance(c, str) for c in choices):
        raise unknown("value", value, choices)
    raise InputError(f"expected {describe(annotation)}, not {format_value(value)}")


def describe(annotation: Any) -> str:
    """An annotation in the words of the notation."""
    options = _options(annotation)
    if len(options) > 1:
        parts = list(map(describe, options))
        has_bounds = any(typing.get_origin(option) is Annotated for option in options)
        return (", or " if has_bounds else " or ").join(parts)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return " | ".join(map(format_value, arguments))
    if origin is Annotated:
        base, *extras = arguments
        parts = [describe(base)]
        for extra in extras:
            for name, relation in _BOUNDS.items():
                bound = getattr(extra, name, None)
                if bound is not None:
                    parts.append(f"{relation} {bound:g}")
        return ", ".join(parts)
    if origin is dict:
        return "a mapping in braces"
    if origin is tuple and arguments[-1:] == (...,):
        each = describe(arguments[0])
        return f"a tuple (each item {each})" if each else "a tuple"
    return _WORDS.get(annotation, inspect.formatannotation(annotation))


def takes_paths(annotation: Any) -> bool:
    return annotation is Path or any(map(takes_paths, typing.get_args(annotation)))


def choices_of(annotation: Any) -> list[Any]:
    """The values of any `Literal` in an annotation."""
    literals = [option for option in _options(annotation) if typing.get_origin(option) is Literal]
    return [choice for literal in literals for choice in typing.get_args(literal)]


def _options(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or else the annotation alone."""
    is_union = typing.get_origin(annotation) in (Union, UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)
