"""Reading a board file."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentiboard.boards.board import Board, RowSpec, parse_seeds
from sentiboard.boards.shipped import shipped_boards
from sentiboard.boards.specs import parse_datasets, parse_systems
from sentiboard.data.text import read_text
from sentiboard.errors import InputError, located, unknown

SETTINGS = ("score", "metric", "stop_fraction", "threads", "budget")
_KEYS = ("description", "dataset", "datasets", "systems", "seeds", "show", *SETTINGS)


def read_board(name: str | Path) -> Board:
    """A board by its path, or a shipped one by its name."""
    path = Path(name).expanduser()
    if not path.is_file():
        if path.suffix == ".toml" or len(path.parts) > 1:
            raise InputError(f"there is no board file {path}")
        if str(name) not in shipped_boards():
            raise unknown("board", str(name), shipped_boards())
        path = shipped_boards()[str(name)]
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet"):
        raise InputError(f"{path} is not a board; write --dataset {path}")
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None

    board = Board(name=path.stem)
    for key, value in table.items():
        place = _place(path, text, key)
        if key in ("datasets", "systems") and isinstance(value, dict):
            parse: Callable[..., list[Any]] = parse_datasets if key == "datasets" else _systems
            for label, spec in value.items():
                with located(place := _place(path, text, key, label)):
                    specs = parse(label, spec, path.parent.absolute())
                    items = [*getattr(board, key), *(replace(s, place=place) for s in specs)]
                    board = replace(board, **{key: items})  # type: ignore[arg-type]
            continue
        with located(place):
            if key == "dataset":
                datasets = parse_datasets(None, value, path.parent.absolute())
                board = replace(board, datasets=[replace(d, place=place) for d in datasets])
            elif key == "seeds":
                board = replace(board, seeds=parse_seeds(value))
            elif key == "show":
                board = replace(board, show=tuple(value) if isinstance(value, list) else (value,))
            elif key in SETTINGS:
                board = replace(board, **{key: value})
            elif key not in _KEYS:
                raise unknown("key", key, _KEYS)
            elif key != "description":
                raise InputError(f'{key} should be a table: [{key}], then lines of name = "spec"')
    if {"dataset", "datasets"} <= table.keys():
        raise InputError(f"{path}: give either dataset or [datasets], not both")
    return board


def _systems(name: str, entry: Any, folder: Path) -> list[RowSpec]:
    is_a_row = name == "show" and not isinstance(entry, list)
    if name in _KEYS and not is_a_row:
        raise InputError(f"{name} belongs above [systems], or it is read as a row's name")
    if not isinstance(entry, dict):
        return parse_systems(name, entry, folder)
    if strange := entry.keys() - {"spec", "seeds", "phrases"}:
        raise unknown("key", min(strange), ["spec", "seeds", "phrases"])
    if "spec" not in entry:
        raise InputError(f"the row {name!r} has no spec")
    seeds = parse_seeds(entry["seeds"]) if "seeds" in entry else None
    if not isinstance(phrases := entry.get("phrases", False), bool):
        raise InputError("phrases should be true or false")
    systems = parse_systems(name, entry["spec"], folder)
    return [replace(system, seeds=seeds, phrases=phrases) for system in systems]


def _place(path: Path, text: str, *keys: str) -> str:
    """The file and line of a key, which tomllib does not keep."""
    position = 0
    for key in keys:
        pattern = rf"""^[ \t]*(\[(\w+\.)?)?["']?{re.escape(key)}["']?[ \t]*[=\].]"""
        if not (match := re.compile(pattern, re.MULTILINE).search(text, position)):
            return str(path)
        position = match.start()
    line = text.count("\n", 0, position) + 1
    return f"{path}, line {line}"
