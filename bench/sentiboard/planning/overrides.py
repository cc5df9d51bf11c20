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
from sentiboard.plugins.parameters import TRAINING_PARAMETERS, parameters_of, settable, takes_paths


def overridden(board: Board, resolver: Resolver) -> Board:
    """The board with its `--set` values written into its specs.

    A row or dataset that the user did not name goes by its spec, so its name changes too.
    """
    if not board.overrides:
        return board
    change = partial(_changed, board.overrides, resolver)

    def dataset(old: DatasetSpec, overrides: dict[str, Any] = board.overrides) -> DatasetSpec:
        source = _changed(overrides, resolver, "dataset", old.source)
        return replace(old, name=str(source) if old.unnamed else old.name, source=source)

    def test(old: DatasetSpec) -> DatasetSpec:
        """A further set is never divided, so `table.folds=5` is not meant for it."""
        meant = {
            target: value
            for target, value in board.overrides.items()
            if target.rpartition(".")[2] not in TRAINING_PARAMETERS
        }
        return dataset(old, meant)

    def system(old: RowSpec) -> RowSpec:
        featurizer = map_values(old.calls[:-1], partial(change, "featurizer"))
        new = replace(old, calls=(*featurizer, change("model", old.calls[-1])))
        return replace(new, name=new.spec) if old.unnamed else new

    datasets = [dataset(old) for old in board.datasets]
    systems = [system(old) for old in board.systems]
    _refuse_twins(
        (old.name, str(old.source), str(new.source))
        for old, new in zip(board.datasets, datasets, strict=True)
    )
    _refuse_twins(
        (old.name, old.spec, (new.family, new.spec))
        for old, new in zip(board.systems, systems, strict=True)
    )
    tests = [test(old) for old in board.tests]
    return replace(board, datasets=datasets, systems=systems, tests=tests)


def _refuse_twins(changes: Iterable[tuple[str, str, Hashable]]) -> None:
    """Refuse two specs that were different and are now the same. Takes (name, old, new)."""
    seen: dict[Hashable, tuple[str, str]] = {}
    for name, before, after in changes:
        twin, twin_before = seen.setdefault(after, (name, before))
        if twin_before != before:
            raise InputError(f"--set would leave no difference between {twin} and {name}")


def _changed(overrides: dict[str, Any], resolver: Resolver, kind: Kind, value: Any) -> Any:
    """`value` with any overrides for the component that it names. Other values are untouched."""
    name = name_in(value) or ""
    aliases = {name}
    for entry in resolver.registry.named(name):
        aliases.update(entry.names)
    settings = {}
    for target, setting in overrides.items():
        component, _, parameter = target.rpartition(".")
        if component in aliases:
            settings[parameter] = setting
    if not settings:
        return value

    call = value if isinstance(value, Call) else Call(name, folder=Path.cwd())
    # A path in `--set` is relative to the working folder, but one in a board is relative to the
    # board's folder. So it is made absolute before it joins a call from a board.
    make_absolute = partial(_absolute_if_it_exists, call.folder)
    absolute = {parameter: map_values(one, make_absolute) for parameter, one in settings.items()}
    has_paths_to_move = call.folder != Path() and absolute != settings
    if not call.args and not has_paths_to_move:
        return call.with_values(settings, [])  # no signature is needed, which spares an import
    entry = resolver.registry.find(kind, name)
    takes_a_path = resolver.ask([entry.plugin], _parameters, entry)
    if has_paths_to_move:
        for parameter, path in absolute.items():
            if takes_a_path.get(parameter):
                settings[parameter] = path
    return call.with_values(settings, list(takes_a_path))


def _absolute_if_it_exists(board_folder: Path, value: Any) -> Any:
    """A string as a path from the working folder, if it exists there or beside the board.

    One that exists only beside the board is then refused as missing, and not read from the wrong
    folder. Unlike `folders.names_a_file`, this need not beware of a word that happens to be a
    folder's name, because the result is used only for a parameter that is annotated as a path.
    """
    exists = os.path.exists  # unlike pathlib's, it takes any text
    if isinstance(value, str) and (exists(value) or exists(board_folder / value)):
        return str(Path(value).absolute())
    return value


def _parameters(entry: Entry) -> dict[str, bool]:
    """The parameters that a spec may give, in order, with whether each takes paths."""
    named = settable(parameters_of(entry.factory()))
    return {name: takes_paths(parameter.annotation) for name, parameter in named.items()}
