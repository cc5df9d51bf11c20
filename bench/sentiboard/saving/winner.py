"""`save`: from the name of a leaderboard's row to a saved model."""

import dataclasses
import logging
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from sentiboard.boards.options import Paths, listed
from sentiboard.errors import InputError, RunError, printable, unknown
from sentiboard.folders import DEFAULT_RESULTS
from sentiboard.keys.reads import parts_of
from sentiboard.planning.metrics import Metrics
from sentiboard.planning.plan import plan
from sentiboard.planning.replanning import board_of, with_a_hint
from sentiboard.planning.resolver import Resolver
from sentiboard.reports.leaderboard import Leaderboard
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.running.devices import available_cores
from sentiboard.running.fit import Fit
from sentiboard.running.pool import Pool
from sentiboard.running.site import ThisMachine, card_for
from sentiboard.running.trained import TrainedSystem
from sentiboard.saving import folder
from sentiboard.saving.card import Standing, training_of
from sentiboard.saving.fitting import trained_in_a_worker
from sentiboard.saving.retraining import retrained
from sentiboard.store.records import Row
from sentiboard.store.results_folder import find_manifests, stores_in

_MOST_THREADS = 8
_MOST_FILES = 5  # that a caution names
_IN_PYTHON = "In Python, `save` takes the dataset as data=, or a result of `fit` in place of a name"

log = logging.getLogger("sentiboard")


def save(
    row: str | TrainedSystem,
    output: str | Path,
    *,
    results: str | Path = DEFAULT_RESULTS,
    tag: str | None = None,
    dataset: str | None = None,
    data: Any = None,
    seed: int = 0,
    device: str = "auto",
    plugins: Paths = (),
    replace: bool = False,
) -> TrainedSystem:
    """Train a row of the newest leaderboard on all its labelled examples, and write it to a folder.

    `dataset` picks among several. If the board ran on a data frame or a `Dataset`, give that again
    as `data`. A result of `fit` may stand for the row, and is written as it is.
    """
    output = Path(output).expanduser()
    folder.check_target(output, replace)
    if isinstance(row, TrainedSystem):
        folder.write(row, output, None, replace)
        return row

    manifests = find_manifests(stores_in(results), listed(tag))
    table, result = _find(Leaderboard(manifests, Metrics(listed(plugins))), row, dataset)
    rows = [_with_its_setting(member) for member in result.members or [result]]
    try:
        boards = [board_of(own, [seed], data) for own in rows]
    except InputError as error:
        raise InputError(f"{row} cannot be trained: {with_a_hint(error)}. {_IN_PYTHON}") from None
    with Pool(threads=boards[0].threads) as pool:
        resolver = Resolver(pool, listed(plugins))
        card = card_for(device, ThisMachine(pool))
        try:
            fits = [_on_idle_cores(plan(board, resolver, card)[0].fits[0]) for board in boards]
        except InputError as error:
            raise InputError(f"{row} cannot be trained: {with_a_hint(error)}") from None
        source = resolver.source(boards[0].datasets[0])
        log.warning("Training %s on %s", printable(row), printable(result.row.dataset))
        try:
            system = retrained(fits, partial(trained_in_a_worker, source=source, pool=pool))
        except RunError as error:
            raise InputError(f"{row} failed in training: {error}") from None
    _take_along(_undeclared_files(result), system)
    standing = _standing(table, result, rows, fits)
    folder.write(system, output, standing, replace)
    for line in [training_of(system, standing), *standing.cautions]:
        log.warning("%s", printable(line))
    return system


def _find(leaderboard: Leaderboard, name: str, dataset: str | None) -> tuple[Table, Result]:
    places = [
        (table, result)
        for table in leaderboard.tables
        for result in table.results
        if not result.row.further_set
    ]
    named = [(table, result) for table, result in places if result.system == name]
    if not named:
        raise unknown("row", name, dict.fromkeys(result.system for _, result in places))
    by_dataset = {result.row.dataset: (table, result) for table, result in named}
    if dataset is None and len(by_dataset) > 1:
        raise InputError(f"choose with --dataset where to train {name}: {', '.join(by_dataset)}")
    if dataset is not None and dataset not in by_dataset:
        raise unknown("dataset", dataset, by_dataset)
    table, result = named[0] if dataset is None else by_dataset[dataset]
    if any(one.row.answer_sets for one in [result, *result.members]):
        raise InputError(f"{name} replays answers that were made elsewhere, so it has no model")
    if not result.answers:
        raise InputError(f"{name} has no finished run on this leaderboard: {result.status}")
    return table, result


def _with_its_setting(result: Result) -> Row:
    """Where each fold was tuned by itself, the setting that most of them chose."""
    tuned = list(result.tuned.values()) or [result.row]
    ((favourite, _),) = Counter(row.chosen for row in tuned).most_common(1)
    return next(row for row in tuned if row.chosen == favourite)


def _on_idle_cores(fit: Fit) -> Fit:
    """Only a transformer gains from more threads. It is known by the memory that it asks for."""
    if not fit.system.model.memory_per_byte:
        return fit
    return dataclasses.replace(fit, threads=min(available_cores(), _MOST_THREADS))


def _has_changed(row: Row, fit: Fit) -> bool:
    return any(row.key_parts.get(part) != fit.key_parts[part] for part in ("code", "files"))


def _undeclared_files(result: Result) -> list[Path]:
    reads = [parts_of(name) for one in [result, *result.members] for name in one.row.reads]
    paths = {Path(target) for kind, target in reads if kind == "file"}
    return sorted(path for path in paths if path.is_file())


def _take_along(files: list[Path], system: TrainedSystem) -> None:
    """A file beside a plugin is saved with its code, which may well find it by `__file__`."""
    for plugin, code in system.plugin_files.items():
        assert plugin.file
        beside_it = [file for file in files if file.is_relative_to(plugin.file.parent)]
        code.stamps |= dict.fromkeys(beside_it, "")


def _standing(table: Table, result: Result, rows: list[Row], fits: list[Fit]) -> Standing:
    """There is a row and a fit for each member of an ensemble."""
    row, fit = rows[0], fits[0]
    cautions = [f"About the data: {row.note}."] if row.note else []
    if row.key_parts.get("data") != fit.key_parts["data"]:
        cautions.append("The data has changed since the board was run, or is now read differently.")
    if any(map(_has_changed, rows, fits, strict=True)):
        cautions.append("Its code or one of its files has changed since the board was run.")
    if files := _undeclared_files(result):
        names = ", ".join(file.name for file in files[:_MOST_FILES])
        cautions.append(
            f"A plugin used {names} without declaring it. Elsewhere it will find only those that "
            "lie beside its code, and only through __file__. A parameter annotated as a Path "
            "always works."
        )
    return Standing(
        row=result.system,
        dataset=row.dataset_spec,
        labelled=sum(fit.data.counts.values()),
        metric=table.metric.title,
        score=result.scores(table.metric).mean,
        interval=table.interval(result, table.metric),
        seeds=len(result.seeds),
        scored=result.examples,
        trained_on=result.trained_on,
        rows=len(table.finished),
        cautions=cautions,
    )
