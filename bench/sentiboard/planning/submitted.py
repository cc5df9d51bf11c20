"""Rows whose code comes from a folder of other people's files. A fault there fails one row."""

import ast
from dataclasses import replace
from pathlib import Path

from sentiboard.boards.board import RowSpec
from sentiboard.boards.notation import Call, names_in
from sentiboard.boards.specs import parse_systems
from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.plugins.loading import Entry

_ADVICE = 'say which system to train with a line such as SYSTEM = "ngrams + my_model"'


def as_submitted(spec: RowSpec, registry: Registry) -> RowSpec:
    """The row of a submitted plugin, with the system that the plugin offers. Others stay as is."""
    if not (spec.submission and spec.submission.suffix == ".py"):
        return spec
    file = spec.submission.resolve()
    for plugin, fault in registry.broken.items():
        if plugin.file == file:
            raise InputError(fault)
    own = [entry for entry in registry.entries if entry.plugin.file == file]
    calls = _declared_system(file) or _only_system(own)
    # Another submission may use the same names.
    full_names = {entry.name: entry.names[1] for entry in own}
    qualified = [replace(call, name=full_names.get(call.name, call.name)) for call in calls]
    return replace(spec, calls=tuple(qualified))


def fault_of(spec: RowSpec, error: InputError, registry: Registry) -> str | None:
    """Why a row fails, if its `error` is the fault of a folder's file and not of the board."""
    if spec.submission:
        return str(error)
    names = [name for call in spec.calls for name in (call.name, *names_in(call))]
    faults = [fault for name in names if (fault := registry.fault_behind(name))]
    return faults[0] if faults else None


def _declared_system(file: Path) -> tuple[Call, ...]:
    """The spec in the file's `SYSTEM`, which is read without running the file."""
    for statement in ast.parse(file.read_bytes()).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="SYSTEM")], value=ast.Constant(value=str(spec))):
                rows = parse_systems(None, spec, file.parent)
                if len(rows) > 1:
                    raise InputError("a submission is one row, so SYSTEM takes no list")
                return rows[0].calls
    return ()


def _only_system(own: list[Entry]) -> tuple[Call, ...]:
    featurizers = [Call(entry.name) for entry in own if entry.kind == "featurizer"]
    models = [Call(entry.name) for entry in own if entry.kind == "model"]
    if len(models) != 1 or len(featurizers) > 1:
        raise InputError(f"it should offer one model and at most one featurizer, or {_ADVICE}")
    return (*featurizers, *models)
