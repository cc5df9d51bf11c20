"""Applying `--set`, so that a board reads as though it had been written so."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sentiboard.boards.board import Board, DatasetSpec, SystemSpec
from sentiboard.boards.notation import Call, map_values, name_in
from sentiboard.errors import InputError
from sentiboard.planning.resolver import Resolver
from sentiboard.plugins.loading import Entry, Kind
from sentiboard.plugins.parameters import parameters_of, settable, takes_paths


def overridden(board: Board, resolver: Resolver) -> Board:
    """A row or dataset that is named after its spec takes its new spec's name."""
    if not board.overrides:
        return board
    change = partial(_changed, board.overrides, resolver)

    def dataset(old: DatasetSpec) -> DatasetSpec:
        source = change("dataset", old.source)
        return replace(old, name=str(source) if old.unnamed else old.name, source=source)

    def system(old: SystemSpec) -> SystemSpec:
        featurizer = map_values(old.calls[:-1], partial(change, "featurizer"))
        new = replace(old, calls=(*featurizer, change("model", old.calls[-1])))
        return replace(new, name=new.spec) if old.unnamed else new

    systems, twins = [*map(system, board.systems)], dict[tuple[str, str], SystemSpec]()
    for old, new in zip(board.systems, systems, strict=True):
        if (twin := twins.setdefault((old.family, new.spec), old)).spec != old.spec:
            raise InputError(f"--set would leave no difference between {twin.name} and {old.name}")
    return replace(board, datasets=[*map(dataset, board.datasets)], systems=systems, overrides={})


def _changed(overrides: dict[str, Any], resolver: Resolver, kind: Kind, value: Any) -> Any:
    name = name_in(value) or ""
    own = {
        target.rpartition(".")[2]: setting
        for target, setting in overrides.items()
        if target.rpartition(".")[0] in (name, name.rpartition(".")[2])
    }
    if not own:
        return value
    call = value if isinstance(value, Call) else Call(name, folder=Path.cwd())
    # These paths are relative to the working folder, and a board's own are not.
    absolute = {name: map_values(v, partial(_absolute, call.folder)) for name, v in own.items()}
    elsewhere = call.folder != Path() and absolute != own
    if not (call.args or elsewhere):
        return call.with_values(own, [])  # which spares importing the component
    entry = resolver.registry.find(kind, name)
    parameters = resolver.ask([entry.plugin], _parameters, entry)
    own |= {name: path for name, path in absolute.items() if elsewhere and parameters.get(name)}
    return call.with_values(own, [*parameters])


def _absolute(folder: Path, value: Any) -> Any:
    exists = os.path.exists  # unlike pathlib's, it takes any text
    names_a_file = isinstance(value, str) and (exists(value) or exists(folder / value))
    return str(Path(value).absolute()) if names_a_file else value


def _parameters(entry: Entry) -> dict[str, bool]:
    """In order, with whether each takes paths."""
    named = settable(parameters_of(entry.factory()))
    return {name: takes_paths(parameter.annotation) for name, parameter in named.items()}
