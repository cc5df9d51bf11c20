"""The rows of a board, with a job and a key for every run."""

import logging
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import msgspec

from sentiboard.boards.board import Board, SystemSpec
from sentiboard.boards.candidates import candidates
from sentiboard.data.downloads import Download
from sentiboard.data.splits import Handling, Protocol
from sentiboard.errors import InputError, located, printable, unknown
from sentiboard.folders import anonymous
from sentiboard.keys.digests import digest
from sentiboard.planning.overrides import overridden
from sentiboard.planning.resolver import NamedSystem, Resolver, Source, missing_downloads
from sentiboard.plugins.components import Component
from sentiboard.running.devices import platform_name, processor
from sentiboard.running.job import Job
from sentiboard.running.preparing import Prepared
from sentiboard.running.site import Site
from sentiboard.store.records import Row, giveaway_note

DEVICES = ("auto", "cpu", "cuda")
_TRIAL_SEEDS = 3

log = logging.getLogger("sentiboard")


@dataclass
class PlannedRow:
    """A row without a job is skipped, awaits tuning or, in a dry run, its `missing` downloads."""

    row: Row
    seeds: tuple[int, ...]
    job: Job | None = None
    features_key: str | None = None  # None if each seed has features of its own
    environment: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    handling: Handling = field(default_factory=Handling)
    giveaways: list[str] = field(default_factory=list)
    options: list["Option"] = field(default_factory=list)

    def job_for(self, seed: int) -> Job:
        assert self.job is not None
        return replace(self.job, seed=seed)


class Option(NamedTuple):
    """One setting of a tuned row: the runs that try it, and those that follow if it wins."""

    setting: str
    trial: PlannedRow
    final: PlannedRow


class Contender(NamedTuple):
    spec: SystemSpec
    settings: dict[str, NamedSystem]  # one, called "", unless it is tuned
    choices: int


def check_board(board: Board, resolver: Resolver) -> tuple[list[Source], list[Contender]]:
    """Refuse every mistake that shows without data, before anything is downloaded."""
    if not board.datasets:
        raise InputError("no dataset is named; give a board, such as quickstart, or --dataset")
    if not board.systems:
        raise InputError("no system is named; give a board, or --system 'ngrams + logreg'")
    board = overridden(board, resolver)
    sources, contenders = [*map(resolver.source, board.datasets)], []
    for spec in board.systems:
        with located(spec.place):
            settings, choices = candidates(spec, board.budget)
        systems = {setting: resolver.system(system) for setting, system in settings.items()}
        contenders.append(Contender(spec, systems, choices))
    return sources, contenders


def plan(
    board: Board,
    resolver: Resolver,
    site: Site,
    device: str,
    *,
    download: bool = True,
    scoring: bool = True,
) -> list[PlannedRow]:
    if device not in DEVICES:
        raise unknown("device", device, DEVICES)
    sources, contenders = check_board(board, resolver)
    if device == "cuda" and not site.card:
        raise InputError("--device cuda was asked for, but torch finds no CUDA device")

    def planned_row(system: NamedSystem, trial: bool = False) -> PlannedRow:
        row = _row(board, source, system, data)
        seeds = _seeds(board, system, row)[: _TRIAL_SEEDS if trial else None]
        planned = PlannedRow(row, seeds, handling=source.handling)
        planned.giveaways = data.giveaways if data else []
        if not download:
            planned.missing = [*_missing(source), *_missing(system)]
        if data and not row.skipped and not planned.missing:
            card = site.card if "device" in system.supplied and device != "cpu" else None
            _add_job(planned, board, source, system, data, resolver, card, trial)
        return planned

    rows = []
    for source in sources:
        data = resolver.prepared(source) if download or not _missing(source) else None
        for remark in data.remarks if data else ():
            log.warning("%s", printable(remark))
        if data and data.giveaways:
            log.warning("%s", printable(giveaway_note(data.giveaways)))
        if scoring and data and not source.handling.resample and board.score not in data.splits:
            raise InputError(f"{source.spec.name} has no {board.score} split; use --score dev")
        for contender in contenders:
            if untuned := contender.settings.get(""):
                rows.append(planned_row(untuned))
                continue
            _refuse_unfair_tuning(board, source)
            options = [
                Option(setting, planned_row(system, trial=True), planned_row(system))
                for setting, system in contender.settings.items()
            ]
            rows.append(_tuned(contender, options))

    nothing_runs = all(planned.row.skipped for planned in rows)
    for position, (spec, *_) in enumerate(contenders):
        reasons = [planned.row.skipped for planned in rows[position :: len(contenders)]]
        if all(reasons) and (nothing_runs or not spec.may_skip):
            with located(spec.place):
                raise InputError(f"{spec.spec} cannot run: {reasons[0]}")
    return rows


def _refuse_unfair_tuning(board: Board, source: Source) -> None:
    if source.handling.resample:
        raise InputError(
            "tune cannot be used with resample: some seed scores each training example"
        )
    if board.score == "dev" and not board.stop_fraction:
        raise InputError("tune needs examples to choose on, and stop_fraction = 0 leaves none")


