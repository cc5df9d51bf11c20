"""Mistakes in a board that show once its data is known, and still before any training."""

from collections import defaultdict

from sentiboard.boards.board import Board, RowSpec
from sentiboard.errors import InputError, located, unknown
from sentiboard.planning.planned import PlannedRow, trials_of
from sentiboard.planning.resolver import Resolver, Source
from sentiboard.running.columns import column_names
from sentiboard.running.preparing import Prepared


def refuse_rows_that_never_run(specs: list[RowSpec], rows: list[PlannedRow]) -> None:
    nothing_runs = all(planned.row.skipped for planned in rows)
    reasons = defaultdict(list)
    for planned in rows:
        reasons[planned.row.system].append(planned.row.skipped)
    for spec in specs:
        if all(reasons[spec.name]) and (nothing_runs or not spec.may_skip):
            with located(spec.place):
                raise InputError(f"{spec.spec} cannot run: {reasons[spec.name][0]}")


def refuse_columns_that_never_show(
    board: Board, resolver: Resolver, rows: list[PlannedRow]
) -> None:
    """Both further metrics and the columns of `by` must suit some dataset."""
    if any(planned.missing for planned in rows):
        return
    datasets = {(planned.data.classes, planned.data.order) for planned in rows if planned.data}
    resolver.metrics.refuse_unusable(board.show, datasets)
    known: dict[str, None] = {}
    for fit in (fit for planned in rows for fit in planned.likely_fits[:1]):
        for scored_set in fit.fold.scored:
            known |= dict.fromkeys(column_names(fit.data, scored_set))
    for name in board.by:
        if not known:
            raise InputError(f"cannot score by {name!r}: the examples have no further columns")
        if name not in known:
            raise unknown("column", name, known)


def refuse_impossible_samples(source: Source, data: Prepared, rows: list[PlannedRow]) -> None:
    """Draw the first seed's samples, since how many examples a fold leaves depends on groups."""
    size = source.handling.train_size
    if not size:
        return
    picker = data.picker()
    classes = len(set(picker.sets["train"].labels))
    with located(f"dataset {source.spec.name}"):
        if size < classes:
            raise InputError(f"train_size={size} is too few for {classes:,} classes")
        for planned in rows:
            for fit in [*planned.likely_fits[:1], *trials_of([planned])[:1]]:
                picker.pick(fit.fold.train)
