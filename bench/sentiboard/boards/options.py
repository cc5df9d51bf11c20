"""The options of a run, and the board that they describe."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from sentiboard.boards import submissions
from sentiboard.boards.board import Board
from sentiboard.boards.notation import format_value
from sentiboard.boards.shipped import shipped_boards
from sentiboard.boards.specs import parse_datasets, parse_settings, parse_systems, parse_test
from sentiboard.boards.toml import SETTINGS, read_board
from sentiboard.errors import unknown

Paths = str | Path | Iterable[str | Path]


class Options(TypedDict, total=False):
    """The options of `sentiboard run`, by the same names. None means "not given"."""

    dataset: Any  # a spec, path, Dataset or data frame; a list of them, or a mapping from names
    systems: Any  # a system, a list of them, or a mapping from names to them
    submissions: str | Path | None  # a folder with a plugin or a file of answers for each row
    tests: Any  # further sets to score, given as `dataset` is
    seeds: int | Iterable[int] | None
    only: str | Iterable[str] | None
    score: str | None
    metric: str | None
    show: str | Iterable[str] | None
    by: str | Iterable[str] | None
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
    named_datasets = _named(options.get("dataset"))
    named_systems = _systems(options)
    folder = options.get("submissions")
    if name is None and named_datasets and not (named_systems or folder):
        name = shipped_boards()["starter"]
    board = Board() if name is None else read_board(name)
    if named_datasets:
        datasets = [one for label, spec in named_datasets for one in parse_datasets(label, spec)]
        board = board.with_datasets(datasets)
    added = [row for label, spec in named_systems for row in parse_systems(label, spec)]
    submitted = submissions.rows_in(folder) if folder else []
    tests = [one for label, spec in _named(options.get("tests")) for one in parse_test(label, spec)]
    board = replace(board, systems=board.systems + submitted + added, tests=board.tests + tests)
    board = board.with_overrides(parse_settings(options.get("set") or {}))
    if only := listed(options.get("only")):
        board = board.keeping([*only, *(system.name for system in added)])
    seeds = options.get("seeds")
    if seeds is not None:
        board = board.with_seeds(seeds)
    board = replace(board, show=(*board.show, *listed(options.get("show"))))
    board = replace(board, by=(*board.by, *listed(options.get("by"))))
    settings: dict[str, Any] = {
        name: value for name, value in options.items() if name in SETTINGS and value is not None
    }
    return replace(board, **settings)


def command_line(board: str | Path | None, options: Options) -> str:
    """The command line that makes the same runs, as far as a command line can."""
    words = ["sentiboard", "run", *map(str, listed(board))]
    settings = parse_settings(options.get("set") or {})
    values: dict[str, list[Any]] = {
        "--dataset": _written(options.get("dataset")),
        "--test": _written(options.get("tests")),
        "--system": [spec for _, spec in _systems(options) if isinstance(spec, str)],
        "--set": [f"{target}={format_value(value)}" for target, value in settings.items()],
        "--plugin": listed(options.get("plugins")),
    }
    for name in ("submissions", "only", *SETTINGS, "show", "by", "device"):
        flag = "--" + name.replace("_", "-")
        values[flag] = [value for value in listed(options.get(name)) if value != "auto"]
    seeds = options.get("seeds")
    if isinstance(seeds, int):
        values["--seeds"] = [seeds]
    for flag, given in values.items():
        for value in given:
            words += [flag, str(value)]
    return shlex.join(words)


def listed(value: Any) -> list[Any]:
    """An option that takes none, one or several values, as a list."""
    if value is None:
        return []
    # A string, a pipeline and a data frame can all be iterated over, but each is one value.
    is_one = isinstance(value, str) or hasattr(value, "fit") or hasattr(value, "columns")
    return list(value) if isinstance(value, Iterable) and not is_one else [value]


def _written(datasets: Any) -> list[str | Path]:
    """Those that are specs or paths, and not objects."""
    return [spec for _, spec in _named(datasets) if isinstance(spec, str | Path)]


def _systems(options: Options) -> list[tuple[str | None, Any]]:
    given = options.get("systems")
    return [(None, given)] if _is_one_pair(given) else _named(given)


def _is_one_pair(given: Any) -> bool:
    """Whether it is one (featurizer, model) pair. Two specs, or two pairs, are two systems."""
    if not isinstance(given, tuple) or len(given) != 2:
        return False
    are_specs = all(isinstance(half, str) for half in given)
    holds_a_pair = any(isinstance(half, tuple) for half in given)
    return not are_specs and not holds_a_pair


def _named(specs: Any) -> list[tuple[str | None, Any]]:
    """Each spec with its name, which is None unless they were given as a mapping."""
    if isinstance(specs, Mapping):
        return list(specs.items())
    return [(None, spec) for spec in listed(specs)]
