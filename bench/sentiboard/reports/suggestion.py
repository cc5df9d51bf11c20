"""Suggesting the next command: cross-validation for few examples, and stronger systems."""

import shlex
from dataclasses import replace
from itertools import pairwise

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


def after_the_starter(manifests: list[Manifest]) -> Sheet:
    """An empty sheet, unless these are the results of the starter board."""
    if [manifest.board for manifest in manifests] != ["starter"]:
        return Sheet()
    words = shlex.split(manifests[0].command)
    command = ["sentiboard", "run", "strong"]
    for flag, value in pairwise(words):
        is_about_the_data = flag == "--set" and value.startswith("table.")
        if flag in ("--dataset", "--test", "--plugin") or is_about_the_data:
            command += [flag, value]
    note = (
        "These systems are the quick ones. The board strong adds pretrained transformers, which "
        "often do better. It takes minutes, and needs the transformers extra:"
    )
    has_a_dataset = "--dataset" in command
    return Sheet(notes=[note], command=shlex.join(command)) if has_a_dataset else Sheet()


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
