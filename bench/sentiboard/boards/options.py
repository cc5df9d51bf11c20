"""The options of a run, and the board that they describe."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from sentiboard.boards.board import Board
from sentiboard.boards.notation import format_value
from sentiboard.boards.shipped import shipped_boards
from sentiboard.boards.specs import parse_datasets, parse_settings, parse_systems
from sentiboard.boards.toml import SETTINGS, read_board
from sentiboard.errors import unknown

Paths = str | Path | Iterable[str | Path]


class Options(TypedDict, total=False):
    """The options of `sentiboard run`, by the same names. None means "not given"."""

    dataset: Any  # a spec, path, Dataset or data frame; a list of them, or a mapping from names
    systems: Any  # a system, a list of them, or a mapping from names to them
    seeds: int | Iterable[int] | None
    only: str | Iterable[str] | None
    score: str | None
    metric: str | None
    show: str | Iterable[str] | None
    set: Mapping[str, Any] | Iterable[str] | None
    stop_fraction: float | None
    threads: int | None
    budget: int | None
    jobs: int | None
    device: str
    timeout: float | None
    plugins: Paths
    results: str | Path
    tag: str | None
    against: str | None
    progress: bool
    debug: bool
    scheduler: Any  # an address, or a Dask client
    shard: str | None


def board_from(name: str | Path | None, options: Options) -> Board:
    """The board as the options change it."""
    if strange := options.keys() - Options.__annotations__.keys():
        raise unknown("option", min(strange), Options.__annotations__)
    if name is None and _named(options.get("dataset")) and not _systems(options):
        name = shipped_boards()["starter"]
    board = Board() if name is None else read_board(name)
    if datasets := _named(options.get("dataset")):
        board = board.with_datasets([d for pair in datasets for d in parse_datasets(*pair)])
    added = [system for pair in _systems(options) for system in parse_systems(*pair)]
    board = replace(board, systems=board.systems + added)
    board = board.with_overrides(parse_settings(options.get("set") or {}))
    if only := listed(options.get("only")):
        board = board.keeping([*only, *(system.name for system in added)])
    if (seeds := options.get("seeds")) is not None:
        board = board.with_seeds(seeds)
    board = replace(board, show=(*board.show, *listed(options.get("show"))))
    settings: dict[str, Any] = {
        name: value for name, value in options.items() if name in SETTINGS and value is not None
    }
    return replace(board, **settings)


def command_line(board: str | Path | None, options: Options) -> str:
    """The command line that makes the same runs, as far as a command line can."""
    words = ["sentiboard", "run", *map(str, listed(board))]
    settings = parse_settings(options.get("set") or {})
    values: dict[str, list[Any]] = {
        "--dataset": [
            spec for _, spec in _named(options.get("dataset")) if isinstance(spec, str | Path)
        ],
        "--system": [spec for _, spec in _systems(options) if isinstance(spec, str)],
        "--set": [f"{target}={format_value(value)}" for target, value in settings.items()],
        "--plugin": listed(options.get("plugins")),
    }
    for name in ("only", *SETTINGS, "show", "device"):
        values[f"--{name.replace('_', '-')}"] = [
            v for v in listed(options.get(name)) if v != "auto"
        ]
    if isinstance(seeds := options.get("seeds"), int):
        values["--seeds"] = [seeds]
    for flag, given in values.items():
        words += [word for value in given for word in (flag, str(value))]
    return shlex.join(words)


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    whole = any(hasattr(value, name) for name in ("fit", "columns"))  # estimators and data frames
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if several and not whole else [value]


def _systems(options: Options) -> list[tuple[str | None, Any]]:
    match given := options.get("systems"):
        case tuple([str(), str()] | [tuple(), _] | [_, tuple()]):
            pass
        case tuple([_, _]):  # a featurizer and a model, of which one is an object
            return [(None, given)]
    return _named(given)


def _named(specs: Any) -> list[tuple[str | None, Any]]:
    return list(specs.items()) if isinstance(specs, Mapping) else [(None, s) for s in listed(specs)]
