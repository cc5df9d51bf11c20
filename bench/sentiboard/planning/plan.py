"""A board becomes rows of keyed fits. Nothing is trained, and nothing printed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from sentiboard.boards.board import Board, RowSpec
from sentiboard.boards.settings import settings_to_try
from sentiboard.errors import InputError, located
from sentiboard.planning.fits import fits_of
from sentiboard.planning.overrides import overridden
from sentiboard.planning.resolver import Resolver, Source, missing_downloads
from sentiboard.planning.rows import describe_row
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import Row

_TRIAL_SEEDS = 3


@dataclass(frozen=True)
class PlannedRow:
    """One system on one dataset.

    It has no fits if it is skipped, if its setting is still to be chosen from its `candidates`, or
    if a dry run finds downloads `missing`.
    """

    row: Row  # all that will be stored about it, but for how its runs went
    seeds: tuple[int, ...]
    fits: tuple[Fit, ...] = ()  # one for each seed
    candidates: tuple["Candidate", ...] = ()
    missing: tuple[str, ...] = ()
    data: Prepared | None = None
    metric: Metric | None = None  # the board's, on this dataset's classes


class Candidate(NamedTuple):
    """One setting of a tuned row: the fits that try it, and the row that follows if it wins."""

    setting: str
    trials: tuple[Fit, ...]
    final: PlannedRow


class CheckedBoard(NamedTuple):
    sources: list[Source]
    # For each row of the board, its system under each setting. An untuned one has one, called "".
    systems: list[tuple[RowSpec, dict[str, System]]]
    metric: Component


def check_board(board: Board, resolver: Resolver) -> CheckedBoard:
    """Refuse every mistake that shows without data, before anything is downloaded."""
    if not board.datasets:
        raise InputError("no dataset is named; give a board, such as quickstart, or --dataset")
    if not board.systems:
        raise InputError("no system is named; give a board, or --system 'ngrams + logreg'")
    board = overridden(board, resolver)
    metric, *_ = [resolver.metric(name) for name in (board.metric, *board.show)]
    sources = [resolver.source(spec) for spec in board.datasets]
    systems = []
    for spec in board.systems:
        with located(spec.place):
            settings = settings_to_try(spec, board.budget)
        systems.append((spec, {name: resolver.system(one) for name, one in settings.items()}))
    return CheckedBoard(sources, systems, metric)


def plan(
    board: Board,
    resolver: Resolver,
    card: Callable[[], str | None],
    *,
    download: bool = True,
    scoring: bool = True,
) -> list[PlannedRow]:
    """`card` names the GPU for systems that can use one. It is asked only if there are any."""
    checked = check_board(board, resolver)
    rows = []
    for source in checked.sources:
        is_at_hand = download or not missing_downloads(source.components)
        data = resolver.prepared(source) if is_at_hand else None
        if (
            scoring
            and data
            and not source.handling.resample
            and board.score not in data.split_digests
        ):
            raise InputError(f"{source.spec.name} has no {board.score} split; use --score dev")
        planner = _RowPlanner(board, resolver, source, data, checked.metric, card, download)
        rows += [planner.row(spec, systems) for spec, systems in checked.systems]
    _refuse_rows_that_never_run([spec for spec, _ in checked.systems], rows)
    _refuse_columns_that_never_show(board, resolver, rows)
    return rows


@dataclass
class _RowPlanner:
    """Plans the rows of one dataset."""

    board: Board
    resolver: Resolver
    source: Source
    data: Prepared | None
    metric_component: Component
    card: Callable[[], str | None]
    download: bool

    def __post_init__(self) -> None:
        self.metric = None
        if self.data:
            with located(f"dataset {self.source.spec.name}"):
                classes, order = self.data.classes, self.data.order
                self.metric = self.resolver.metrics.load(self.board.metric, classes, order)

    def row(self, spec: RowSpec, systems: dict[str, System]) -> PlannedRow:
        if untuned := systems.get(""):
            return self._with_one_setting(spec, untuned)
        self._refuse_unfair_tuning(spec, list(systems.values()))
        candidates = []
        for setting, system in systems.items():
            final = self._with_one_setting(spec, system)
            if not final.fits:
                return replace(final, row=structs.replace(final.row, spec=spec.spec))
            trials = self._fits(system, final.row.phrases, final.seeds[:_TRIAL_SEEDS], trial=True)
            candidates.append(Candidate(setting, trials, final))
        first = candidates[0].final
        row = structs.replace(first.row, spec=spec.spec, choices=spec.choices)
        return replace(first, row=row, fits=(), candidates=tuple(candidates))

    def _with_one_setting(self, spec: RowSpec, system: System) -> PlannedRow:
        row = describe_row(self.board, self.source, spec, system, self.data)
        seeds = self._seeds(spec, system)
        components = [*self.source.components, *system.components]
        missing = [] if self.download else missing_downloads(components)
        if row.skipped or missing or not self.metric:
            return PlannedRow(row, seeds, missing=tuple(one.target for one in missing))
        fits = self._fits(system, row.phrases, seeds)
        row = structs.replace(
            row,
            lower_is_better=self.metric.sign < 0,
            key_parts=dict(fits[0].key_parts),
            files=self.resolver.files_of(components),
        )
        return PlannedRow(row, seeds, fits, data=self.data, metric=self.metric)

    def _fits(
        self, system: System, phrases: bool, seeds: tuple[int, ...], trial: bool = False
    ) -> tuple[Fit, ...]:
        assert self.data
        return fits_of(
            self.board,
            self.resolver,
            self.source,
            self.data,
            system,
            seeds,
            stop_metric=self.metric_component if system.asks_for("stop_metric") else None,
            card=self.card() if system.asks_for("device") else None,
            phrases=phrases,
            trial=trial,
        )

    def _seeds(self, spec: RowSpec, system: System) -> tuple[int, ...]:
        """Given answers have a seed for each file, but one file can meet many resamples."""
        files = system.model.answer_sets
        if files > 1 or (files == 1 and not self.source.handling.resample):
            return tuple(range(files))
        return spec.seeds or self.board.seeds

    def _refuse_unfair_tuning(self, spec: RowSpec, systems: list[System]) -> None:
        if self.source.handling.resample:
            raise InputError(
                "tune cannot be used with resample: some seed scores each training example"
            )
        if self.board.score == "dev" and not self.board.stop_fraction:
            raise InputError("tune needs examples to choose on, and stop_fraction = 0 leaves none")
        needs_probabilities = self.metric and self.metric.needs_probabilities
        if needs_probabilities and not all(system.model.has_probabilities for system in systems):
            raise InputError(
                f"{spec.name} cannot be tuned by {self.board.metric}, since it has no probabilities"
            )


def _refuse_rows_that_never_run(specs: list[RowSpec], rows: list[PlannedRow]) -> None:
    nothing_runs = all(planned.row.skipped for planned in rows)
    for position, spec in enumerate(specs):
        reasons = [planned.row.skipped for planned in rows[position :: len(specs)]]
        if all(reasons) and (nothing_runs or not spec.may_skip):
            with located(spec.place):
                raise InputError(f"{spec.spec} cannot run: {reasons[0]}")


def _refuse_columns_that_never_show(
    board: Board, resolver: Resolver, rows: list[PlannedRow]
) -> None:
    datasets = {(planned.data.classes, planned.data.order) for planned in rows if planned.data}
    if not any(planned.missing for planned in rows):
        resolver.metrics.refuse_unusable(board.show, datasets)
