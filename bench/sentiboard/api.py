"""The Python API. The command line is a thin skin over it."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack, cast, overload

import joblib

from sentiboard.boards.board import Board, parse_datasets, parse_settings, parse_systems
from sentiboard.boards.files import read_board
from sentiboard.boards.notation import format_value
from sentiboard.data.dataset import Dataset
from sentiboard.data.downloads import Download
from sentiboard.errors import InputError, unknown
from sentiboard.folders import DEFAULT_RESULTS
from sentiboard.keys import cache
from sentiboard.planning.forecast import Forecast, forecast
from sentiboard.planning.plan import check_board, plan
from sentiboard.planning.resolver import Resolver
from sentiboard.planning.runner import Runner
from sentiboard.reports.leaderboard import Leaderboard
from sentiboard.runs.pool import Pool
from sentiboard.runs.trained import TrainedSystem, train
from sentiboard.store.folder import Store, find_manifests

T = TypeVar("T")
Paths = str | Path | Iterable[str | Path]


class Options(TypedDict, total=False):
    """The options of `sentiboard run`, by the same names. None means "not given"."""

    dataset: str | Dataset | Iterable[str] | Mapping[str, str | Dataset] | None
    systems: str | Iterable[str] | Mapping[str, str] | None
    seeds: int | Iterable[int] | None
    only: str | Iterable[str] | None
    score: str | None
    metric: str | None
    set: Mapping[str, Any] | Iterable[str] | None
    stop_fraction: float | None
    threads: int | None
    jobs: int | None
    device: str
    timeout: float | None
    plugins: Paths
    results: str | Path
    tag: str | None
    against: str | None
    progress: bool


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the leaderboard as far as it got."""

    def __init__(self, leaderboard: Leaderboard) -> None:
        super().__init__()
        self.leaderboard = leaderboard


