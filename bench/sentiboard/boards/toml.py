"""Reading a board file."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentiboard.boards import submissions
from sentiboard.boards.board import Board, DatasetSpec, RowSpec, parse_seeds
from sentiboard.boards.shipped import shipped_boards
from sentiboard.boards.specs import parse_datasets, parse_systems
from sentiboard.data.text import read_text
from sentiboard.errors import InputError, located, unknown

SETTINGS = ("score", "metric", "stop_fraction", "threads", "budget")
_LISTS = ("show", "by")
_CONTENTS = ("dataset", "datasets", "tests", "systems", "submissions")
_KEYS = ("description", *_CONTENTS, "seeds", *_LISTS, *SETTINGS)


def read_board(name: str | Path) -> Board:
    """A board by its path, or a shipped one by its name."""
    path = _find(name)
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None

    folder = path.parent.absolute()
    board = Board(name=path.stem)
    for key, value in table.items():
        if key in ("datasets", "tests", "systems") and isinstance(value, dict):
            for label, spec in value.items():
                place = _place(path, text, key, label)
                with located(place):
                    if key == "datasets":
                        datasets = _datasets(label, spec, folder, place)
                        board = replace(board, datasets=board.datasets + datasets)
                    elif key == "tests":
                        tests = _datasets(label, spec, folder, place)
                        board = replace(board, tests=board.tests + tests)
                    else:
                        rows = [replace(row, place=place) for row in _systems(label, spec, folder)]
                        board = replace(board, systems=board.systems + rows)
        else:
            place = _place(path, text, key)
            with located(place):
                board = _with_key(board, key, value, folder, place)
    if {"dataset", "datasets"} <= table.keys():
        raise InputError(f"{path}: give either dataset or [datasets], not both")
    return board


def _find(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        if path.suffix == ".toml" or len(path.parts) > 1:
            raise InputError(f"there is no board file {path}")
        if str(name) not in shipped_boards():
            raise unknown("board", str(name), shipped_boards())
        path = shipped_boards()[str(name)]
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet"):
        raise InputError(f"{path} is not a board; write --dataset {path}")
    return path


def _with_key(board: Board, key: str, value: Any, folder: Path, place: str) -> Board:
    """The board with one of the keys that stand above its tables."""
    if key not in _KEYS:
        raise unknown("key", key, _KEYS)
    if key == "description":
        return board
    if key == "dataset":
        return replace(board, datasets=_datasets(None, value, folder, place))
    if key == "submissions":
        return replace(board, systems=board.systems + submissions.rows_in(value, folder))
    if key == "seeds":
        return replace(board, seeds=parse_seeds(value))
    if key in _LISTS:
        names: Any = tuple(value) if isinstance(value, list) else (value,)
        return replace(board, **{key: names})
    if key in SETTINGS:
        return replace(board, **{key: value})
    raise InputError(f'{key} should be a table: [{key}], then lines of name = "spec"')


def _datasets(name: str | None, spec: Any, folder: Path, place: str) -> list[DatasetSpec]:
    return [replace(dataset, place=place) for dataset in parse_datasets(name, spec, folder)]


def _systems(name: str, entry: Any, folder: Path) -> list[RowSpec]:
    """The rows of one line under [systems], which holds a spec or a table with one."""
    is_a_row = name in (*_LISTS, "tests") and not isinstance(entry, list)  # rows may be called so
    if name in _KEYS and not is_a_row:
        raise InputError(f"{name} belongs above [systems], or it is read as a row's name")
    if not isinstance(entry, dict):
        return parse_systems(name, entry, folder)
    if strange := entry.keys() - {"spec", "seeds", "phrases"}:
        raise unknown("key", min(strange), ["spec", "seeds", "phrases"])
    if "spec" not in entry:
        raise InputError(f"the row {name!r} has no spec")
    seeds = parse_seeds(entry["seeds"]) if "seeds" in entry else None
    phrases = entry.get("phrases", False)
    if not isinstance(phrases, bool):
        raise InputError("phrases should be true or false")
    systems = parse_systems(name, entry["spec"], folder)
    return [replace(system, seeds=seeds, phrases=phrases) for system in systems]


def _place(path: Path, text: str, *keys: str) -> str:
    """The file and line of a key, which tomllib does not keep."""
    position = 0
    for key in keys:
        # At the start of a line: key =, key.other =, [key] or [table.key], perhaps in quotes.
        pattern = rf"""^[ \t]*(\[(\w+\.)?)?["']?{re.escape(key)}["']?[ \t]*[=\].]"""
        match = re.compile(pattern, re.MULTILINE).search(text, position)
        if not match:
            return str(path)
        position = match.start()
    line = text.count("\n", 0, position) + 1
    return f"{path}, line {line}"
