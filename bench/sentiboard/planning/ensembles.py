"""Rows that average other rows. They have no fits, since a report works them out."""

from collections import defaultdict

from msgspec import structs

from sentiboard.boards.board import RowSpec
from sentiboard.errors import InputError, located, unknown
from sentiboard.planning.planned import PlannedRow
from sentiboard.planning.registry import Registry
from sentiboard.plugins.system import System
from sentiboard.store.records import Row

SUMMARY = "The mean of other rows' probabilities, seed by seed. It trains nothing."
USAGE = 'It takes the names of two or more rows of the same board: ensemble(words, "my-rnn").'


def is_an_ensemble(spec: RowSpec, registry: Registry) -> bool:
    """A plugin that has a model of that name keeps it, unless it is one of a folder's."""
    is_written_so = [call.name for call in spec.calls] == ["ensemble"]
    rivals = [one.plugin for one in registry.named("ensemble") if one.kind == "model"]
    return is_written_so and all(rival.file in registry.files_of_folders for rival in rivals)


def check_ensemble(spec: RowSpec, systems: dict[str, list[System]]) -> None:
    """`systems` has each trained row of the board, under each of its settings."""
    with located(spec.place), located(spec.name):
        if spec.calls[0].kwargs or len(set(spec.members)) < 2:
            raise InputError('it takes the names of two or more rows: ensemble(words, "my-rnn")')
        if spec.seeds or spec.phrases:
            raise InputError("its seeds and training are those of its members, so it takes neither")
        for name in spec.members:
            if name not in systems:
                raise unknown("trained row", name, systems)
            if not all(system.model.has_probabilities for system in systems[name]):
                raise InputError(f"it averages probabilities, and {name} has none")


def plan_ensemble(spec: RowSpec, others: list[PlannedRow]) -> PlannedRow:
    """`others` are the rows of one dataset."""
    firsts = {planned.row.system: planned for planned in reversed(others)}
    seeds: dict[str, set[int]] = defaultdict(set)
    for planned in others:
        if planned.row.answer_sets != 1:  # one file of answers serves for every seed
            seeds[planned.row.system].update(planned.seeds)
    shared = [seeds[name] for name in spec.members if name in seeds]
    if shared and not set.intersection(*shared):
        with located(spec.place):
            raise InputError(f"the members of {spec.name} have no seed in common")
    members = [firsts[name] for name in spec.members]
    row = _row(spec, [member.row for member in members])
    return PlannedRow(row, seeds=(), further=members[0].further)


def _row(spec: RowSpec, members: list[Row]) -> Row:
    """What it says about the data is what its first member says."""
    return structs.replace(
        members[0],
        system=spec.name,
        spec=spec.spec,
        members=list(spec.members),
        stopped_by_metric=any(row.stopped_by_metric for row in members),
        uses_node_labels=any(row.uses_node_labels for row in members),
        answer_sets=min(row.answer_sets for row in members),
        key_parts={},
        columns={},
        choices=0,
    )