@overload
def run(
    board: str | Path | None = None, *, dry_run: Literal[False] = False, **options: Unpack[Options]
) -> Leaderboard: ...
@overload
def run(
    board: str | Path | None = None, *, dry_run: Literal[True], **options: Unpack[Options]
) -> Forecast: ...
def run(
    board: str | Path | None = None, *, dry_run: bool = False, **options: Unpack[Options]
) -> Leaderboard | Forecast:
    """Train every run of a board that is not stored yet, and return the leaderboard.

    `board` is a shipped board's name or a path. `dataset` replaces its datasets, and `systems`
    adds rows; each takes a spec, a list of specs, or a mapping from names to specs. The other
    options are seeds, only, score, metric, set, stop_fraction, threads, jobs, device, timeout,
    plugins, results, tag, against and progress. With `dry_run`, says what would be trained.
    """
    settled = _board(board, options)
    options = cast(Options, {name: value for name, value in options.items() if value is not None})
    store = Store(Path(options.get("results", DEFAULT_RESULTS)).expanduser())
    jobs, timeout = options.get("jobs"), options.get("timeout")
    if (jobs is not None and jobs < 1) or (timeout is not None and not timeout > 0):
        raise InputError("jobs and timeout should be above 0")
    names = [system.name for system in settled.systems]
    if (against := options.get("against")) is not None and against not in names:
        raise unknown("row", against, names)
    with Pool(jobs or max(1, joblib.cpu_count() // settled.threads), settled.threads) as pool:
        resolver = Resolver(pool, _listed(options.get("plugins")))
        rows = plan(settled, resolver, options.get("device", "auto"), download=not dry_run)
        if dry_run:
            return forecast(rows, store)
        store.create()
        runner = Runner(rows, pool, store, timeout, options.get("progress", True))
        interrupted = False
        try:
            runner.run()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            tag = str(options["tag"]) if "tag" in options else None
            manifest = runner.manifest(settled.name, tag, _command(board, options))
            store.add(manifest.id, manifest)
    leaderboard = Leaderboard([(store, manifest)], against, manifest.computed)
    if interrupted:
        raise Interrupted(leaderboard)
    return leaderboard


def report(
    *folders: str | Path, tag: str | Iterable[str] | None = None, against: str | None = None
) -> Leaderboard:
    """The newest stored leaderboard of each folder, or the one with `tag`. Nothing is trained."""
    stores = [Store(Path(folder).expanduser()) for folder in folders or [DEFAULT_RESULTS]]
    return Leaderboard(find_manifests(stores, [*map(str, _listed(tag))]), against)


def fetch(board: str | Path | None = None, **options: Unpack[Options]) -> list[Path]:
    """Download whatever a board needs, and return where it all is."""
    with Pool() as pool:
        resolver = Resolver(pool, _listed(options.get("plugins")))
        sources, systems = check_board(_board(board, options), resolver)
    components = [c for s in sources for c in s.components] + [
        c for s in systems for c in s.components
    ]
    files = [file for component in components for file in component.files]
    return list(dict.fromkeys(file.fetch() for file in files if isinstance(file, Download)))


def load(dataset: str, *, plugins: Paths = ()) -> Dataset:
    """A dataset by its spec, split as a board would split it."""
    spec = _only_one(parse_datasets(None, dataset))
    with Pool() as pool:
        resolver = Resolver(pool, _listed(plugins))
        loaded: Dataset = cache.load(resolver.prepared(resolver.source(spec)).path)
    return loaded


def fit(
    system: str,
    dataset: str | Dataset,
    seed: int = 0,
    *,
    metric: str = "macro_f1",
    device: str = "auto",
    plugins: Paths = (),
) -> TrainedSystem:
    """Train one system as a board that scores test would. Nothing is scored or stored."""
    board = _board(None, Options(dataset=dataset, systems=system, seeds=[seed], metric=metric))
    with Pool() as pool:
        planned = _only_one(plan(board, Resolver(pool, _listed(plugins)), device, scoring=False))
        job = planned.job_for(seed)
        return pool.call(job.plugins, train, job, planned.row.spec)


def _board(name: str | Path | None, options: Options) -> Board:
    """The board as the options change it."""
    if strange := options.keys() - Options.__annotations__.keys():
        raise unknown("option", min(strange), Options.__annotations__)
    board = Board() if name is None else read_board(name)
    if datasets := _named(options.get("dataset")):
        board = board.with_datasets([d for pair in datasets for d in parse_datasets(*pair)])
    added = [system for pair in _named(options.get("systems")) for system in parse_systems(*pair)]
    board = replace(board, systems=board.systems + added)
    for target, value in parse_settings(options.get("set") or {}).items():
        board = board.with_setting(target, value)
    if only := _listed(options.get("only")):
        board = board.keeping([*only, *(system.name for system in added)])
    if (seeds := options.get("seeds")) is not None:
        board = board.with_seeds(seeds)
    settings: dict[str, Any] = {
        name: value
        for name, value in options.items()
        if name in ("score", "metric", "stop_fraction", "threads") and value is not None
    }
    return replace(board, **settings)


def _command(board: str | Path | None, options: Options) -> str:
    """The command line that makes the same runs, as far as a command line can."""
    words = ["sentiboard", "run", *map(str, _listed(board))]
    settings = parse_settings(options.get("set") or {})
    values = {
        "--dataset": [spec for _, spec in _named(options.get("dataset"))],
        "--system": [spec for _, spec in _named(options.get("systems"))],
        "--set": [f"{target}={format_value(value)}" for target, value in settings.items()],
        "--plugin": _listed(options.get("plugins")),
    }
    for name in ("only", "score", "metric", "stop_fraction", "threads", "device"):
        values[f"--{name.replace('_', '-')}"] = [
            v for v in _listed(options.get(name)) if v != "auto"
        ]
    if isinstance(seeds := options.get("seeds"), int):
        values["--seeds"] = [seeds]
    for flag, given in values.items():
        words += [word for value in given for word in (flag, str(value))]
    return shlex.join(words)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _named(specs: Any) -> list[tuple[str | None, Any]]:
    return (
        list(specs.items()) if isinstance(specs, Mapping) else [(None, s) for s in _listed(specs)]
    )


def _only_one(items: list[T]) -> T:
    if len(items) != 1:
        raise InputError(f"the lists in that spec expand to {len(items)} choices; give one")
    return items[0]
