"""The Python API. The command line is a thin skin over it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Unpack, cast, overload

from sentiboard.boards.options import Options, Paths, board_from, command_line, listed
from sentiboard.boards.specs import parse_datasets
from sentiboard.data.dataset import Dataset
from sentiboard.data.downloads import Download
from sentiboard.data.folds import TRAIN, Fold
from sentiboard.data.parts import Picker
from sentiboard.errors import InputError, RunError, printable, unknown
from sentiboard.folders import DEFAULT_RESULTS
from sentiboard.invocation import Invocation
from sentiboard.keys import cache
from sentiboard.keys.watching import note_loaded
from sentiboard.planning.forecast import Forecast, forecast
from sentiboard.planning.metrics import Metrics
from sentiboard.planning.plan import check_board, plan
from sentiboard.planning.planned import PlannedRow, trials_of
from sentiboard.planning.resolver import Resolver, Source
from sentiboard.planning.shards import parse_shard, refuse_unmergeable
from sentiboard.planning.tuning import settled
from sentiboard.plugins.system import System
from sentiboard.reports.leaderboard import Leaderboard
from sentiboard.reports.selection import Selection
from sentiboard.running.pool import InProcess, Pool
from sentiboard.running.runner import Runner
from sentiboard.running.site import Site, ThisMachine, card_for
from sentiboard.running.stored import StoredRuns
from sentiboard.running.trained import TrainedSystem
from sentiboard.saving.fitting import trained_in_a_worker
from sentiboard.store.records import giveaway_note
from sentiboard.store.results_folder import Store, find_manifests, stores_in
lazy from sentiboard.running.cluster.client import Cluster

log = logging.getLogger("sentiboard")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the leaderboard as far as it got."""

    def __init__(self, leaderboard: Leaderboard) -> None:
        super().__init__()
        self.leaderboard = leaderboard


class PartlyRefused(InputError):
    """Bad input that showed only in training, with the leaderboard of the rows that went on."""

    def __init__(self, message: str, leaderboard: Leaderboard) -> None:
        super().__init__(message)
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
    adds rows; each takes one, a list, or a mapping from names. A system is a spec, an estimator,
    or a (featurizer, model) pair of either. The other options are those of the command, by the
    same names. With `dry_run`, says what would be trained.
    """
    asked = board_from(board, options)
    options = cast(Options, {name: value for name, value in options.items() if value is not None})
    shard = parse_shard(str(options["shard"])) if "shard" in options else None
    results = Path(options.get("results", DEFAULT_RESULTS)).expanduser()
    # A debugger can change any result.
    store = Store.temporary() if options.get("debug") else Store(results)
    against = options.get("against")

    with _workplace(options, asked.threads) as (pool, site):
        plugins = [*listed(options.get("plugins")), *asked.plugin_folders]
        resolver = Resolver(pool, plugins, options.get("timeout"))
        card = card_for(options.get("device", "auto"), site)
        rows = plan(asked, resolver, card, download=not dry_run)
        _tell_how_data_was_read(rows)
        names = dict.fromkeys(planned.row.system for planned in rows)
        if against is not None and against not in names:
            raise unknown("row", against, names)
        if shard:
            refuse_unmergeable(rows)
        if dry_run:
            return forecast(rows, store, shard)
        invocation = Invocation(
            rows,
            Runner(site, StoredRuns(store), options.get("progress", True)),
            shard,
            board=asked.name,
            tag=str(options["tag"]) if "tag" in options else None,
            command=command_line(board, options),
        )
        interrupted = False
        try:
            invocation.run()
        except KeyboardInterrupt:
            interrupted = True
    manifest = invocation.manifest
    leaderboard = Leaderboard(
        [(store, manifest)],
        resolver.metrics,
        against=None if shard else against,
        computed=manifest.computed,
    )
    if interrupted:
        raise Interrupted(leaderboard)
    if invocation.refusals:
        raise PartlyRefused("\n".join(invocation.refusals), leaderboard)
    return leaderboard


def _tell_how_data_was_read(rows: list[PlannedRow]) -> None:
    datasets = {planned.row.dataset: planned.data for planned in rows if planned.data}
    lines = []
    for data in datasets.values():
        lines += [remark for one in (data, *data.tests.values()) for remark in one.remarks]
        if data.giveaways:
            lines.append(giveaway_note(data.giveaways))
    for line in dict.fromkeys(lines):  # each size of a curve was read from the same file
        log.warning("%s", printable(line))


@contextmanager
def _workplace(options: Options, threads: int) -> Iterator[tuple[Pool, Site]]:
    """Where the board is checked, and where it is trained."""
    jobs, timeout, debug = options.get("jobs"), options.get("timeout"), options.get("debug")
    if (jobs is not None and jobs < 1) or (timeout is not None and not timeout > 0):
        raise InputError("jobs and timeout should be above 0")
    if debug and "scheduler" in options:
        raise InputError("debug trains in this process, so it cannot use a scheduler")
    with (InProcess if debug else Pool)(threads=threads) as pool:
        site: Site = ThisMachine(pool, 1 if debug else jobs, timeout)
        if "scheduler" in options:
            if not find_spec("distributed"):
                raise InputError("a scheduler needs Dask: pip install 'sentiboard[cluster]'")
            site = Cluster(options["scheduler"], jobs, timeout)
        with closing(site):
            yield pool, site


def report(
    *folders: str | Path,
    tag: str | Iterable[str] | None = None,
    all: bool = False,
    only: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    metric: str | None = None,
    show: str | Iterable[str] = (),
    by: str | Iterable[str] = (),
    against: str | None = None,
    baseline: str | Path | None = None,
    tolerance: float = 0.01,
    plugins: Paths = (),
) -> Leaderboard:
    """The newest stored leaderboard of each folder, or the one with `tag`. Nothing is trained.

    `all` takes the latest row of each name from every leaderboard. `only` and `drop` pick rows.

    `metric` ranks it in place of the board's own, `show` adds further metrics, and `by` scores each
    value of a column. With a `baseline` folder, `regressions` lists the rows that may have got
    worse by `tolerance`.
    """
    stores = [store for folder in folders or [DEFAULT_RESULTS] for store in stores_in(folder)]
    if all and listed(tag):
        raise InputError("--all takes every leaderboard, and --tag picks some; give only one")
    sources = find_manifests(stores, [str(name) for name in listed(tag)])
    if all:
        sources = [(store, manifest) for store in stores for manifest in store.manifests()]
    metrics = Metrics(listed(plugins))
    selection = Selection(all, listed(only), listed(drop))
    leaderboard_of = partial(Leaderboard, metrics=metrics, metric=metric, selection=selection)
    options: dict[str, Any] = {"show": listed(show), "against": against, "by": listed(by)}
    if baseline is None:
        return leaderboard_of(sources, **options)
    earlier = find_manifests(stores_in(baseline), [])
    own = {(store.root.resolve(), manifest.id) for store, manifest in earlier}
    sources = [(store, one) for store, one in sources if (store.root.resolve(), one.id) not in own]
    if not sources:
        raise InputError("there are no results to judge but those of the baseline itself")
    leaderboard = leaderboard_of(sources, **options)
    leaderboard.hold_to(leaderboard_of(earlier), tolerance)
    return leaderboard


def fetch(board: str | Path | None = None, **options: Unpack[Options]) -> list[Path]:
    """Download whatever a board needs, and return where it all is."""
    asked = board_from(board, options)
    with Pool() as pool:
        resolver = Resolver(pool, [*listed(options.get("plugins")), *asked.plugin_folders])
        checked = check_board(asked, resolver)
    systems = [system for _, settings in checked.systems for system in settings.values()]
    parts: list[Source | System] = [*checked.sources, *checked.tests, *systems]
    files = [file for part in parts for component in part.components for file in component.files]
    return list(dict.fromkeys(file.fetch() for file in files if isinstance(file, Download)))


def load(dataset: Any, *, plugins: Paths = ()) -> Dataset:
    """A dataset by its spec, split as a board would split it. `train_size` is seed 0's sample."""
    spec = _only_one(parse_datasets(None, dataset))
    with Pool() as pool:
        resolver = Resolver(pool, listed(plugins))
        source = resolver.source(spec)
        prepared = resolver.prepared(source)
    loaded: Dataset = cache.load(prepared.full_path)
    if source.handling.train_size:
        fold = Fold(TRAIN, None, {}).sampled(source.handling, seed=0, share=0, stops=False)
        loaded.train = Picker(loaded.splits).pick(fold.train)
    # Files that differ only in how they were saved share a cache.
    loaded.remarks = (*prepared.remarks, *prepared.cautions)
    note_loaded(examples.fingerprints for examples in loaded.splits.values())
    return loaded