def _tuned(contender: Contender, options: list[Option]) -> PlannedRow:
    """The row until its setting is chosen. No run is ever stored under its keys."""
    waiting = next((option.final for option in options if not option.final.job), None)
    first = waiting or options[0].final
    row = msgspec.structs.replace(first.row, spec=contender.spec.spec, choices=contender.choices)
    row.runs = {seed: digest("untuned", key) for seed, key in row.runs.items()}
    return replace(first, row=row, job=None, options=[] if waiting else options)


def _missing(part: Source | NamedSystem) -> list[str]:
    return [download.target for download in missing_downloads(part.components)]


def _seeds(board: Board, system: NamedSystem, row: Row) -> tuple[int, ...]:
    """Answers made elsewhere have a seed for each file, but one file can meet many resamples."""
    if row.answer_sets > (1 if row.split == "resample" else 0):
        return tuple(range(row.answer_sets))
    return system.spec.seeds or board.seeds


def _row(board: Board, source: Source, system: NamedSystem, data: Prepared | None) -> Row:
    phrases = (source.handling.phrases or system.spec.phrases) and not system.model.answer_sets
    row = Row(
        dataset=source.spec.name,
        dataset_spec=str(source.spec.source),
        system=system.spec.name,
        spec=system.spec.spec,
        split="resample" if source.handling.resample else board.score,
        metric=board.metric,
        uses_node_labels=system.model.uses_node_labels or phrases,
        # A model that learns from every node meets each phrase already.
        phrases=phrases and not system.model.uses_node_labels,
        answer_sets=system.model.answer_sets,
    )
    if data is None:
        return row
    row.note, row.overlaps = data.note, data.overlaps
    row.remarks, row.cautions = [anonymous(remark) for remark in data.remarks], data.cautions
    row.giveaways = digest(data.giveaways) if data.giveaways else ""
    if row.uses_node_labels:
        row.overlaps = row.overlaps | data.phrase_overlaps
    if system.needs_trees and not data.parsed:
        row.skipped = f"it needs parse trees, which {row.dataset} does not have (or trees=balanced)"
    elif row.uses_node_labels and not data.has_node_labels:
        row.skipped = f"it needs phrase labels, which {row.dataset} does not have"
    elif row.uses_node_labels:
        row.skipped = data.phrase_leak
    return row


def _add_job(
    planned: PlannedRow,
    board: Board,
    source: Source,
    system: NamedSystem,
    data: Prepared,
    resolver: Resolver,
    card: str | None,
    trial: bool,
) -> None:
    row, featurizer, model = planned.row, system.featurizer, system.model
    stop_fraction = float(board.stop_fraction) if model.wants_dev or trial else None
    handling = source.handling
    job = planned.job = Job(
        data=data.path,
        classes=data.classes,
        renamed_labels=data.renamed,
        protocol=Protocol(
            score=row.split,
            stop_fraction=stop_fraction,
            split_seed=handling.split_seed,
            resample=handling.resample,
            phrases=row.phrases,
            trial=trial,
            node_labels=row.uses_node_labels,
            overlap=handling.overlap,
        ),
        featurizer=featurizer,
        model=model,
        view=system.view,
        metric=board.metric,
        device="cuda" if card else "cpu",
        threads=board.threads,
    )

    components = [*source.components, *system.components]
    # The dataset counts by its examples alone, whatever else lies in their folder.
    identities = [resolver.identity(component) for component in system.components]
    row.key_parts = {
        **{part: digest([identity[part] for identity in identities]) for part in identities[0]},
        "data": data.digest,
        "splits": digest(vars(job.protocol)),
        "metric": board.metric if "stop_metric" in system.supplied else "any",
        "harness": digest(resolver.harness.sources, resolver.harness.libraries),
        "python": platform_name(),
        "threads": str(board.threads),
        "device": card or "cpu",
    }
    row.files = {
        anonymous(file.target if isinstance(file, Download) else file.name): content
        for component in components
        for file, content in zip(component.files, resolver.digests(component), strict=True)
    }
    row.stop_fraction = float(board.stop_fraction)
    row.folders = [_folder_of(part.components) for part in (source, system)]
    row.runs = {seed: digest(row.key_parts, seed) for seed in planned.seeds}

    if not source.handling.resample and not (featurizer and featurizer.seeded):
        planned.features_key = digest(
            [data.digest, row.key_parts["splits"], system.view, job.device],
            [model.uses_node_labels, model.wants_dev],
            identities[-2] if featurizer else None,
            sorted(repr(plugin) for plugin in job.plugins if not plugin.builtin),
        )
    planned.environment = {
        "sentiboard": metadata.version("sentiboard"),
        **{name: row.key_parts[name] for name in ("python", "threads", "device")},
        "processor": processor(),
        **resolver.harness.libraries,
        **{name: version for c in components for name, version in c.code.libraries.items()},
    }


def _folder_of(components: list[Component]) -> str:
    """What the paths in their specs are relative to, if there are any."""
    for component in components:
        if any(isinstance(file, Path) for file in component.files):
            folder, here = component.call.folder.absolute(), Path.cwd()
            return anonymous(
                str(folder.relative_to(here) if folder.is_relative_to(here) else folder)
            )
    return "."
