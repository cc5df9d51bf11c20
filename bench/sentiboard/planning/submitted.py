"""Rows whose code comes from a folder of other people's files. A fault there fails one row."""

import ast
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentiboard.boards.board import RowSpec
from sentiboard.boards.notation import Call, map_values, names_in
from sentiboard.boards.specs import parse_systems
from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.plugins.loading import Entry

_ADVICE = 'say which system to train with a line such as SYSTEM = "ngrams + my_model"'


def as_submitted(spec: RowSpec, registry: Registry) -> RowSpec:
    """The row of a submitted plugin, with the system that the plugin offers. Others stay as is."""
    if spec.submission and any(spec.submission.glob("*.py")):
        raise InputError("a subfolder is for files of answers; move the plugin up, beside it")
    if not (spec.submission and spec.submission.suffix == ".py"):
        return spec
    file = spec.submission.resolve()
    for plugin, fault in registry.broken.items():
        if plugin.file == file:
            raise InputError(fault)
    own = [entry for entry in registry.entries if entry.plugin.file == file]
    calls = _declared_system(file) or _only_system(own)
    return replace(spec, calls=_with_full_names(calls, own))


def fault_of(spec: RowSpec, error: InputError, registry: Registry) -> str | None:
    """Why a row fails, if its `error` is the fault of a folder's file and not of the board."""
    if spec.submission:
        return str(error)
    names = [name for call in spec.calls for name in (call.name, *names_in(call))]
    faults = [fault for name in names if (fault := registry.fault_behind(name))]
    return faults[0] if faults else None


def _declared_system(file: Path) -> tuple[Call, ...]:
    """The spec in the file's `SYSTEM`, which is read without running the file."""
    values = []
    for statement in ast.parse(file.read_bytes()).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="SYSTEM")], value=value):
                values.append(value)
            case ast.AnnAssign(target=ast.Name(id="SYSTEM"), value=ast.expr() as value):
                values.append(value)
    match values:
        case []:
            return ()
        case [*_, ast.Constant(value=str(spec))]:
            rows = parse_systems(None, spec, file.parent)
            if len(rows) > 1:
                raise InputError("a submission is one row, so SYSTEM takes no list")
            return rows[0].calls
    raise InputError(f"its SYSTEM is not a plain string; {_ADVICE}")


def _with_full_names(calls: tuple[Call, ...], own: list[Entry]) -> tuple[Call, ...]:
    """Another submission, or a built-in, may have the same names as this one's components."""
    full_names = {entry.name: entry.names[1] for entry in own}

    def as_a_call(part: Any) -> Any:
        return Call(full_names[part]) if isinstance(part, str) and part in full_names else part

    def in_full(value: Any) -> Any:
        if not isinstance(value, Call):
            return value
        if value.name == "concat":  # elsewhere a bare word need not be a featurizer
            value = replace(value, args=tuple(map(as_a_call, value.args)))
        return replace(value, name=full_names.get(value.name, value.name))

    return tuple(map_values(call, in_full) for call in calls)


def _only_system(own: list[Entry]) -> tuple[Call, ...]:
    featurizers = [Call(entry.name) for entry in own if entry.kind == "featurizer"]
    models = [Call(entry.name) for entry in own if entry.kind == "model"]
    if len(models) != 1 or len(featurizers) > 1:
        raise InputError(f"it should offer one model and at most one featurizer, or {_ADVICE}")
    return (*featurizers, *models)
