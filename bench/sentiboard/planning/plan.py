"""A board becomes rows of keyed fits. Nothing is trained, and nothing printed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from sentiboard.boards.board import Board, DatasetSpec, RowSpec
from sentiboard.boards.notation import Call
from sentiboard.boards.settings import settings_to_try
from sentiboard.data.folds import Handling, fold_for
from sentiboard.errors import InputError, located
from sentiboard.folders import anonymous
from sentiboard.keys.digests import digest
from sentiboard.planning import refusals
from sentiboard.planning.ensembles import check_ensemble, is_an_ensemble, plan_ensemble
from sentiboard.planning.fits import FitMaker
from sentiboard.planning.overrides import overridden
from sentiboard.planning.planned import Candidate, PlannedRow
from sentiboard.planning.resolver import Resolver, Source, missing_downloads
from sentiboard.planning.rows import columns_of, describe_further_set, describe_row, sees_phrases
from sentiboard.planning.scored_files import peek_by_name, scored_files
from sentiboard.planning.submitted import as_submitted, fault_of
from sentiboard.plugins.components import Component
from sentiboard.plugins.parameters import TRAINING_PARAMETERS
from sentiboard.plugins.system import System
from sentiboard.running.preparing import Prepared
from sentiboard.running.preparing_tests import TestRequest
from sentiboard.store.records import Failure

_TRIAL_SEEDS = 3

Settings = dict[str, System]  # a row's system under each setting. An untuned row has one, called ""


class CheckedBoard(NamedTuple):
    sources: list[Source]
    tests: list[Source]
    systems: list[tuple[RowSpec, Settings]]
    ensembles: list[RowSpec]
    metric: Component
    faults: dict[str, str]  # by name, the rows that cannot be built. Each has a stand-in's system


def check_board(board: Board, resolver: Resolver) -> CheckedBoard:
    """Refuse every mistake that shows without data, before anything is downloaded."""
    if not board.datasets:
        raise InputError("no dataset is named; give a board, such as quickstart, or --dataset")
    if not board.systems:
        raise InputError("no system is named; give a board, or --system 'ngrams + logreg'")
    board = overridden(board, resolver)
    metric, *_ = [resolver.metric(name) for name in (board.metric, *board.show)]
    sources = [resolver.source(spec) for spec in board.datasets]
    tests = [_checked_test(spec, resolver) for spec in board.tests]
    board.refuse_if_too_large(folds=sum(source.handling.folds or 1 for source in sources))
    systems = []
    ensembles = []
    faults = {}
    for spec in board.systems:
        if is_an_ensemble(spec, resolver.registry):
            ensembles.append(spec)
            continue
        try:
            systems.append(_checked_row(spec, board, resolver))
        except InputError as error:
            fault = fault_of(spec, error, resolver.registry)
            if fault is None:
                raise
            faults[spec.name] = anonymous(fault)
            stand_in = replace(spec, calls=(Call("majority"),))
            systems.append((spec, {"": resolver.system(stand_in)}))
    for spec in ensembles:
        check_ensemble(spec, {row.name: list(settings.values()) for row, settings in systems})
    return CheckedBoard(sources, tests, systems, ensembles, metric, faults)


def _checked_row(spec: RowSpec, board: Board, resolver: Resolver) -> tuple[RowSpec, Settings]:
    spec = as_submitted(spec, resolver.registry)
    with located(spec.place):
        settings = settings_to_try(spec, board.budget)
    return spec, {name: resolver.system(one) for name, one in settings.items()}


def _checked_test(spec: DatasetSpec, resolver: Resolver) -> Source:
    source = resolver.source(spec)
    for name in sorted(TRAINING_PARAMETERS):
        if getattr(source.handling, name) != getattr(Handling(), name):
            with located(spec.place):
                raise InputError(f"the test set {spec.name} is only scored, so it takes no {name}")
    return source


def plan(
    board: Board,
    resolver: Resolver,
    card: Callable[[System], str | None],
    *,
    download: bool = True,
    scoring: bool = True,
) -> list[PlannedRow]:
    """`card` names the GPU that a system is to use, if any."""
    checked = check_board(board, resolver)
    rows = []
    for source in checked.sources:
        planner = _DatasetPlanner(board, checked, resolver, source, card, download)
        data = planner.data
        lacks_split = data and board.score not in data.split_digests
        if scoring and lacks_split and not source.handling.scores_train:
            raise InputError(f"{source.spec.name} has no {board.score} split; use --score dev")
        own = [row for spec, settings in checked.systems for row in planner.rows(spec, settings)]
        if data:
            refusals.refuse_impossible_samples(source, data, own)
        rows += own + [plan_ensemble(spec, own) for spec in checked.ensembles]
    refusals.refuse_rows_that_never_run([spec for spec, _ in checked.systems], rows)
    refusals.refuse_columns_that_never_show(board, resolver, rows)
    return rows


def _failed(stand_in: PlannedRow, spec: RowSpec, fault: str) -> PlannedRow:
    """A row that says the same about the data as its stand-in, and has no fits."""
    written = spec.submission.name if spec.submission else spec.spec
    failures = dict.fromkeys(stand_in.seeds, Failure(message=fault))
    return replace(
        stand_in, row=structs.replace(stand_in.row, spec=written, failures=failures), fits=()
    )


@dataclass
class _DatasetPlanner:
    """Plans the rows of one dataset. A dry run has no `data` if that would need a download."""

    board: Board
    checked: CheckedBoard
    resolver: Resolver
    source: Source
    card: Callable[[System], str | None]
    download: bool

    def __post_init__(self) -> None:
        self.handling = self.source.handling
        self.tests = {test.spec.name: test for test in self.checked.tests}
        self.components = [c for one in (self.source, *self.checked.tests) for c in one.components]
        self.data: Prepared | None = None
        if self.download or not missing_downloads(self.components):
            self._load()

    def _load(self) -> None:
        home = self.resolver.prepared(self.source)
        with located(f"dataset {self.source.spec.name}"):
            self.metric = self.resolver.metrics.load(self.board.metric, home.classes, home.order)
        own_fold = fold_for(self.handling, self.board.score, home.split_digests, seed=0)
        self.stops_on_dev = own_fold.stop is not None
        some_row_sees_phrases = self.board.hides_phrases or any(
            sees_phrases(self.source, spec, system)
            for spec, settings in self.checked.systems
            for system in settings.values()
        )
        self.hides_phrases = home.has_node_labels and some_row_sees_phrases
        self.data = replace(home, tests=self._further_sets(home))
        self.scored_files = scored_files(self.source, self.checked.tests, home, self.board.score)

    def _further_sets(self, home: Prepared) -> dict[str, Prepared]:
        """Every row meets the same examples, so what any row may learn from is left out for all."""
        tests = {}
        for name, test in self.tests.items():
            request = TestRequest(
                score=self.board.score,
                seen_splits=("train", "dev") if self.stops_on_dev else ("train",),
                sees_phrases=self.hides_phrases,
                balanced_trees=bool(self.handling.trees or test.handling.trees),
            )
            tests[name] = self.resolver.prepared_test(test, home, request)
        return tests

    def rows(self, spec: RowSpec, settings: Settings) -> list[PlannedRow]:
        numbers = range(self.handling.folds or 1)
        if untuned := settings.get(""):
            rows = [self._with_one_setting(spec, untuned, number) for number in numbers]
        elif self.handling.resample:
            # Each seed scores examples that the others train on, so each must choose for itself.
            seeds = spec.seeds or self.board.seeds
            rows = [self._tuned(replace(spec, seeds=(seed,)), settings, seed) for seed in seeds]
        else:
            rows = [self._tuned(spec, settings, number) for number in numbers]
        if rows[0].row.skipped:
            return rows[:1]
        fault = self.checked.faults.get(spec.name)
        if spec.submission and self.data and not fault:
            fault = peek_by_name(settings.values(), self.scored_files)
        if fault:
            return [_failed(planned, spec, fault) for planned in rows]
        return [replace(planned, is_submitted=bool(spec.submission)) for planned in rows]

    def _tuned(self, spec: RowSpec, settings: Settings, number: int) -> PlannedRow:
        """`number` is that of the fold. Under resampling a fold has the number of its seed."""
        candidates = []
        for setting, system in settings.items():
            final = self._with_one_setting(spec, system, number)
            if not final.fits:
                return replace(final, row=structs.replace(final.row, spec=spec.spec))
            self._refuse_unfair_tuning(spec, system)
            maker = self._fit_maker(system, final.row.phrases)
            trials = maker.trials(final.seeds[:_TRIAL_SEEDS], number)
            candidates.append(Candidate(setting, tuple(trials), final))
        if self.handling.scores_train:
            candidates = self._as_one_method(candidates)
        first = candidates[0].final
        row = structs.replace(first.row, spec=spec.spec, choices=spec.choices)
        return replace(first, row=row, fits=(), candidates=tuple(candidates))

    def _as_one_method(self, candidates: list[Candidate]) -> list[Candidate]:
        """Folds may choose differently and still be one row, which is known by how it chooses."""
        first = candidates[0]
        trial_seeds = [fit.seed for fit in first.trials] if self.handling.folds else None
        method = digest([one.final.row.key_parts for one in candidates], trial_seeds)
        key_parts = first.final.row.key_parts | {"parameters": method}
        joined = []
        for candidate in candidates:
            row = structs.replace(candidate.final.row, key_parts=key_parts)
            joined.append(candidate._replace(final=replace(candidate.final, row=row)))
        return joined

    def _with_one_setting(self, spec: RowSpec, system: System, number: int) -> PlannedRow:
        row = describe_row(self.board, self.source, spec, system, self.data)
        row = structs.replace(row, fold=number)
        seeds = self._seeds(spec, system)
        needed = [*self.components, *system.components]
        missing = [] if self.download else missing_downloads(needed)
        if missing or not self.data:
            return PlannedRow(row, seeds, missing=tuple(one.target for one in missing))
        further = [
            describe_further_set(row, system, test, self.data.tests[name], self.hides_phrases)
            for name, test in self.tests.items()
        ]
        if row.skipped:
            return PlannedRow(row, seeds, further=tuple(further))
        scored = [fields for fields in further if not fields["skipped"]]
        maker = self._fit_maker(system, row.phrases)
        fits = maker.finals(seeds, number, [fields["split"] for fields in scored])
        for fields in scored:
            fields["columns"] = columns_of(fits, fields["split"])
            fields["files"] = self.resolver.files_of(self.tests[fields["split"]].components)
        row = structs.replace(
            row,
            lower_is_better=self.metric.sign < 0,
            key_parts=dict(fits[0].key_parts),
            files=self.resolver.files_of([*self.source.components, *system.components]),
            columns=columns_of(fits, row.split),
        )
        return PlannedRow(
            row, seeds, tuple(fits), data=self.data, metric=self.metric, further=tuple(further)
        )

    def _fit_maker(self, system: System, phrases: bool) -> FitMaker:
        assert self.data
        return FitMaker(
            board=self.board,
            resolver=self.resolver,
            source=self.source,
            data=self.data,
            system=system,
            stop_metric=self.checked.metric if system.asks_for("stop_metric") else None,
            card=self.card(system),
            phrases=phrases,
            scored_files=self.scored_files,
        )

    def _seeds(self, spec: RowSpec, system: System) -> tuple[int, ...]:
        """Given answers have a seed for each file, but one file can meet many resamples."""
        files = system.model.answer_sets
        if files > 1 or (files == 1 and not self.handling.resample):
            return tuple(range(files))
        return spec.seeds or self.board.seeds

    def _refuse_unfair_tuning(self, spec: RowSpec, system: System) -> None:
        if not (self.stops_on_dev or self.board.stop_fraction):
            raise InputError("tune needs examples to choose on, and stop_fraction = 0 leaves none")
        if self.metric.needs_probabilities and not system.model.has_probabilities:
            raise InputError(
                f"{spec.name} cannot be tuned by {self.board.metric}, since it has no probabilities"
            )
