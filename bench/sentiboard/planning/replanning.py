"""Planning a stored row again, from what the results folder says about it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentiboard.boards.board import Board
from sentiboard.boards.specs import parse_datasets, parse_systems
from sentiboard.errors import InputError
from sentiboard.folders import personal
from sentiboard.store.records import Row

_HINT = (
    "A plugin file or a folder of submissions needs --plugin, and a Python object cannot be "
    "rebuilt from its name"
)
_OF_OBJECTS = "its system or its dataset was a Python object, which cannot be rebuilt from its name"


def board_of(row: Row, seeds: Sequence[int], data: Any = None) -> Board:
    """A board with that row alone, under the setting that it chose if it was tuned.

    `data` stands in for its dataset, which cannot be read again if it was a Python object.
    """
    data = personal(row.dataset_spec) if data is None else data
    data_folder, system_folder = [_folder(name) for name in row.folders or [".", "."]]
    specs = parse_systems(row.system, personal(row.chosen or row.spec), system_folder)
    further = row.further_set
    tests = []
    if further:
        tests = parse_datasets(row.split, personal(further.spec), _folder(further.folder))
    return Board(
        tests=tests,
        hides_phrases=bool(further and further.hides_phrases),
        datasets=parse_datasets(row.dataset, data, data_folder),
        systems=[replace(spec, phrases=row.phrases) for spec in specs],
        seeds=tuple(seeds),
        score="dev" if row.home_split == "dev" else "test",
        metric=row.metric,
        stop_fraction=row.stop_fraction,
        threads=int(row.key_parts["threads"]),
    )


def with_a_hint(error: InputError) -> str:
    """Why a stored row cannot be planned, and what usually mends that."""
    if str(error).startswith("cannot read"):  # every spec was read once, so this is no spec
        return _OF_OBJECTS
    return f"{error}. {_HINT}" if "unknown" in str(error) else str(error)


def _folder(name: str) -> Path:
    return Path(personal(name)).expanduser()