def fit(
    system: Any,
    dataset: Any,
    seed: int = 0,
    *,
    metric: str = "macro_f1",
    device: str = "auto",
    plugins: Paths = (),
) -> TrainedSystem:
    """Train one system as a board that scores test would. Nothing is scored or stored.

    So it leaves the dev and test examples out. `save` trains a row on them too.
    """
    board = board_from(
        None, Options(dataset=dataset, systems=[system], seeds=[seed], metric=metric)
    )
    with Pool() as pool, closing(ThisMachine(pool)) as site:
        resolver = Resolver(pool, listed(plugins))
        rows = plan(board, resolver, card_for(device, site), scoring=False)
        _tell_how_data_was_read(rows)
        if rows[0].row.folds:
            raise InputError("fit trains one model, and folds would train several; leave it out")
        planned = _tuned(_only_one(rows), site)
        only = replace(planned.fits[0], seed=seed)
        trained = trained_in_a_worker(only, resolver.source(board.datasets[0]), pool)
    labelled = sum(only.data.counts.values())
    if trained.trained_on != labelled:
        counts = f"{trained.trained_on:,} of the {labelled:,} labelled examples"
        log.warning("It was trained on %s, as on a board. `save` uses them all.", counts)
    return trained


def _tuned(planned: PlannedRow, site: Site) -> PlannedRow:
    """The row under the best of its settings, if it has several."""
    runner = Runner(site, StoredRuns(Store.temporary()), progress=False)
    trials = trials_of([planned])
    runner.run(trials)
    chosen = settled(planned, runner.stored)
    failures = [failure for trial in trials if (failure := runner.failure_of(trial))]
    failures += chosen.row.failures.values()
    if failures:
        raise RunError(f"a trial failed: {failures[0].message}")
    return chosen


def _only_one[T](items: list[T]) -> T:
    if len(items) != 1:
        raise InputError(f"the lists in that spec expand to {len(items)} choices; give one")
    return items[0]
