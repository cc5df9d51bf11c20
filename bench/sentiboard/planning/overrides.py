"""Applying `--set`, so that a board reads as though it had been written so."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sentiboard.boards.board import Board, DatasetSpec, RowSpec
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

    def system(old: RowSpec) -> RowSpec:
        featurizer = map_values(old.calls[:-1], partial(change, "featurizer"))
        new = replace(old, calls=(*featurizer, change("model", old.calls[-1])))
        return replace(new, name=new.spec) if old.unnamed else new

    datasets, systems = [*map(dataset, board.datasets)], [*map(system, board.systems)]
    _refuse_twins(
        (old.name, str(old.source), str(new.source))
        for old, new in zip(board.datasets, datasets, strict=True)
    )
    _refuse_twins(
        (old.name, old.spec, (new.family, new.spec))
        for old, new in zip(board.systems, systems, strict=True)
    )
    return replace(board, datasets=datasets, systems=systems)


def _refuse_twins(changes: Iterable[tuple[str, str, Hashable]]) -> None:
    seen: dict[Hashable, tuple[str, str]] = {}
    for name, before, after in changes:
        twin, twin_before = seen.setdefault(after, (name, before))
        if twin_before != before:
            raise InputError(f"--set would leave no difference between {twin} and {name}")


def _changed(overrides: dict[str, Any], resolver: Resolver, kind: Kind, value: Any) -> Any:
    name = name_in(value) or ""
    aliases = {name}.union(*(entry.names for entry in resolver.registry.named(name)))
    own = {
        target.rpartition(".")[2]: setting
        for target, setting in overrides.items()
        if target.rpartition(".")[0] in aliases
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
    is_path = isinstance(value, str) and (exists(value) or exists(folder / value))
    return str(Path(value).absolute()) if is_path else value


def _parameters(entry: Entry) -> dict[str, bool]:
    """In order, with whether each takes paths."""
    named = settable(parameters_of(entry.factory()))
    return {name: takes_paths(parameter.annotation) for name, parameter in named.items()}
