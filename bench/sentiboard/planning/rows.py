"""What the results folder is told about a row."""

from pathlib import Path
from typing import Any

from msgspec import structs

from sentiboard.boards.board import Board, RowSpec
from sentiboard.data.folds import scored_set
from sentiboard.folders import anonymous
from sentiboard.keys.digests import digest
from sentiboard.planning.resolver import Source
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.columns import column_names, record_name
from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared
from sentiboard.store.records import FurtherSet, Row


def describe_row(
    board: Board, source: Source, spec: RowSpec, system: System, data: Prepared | None
) -> Row:
    """Without `data`, which a dry run may lack, only what the board itself says."""
    model = system.model
    handling = source.handling
    has_phrases = sees_phrases(source, spec, system)
    has_our_size = source.spec.parameters.get("train_size") == handling.train_size
    row = Row(
        dataset=source.spec.name,
        dataset_spec=str(source.spec.source),
        system=spec.name,
        spec=system.spec,
        split=scored_set(handling, board.score),
        metric=board.metric,
        stopped_by_metric=system.asks_for("stop_metric"),
        show=list(board.show),
        by=list(board.by),
        resample=handling.resample,
        folds=handling.folds,
        train_size=handling.train_size,
        curve=source.spec.curve if has_our_size else "",
        uses_node_labels=has_phrases,
        # A model that learns from every node meets each phrase already.
        phrases=has_phrases and not model.uses_node_labels,
        answer_sets=model.answer_sets,
        stop_fraction=float(board.stop_fraction),
        folders=[_folder_of(source.components), _folder_of(system.components)],
    )
    if data is None:
        return row
    return structs.replace(
        row,
        order=list(data.order),
        had_no_splits=data.had_no_splits,
        note=data.note,
        about=data.about,
        remarks=[anonymous(remark) for remark in data.remarks],
        cautions=data.cautions,
        giveaways=digest(data.giveaways) if data.giveaways else "",
        overlaps=data.overlaps | data.phrase_overlaps if row.uses_node_labels else data.overlaps,
        skipped=_reason_to_skip(row, system, data),
    )


def describe_further_set(
    row: Row, system: System, source: Source, data: Prepared, hides_phrases: bool
) -> dict[str, Any]:
    """The fields in which the row of a further test set differs from the dataset's own `row`."""
    name = source.spec.name
    skipped = row.skipped
    if row.answer_sets:
        skipped = f"its answers are for {row.dataset}"
    elif system.needs_trees and not data.parsed:
        skipped = skipped or _lacks_trees(name)
    further_set = FurtherSet(
        spec=str(source.spec.source),
        folder=_folder_of(source.components),
        digest=data.digest,
        home_split=row.split,
        hides_phrases=hides_phrases,
        note=data.note,
        about=data.about,
    )
    return {
        "split": name,
        "further_set": further_set,
        "remarks": [anonymous(remark) for remark in data.remarks],
        "cautions": data.cautions,
        "giveaways": "",
        "overlaps": {},
        "columns": {},
        "skipped": skipped,
    }


def columns_of(fits: list[Fit], scored_set: str) -> dict[int, str]:
    if scored_set not in fits[0].fold.scored or not column_names(fits[0].data, scored_set):
        return {}
    return {fit.seed: record_name(fit, scored_set) for fit in fits}


def sees_phrases(source: Source, spec: RowSpec, system: System) -> bool:
    asks = (source.handling.phrases or spec.phrases) and not system.model.answer_sets
    return asks or system.model.uses_node_labels


def _lacks_trees(dataset: str) -> str:
    return f"it needs parse trees, which {dataset} does not have (or trees=balanced)"


def _reason_to_skip(row: Row, system: System, data: Prepared) -> str | None:
    if system.needs_trees and not data.parsed:
        return _lacks_trees(row.dataset)
    if row.uses_node_labels and not data.has_node_labels:
        return f"it needs phrase labels, which {row.dataset} does not have"
    return data.phrase_leak if row.uses_node_labels else None


def _folder_of(components: list[Component]) -> str:
    """What the paths in their specs are relative to, if there are any."""
    for component in components:
        if any(isinstance(file, Path) for file in component.files):
            folder = component.call.folder.absolute()
            if folder.is_relative_to(Path.cwd()):
                folder = folder.relative_to(Path.cwd())
            return anonymous(str(folder))
    return "."
