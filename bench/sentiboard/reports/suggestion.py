"""Suggesting cross-validation where the automatic split leaves few examples to score."""

import shlex
from dataclasses import replace

from sentiboard.reports.sheets import Sheet
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Manifest, Row

_ENOUGH_TO_SCORE = 500


def with_suggestion(sheet: Sheet, table: Table) -> Sheet:
    if not (table.row.had_no_splits and table.row.split == "test" and table.finished):
        return sheet
    first = table.finished[0]
    if table.examples.size >= _ENOUGH_TO_SCORE or not first.manifest:
        return sheet
    reason = f"Only {table.examples.size:,} examples are scored."
    notes = [*sheet.notes, f"{reason} Cross-validation would score them all:"]
    return replace(sheet, notes=notes, command=_with_folds(first.row, first.manifest))


def _with_folds(row: Row, manifest: Manifest) -> str:
    """The command that made the row, changed so that its dataset, and no other, has folds."""
    spec = row.dataset_spec
    if spec.startswith("<"):  # it was given as an object
        return "dataset.using(folds=5), or sentiboard.table(frame).using(folds=5)"
    component, _, arguments = spec.partition("(")
    if len({other.curve or other.dataset for other in manifest.rows}) == 1:
        return f"{manifest.command} --set {component}.folds=5"
    if row.curve or row.folders[0] != ".":  # its spec alone would lose the list, or the folder
        return f"Add folds=5 to the spec of {row.curve or row.dataset}."
    spec = f"{spec.removesuffix(')')}, folds=5)" if arguments else f"{component}(folds=5)"
    kept = []
    words = iter(shlex.split(manifest.command))
    for word in words:
        if word == "--dataset":
            next(words)  # its value
        else:
            kept.append(word)
    return shlex.join([*kept, "--dataset", spec])
