"""What components say about themselves."""

import ast
import inspect
from importlib.util import find_spec
from pathlib import Path

from sentiboard.boards.notation import format_value
from sentiboard.plugins.loading import Entry, Plugin, entries, factories
from sentiboard.plugins.parameters import (
    SPLIT_PARAMETERS,
    Parameter,
    describe,
    parameters_of,
    settable,
)


def summaries(plugin: Plugin) -> dict[Entry, str]:
    """The first line of each entry's docstring, found without importing anything more."""
    found = {}
    for entry in entries(plugin):
        offered = factories(plugin)[entry.kind][entry.name]
        if isinstance(offered, str):
            text = _docstring_in_source(offered)
        else:
            text = inspect.getdoc(getattr(offered, "function", offered))  # a Metric has one
        found[entry] = (text or "").partition("\n")[0]
    return found


def manual(entry: Entry) -> tuple[str, list[tuple[str, str, str]]]:
    """An entry's docstring, and the name, default and type of each parameter."""
    factory = entry.factory()
    if entry.kind == "metric":
        return inspect.getdoc(getattr(factory, "function", factory)) or "", []
    named = settable(parameters_of(factory))
    takes = {name: (parameter.annotation, parameter.default) for name, parameter in named.items()}
    if entry.kind == "dataset":
        takes |= SPLIT_PARAMETERS
    parameters = []
    for name, (annotation, default) in takes.items():
        shown = "(required)" if default is Parameter.empty else format_value(default)
        parameters.append((name, shown, describe(annotation)))
    return inspect.getdoc(factory) or "", parameters


def _docstring_in_source(target: str) -> str | None:
    module, _, attribute = target.partition(":")
    spec = find_spec(module)
    if spec and spec.origin and spec.origin.endswith(".py"):
        for node in ast.parse(Path(spec.origin).read_bytes()).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == attribute:
                return ast.get_docstring(node)
    return None
