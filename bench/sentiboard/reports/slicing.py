"""Scores for each value of one of the dataset's columns."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sentiboard.errors import InputError, unknown
from sentiboard.reports.answers import Answers, ScoredSet
from sentiboard.reports.breakdowns import SMALLEST_SLICE
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.scoring.prediction import Ints
from sentiboard.store.records import Columns

MOST_VALUES = 200

Rows = dict[str, Ints]  # the positions of the examples that have each value


class SliceScore(NamedTuple):
    mean: float | None = None
    margin: float | None = None
    low: float | None = None
    high: float | None = None


class Slice(NamedTuple):
    value: str
    examples: int  # under resampling, the mean over seeds
    scores: dict[Result, SliceScore]  # empty if the examples are too few


@dataclass(frozen=True)
class Slicing:
    column: str
    slices: list[Slice]  # the commonest values first
    further_values: int  # rarer ones, which are not listed


def slicing_of(table: Table, column: str) -> Slicing | None:
    """None if the table's examples lack that column."""
    every_answers = [one for result in table.finished for one in result.answers.values()]
    known: dict[ScoredSet, Rows] = {}
    rows: dict[ScoredSet, Rows] = {}
    for scored, records in dict.fromkeys((one.scored, tuple(one.columns)) for one in every_answers):
        is_new = not any(scored.matches(other) for other in known)
        if is_new and (own := _rows_by_value(scored, records, column)):
            known[scored] = own
    if not known:
        return None
    # A merged row may come from a folder without the column, and yet have the same examples.
    for scored in dict.fromkeys(one.scored for one in every_answers):
        rows[scored] = next((own for other, own in known.items() if other.matches(scored)), {})
    totals: Counter[str] = Counter()
    for scored, own in known.items():
        totals.update({value: len(positions) // scored.copies for value, positions in own.items()})
    values = sorted(totals, key=lambda value: (-totals[value], value))
    slices = []
    for value in values[:MOST_VALUES]:
        examples = round(totals[value] / len(known))
        scores = _scores(table, rows, value) if examples >= SMALLEST_SLICE else {}
        slices.append(Slice(value, examples, scores))
    return Slicing(column, slices, len(values) - len(slices))


def refuse_unknown_columns(tables: list[Table], asked: list[str]) -> None:
    """Each column must be in some table's examples."""
    firsts = [result.first for table in tables for result in table.finished]
    records = {(one.scored.store, name) for one in firsts for name in one.columns[:1]}
    for column in asked:
        if not firsts or any(store.read_column(name, column) for store, name in records):
            continue
        stored = [store.read(Columns, name) for store, name in records]
        if known := sorted({title for record in stored if record for title in record.cells}):
            raise unknown("column", column, known)
        if records:
            raise InputError(
                f"these results lack the column {column!r}, since their texts folder was left "
                "out; run the board again with --by, which trains nothing"
            )
        raise InputError(f"cannot score by {column!r}: these results have no further columns")


def _rows_by_value(scored: ScoredSet, records: tuple[str, ...], column: str) -> Rows:
    cells = [cell for name in records for cell in scored.store.read_column(name, column) or []]
    if len(cells) != len(scored.gold):
        return {}
    rows: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        rows.setdefault(cell, []).append(position)
    return {value: np.array(positions) for value, positions in rows.items()}


def _scores(table: Table, rows: dict[ScoredSet, Rows], value: str) -> dict[Result, SliceScore]:
    """A slice is judged just as a whole table is."""
    metric = table.metric
    smaller_sets: dict[ScoredSet, ScoredSet] = {}

    def within(answers: Answers) -> Answers:
        positions = rows[answers.scored][value]
        if answers.scored not in smaller_sets:
            smaller_sets[answers.scored] = answers.scored.at(positions)
        prediction = answers.prediction_for(metric).at(positions)
        return replace(answers, scored=smaller_sets[answers.scored], prediction=prediction)

    sliced = {}
    for result in table.scored:
        seeds = result.answers.items()
        own = {seed: within(one) for seed, one in seeds if value in rows[one.scored]}
        if own:
            sliced[result] = replace(result, answers=own, is_a_slice=True)
    if not sliced:
        return {}
    smaller = Table(list(sliced.values()), [metric.forgiving()])  # a class may be absent here
    scores = {}
    for result, part in sliced.items():
        estimate = smaller.estimate(part)
        margin = estimate.margin if estimate else None
        low, high = smaller.interval(part) or (None, None)
        scores[result] = SliceScore(part.scores(smaller.metric).mean, margin, low, high)
    return scores
