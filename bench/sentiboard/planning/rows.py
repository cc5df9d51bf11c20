"""What the results folder is told about a row."""

from pathlib import Path

from msgspec import structs

from sentiboard.boards.board import Board, RowSpec
from sentiboard.data.folds import scored_set
from sentiboard.folders import anonymous
from sentiboard.keys.digests import digest
from sentiboard.planning.resolver import Source
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.preparing import Prepared
from sentiboard.store.records import Row


def describe_row(
    board: Board, source: Source, spec: RowSpec, system: System, data: Prepared | None
) -> Row:
    """Without `data`, which a dry run may lack, only what the board itself says."""
    model = system.model
    asks_for_phrases = (source.handling.phrases or spec.phrases) and not model.answer_sets
    row = Row(
        dataset=source.spec.name,
        dataset_spec=str(source.spec.source),
        system=spec.name,
        spec=system.spec,
        split=scored_set(source.handling, board.score),
        metric=board.metric,
        stopped_by_metric=system.asks_for("stop_metric"),
        show=list(board.show),
        resample=source.handling.resample,
        uses_node_labels=model.uses_node_labels or asks_for_phrases,
        # A model that learns from every node meets each phrase already.
        phrases=asks_for_phrases and not model.uses_node_labels,
        answer_sets=model.answer_sets,
        stop_fraction=float(board.stop_fraction),
        folders=[_folder_of(source.components), _folder_of(system.components)],
    )
    if data is None:
        return row
    return structs.replace(
        row,
        order=list(data.order),
        note=data.note,
        remarks=[anonymous(remark) for remark in data.remarks],
        cautions=data.cautions,
        giveaways=digest(data.giveaways) if data.giveaways else "",
        overlaps=data.overlaps | data.phrase_overlaps if row.uses_node_labels else data.overlaps,
        skipped=_reason_to_skip(row, system, data),
    )


def _reason_to_skip(row: Row, system: System, data: Prepared) -> str | None:
    if system.needs_trees and not data.parsed:
        return f"it needs parse trees, which {row.dataset} does not have (or trees=balanced)"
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
