"""The columns of probabilities in a table of answers."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiboard.data.readers.grid import Column, Grid, as_text
from sentiboard.data.readers.meanings import NO_CLASS, Meanings
from sentiboard.data.readers.names import key_of
from sentiboard.errors import InputError, Question, unknown

Request = Column | bool | Mapping[Any, Column] | None
Floats = NDArray[np.float64]

ADVICE = "; mend the file, or ignore them"
_PREFIX = "p_"
_ROUNDING = 0.005  # how far a number that was cut to two decimals can be off
_MOST_ROUNDING = 0.05  # of a whole row, however many classes there are


def find_columns(grid: Grid, request: Request, meanings: Meanings) -> dict[int, str]:
    """Each column of probabilities, with the name of the class that it is for."""
    if request is None or request is False:
        return _with_prefix(grid, _PREFIX, meanings)
    if isinstance(request, Mapping):
        for name in map(as_text, request):
            if not meanings.knows(name):
                raise InputError(f"probabilities: {unknown('class', name, meanings.classes)}")
        return {grid.find(column): as_text(name) for name, column in request.items()}
    prefix = _PREFIX if request is True else request
    if isinstance(prefix, str):
        found = _with_prefix(grid, prefix, meanings)
        if found:
            return found
        if not grid.matching(prefix):
            example = prefix + meanings.classes[0]
            raise InputError(f"{grid.name} has no column {prefix!r}, and none such as {example!r}")
    column = grid.find(prefix)
    return {column: _class_of_lone_column(grid, column, meanings.classes)}


def _with_prefix(grid: Grid, prefix: str, meanings: Meanings) -> dict[int, str]:
    found = {}
    for column, title in enumerate(grid.header or []):
        if title.lower().startswith(prefix.lower()):
            name = title[len(prefix) :].lstrip("_.: ")
            if not meanings.knows(name):
                name = name.replace("_", " ")  # as in p_very_negative
            if meanings.knows(name):
                found[column] = name
    return found


def _class_of_lone_column(grid: Grid, column: int, classes: Sequence[str]) -> str:
    """The second of two classes, unless the title ends in a class, as `prob_negative` does."""
    if len(classes) != 2:
        raise InputError(f"one column of probabilities is enough for 2 classes, not {len(classes)}")
    title = " " + key_of(str(grid.spec(column))).replace("_", " ")
    named = [name for name in classes if title.endswith(" " + key_of(name).replace("_", " "))]
    return max(named, key=len) if named and grid.header else classes[1]


def read_probabilities(
    grid: Grid, columns: Mapping[int, str], rows: Sequence[int], meanings: Meanings
) -> Floats:
    """An array of (rows, classes), each row of which sums to 1.

    Columns that are renamed to one class add up. A dropped label's share goes to the classes in
    proportion to their own.
    """
    indices = meanings.of(columns.values(), grid.name)
    targets = [indices[name] for name in columns.values()]
    numbers = np.array([[_number(grid.columns[c][row]) for c in columns] for row in rows])
    missing = [index for index in range(len(meanings.classes)) if index not in targets]
    if len(targets) == 1 and len(missing) == 1:  # one of two classes implies the other
        _refuse_a_sibling(grid, next(iter(columns)), meanings)
        numbers = np.hstack([numbers, 1 - numbers])
        targets += missing
    elif missing:
        name = meanings.classes[missing[0]]
        raise _refusal(f"{grid.name} has no column of probabilities for the class {name!r}")

    def refuse_unless(is_sound: NDArray[np.bool_], fault: str) -> None:
        if not is_sound.all():
            row = rows[int(is_sound.argmin())]
            cells = ", ".join(repr(grid.columns[column][row][:20]) for column in list(columns)[:10])
            raise _refusal(
                f"{grid.name}, line {grid.lines[row]}: the probabilities {cells} {fault}"
            )

    slack = min(_ROUNDING * len(targets), _MOST_ROUNDING) + 1e-9
    refuse_unless(np.all(np.isfinite(numbers), axis=1), "are not all numbers")
    in_range = np.all((numbers >= 0) & (numbers <= 1 + slack), axis=1)
    refuse_unless(in_range, "are not all from 0 to 1; logits and percentages need converting")
    refuse_unless(np.abs(numbers.sum(axis=1) - 1) <= slack, "do not sum to 1")

    merged = np.zeros((len(rows), len(meanings.classes)))
    for place, target in enumerate(targets):
        if target != NO_CLASS:
            merged[:, target] += numbers[:, place]
    totals = merged.sum(axis=1)
    refuse_unless(totals > 0, "leave nothing for the dataset's classes")
    normalised: Floats = merged / totals[:, None]
    return normalised


def _refuse_a_sibling(grid: Grid, column: int, meanings: Meanings) -> None:
    """With classes 1 and 2, a `p_0` beside `p_1` shows that the columns count from elsewhere."""
    numbered = [re.fullmatch(r"(\D*)(\d+)", title) for title in grid.header or []]
    own = numbered[column] if numbered else None
    for other in numbered:
        if own and other and other[1] == own[1] and not meanings.knows(other[2]):
            raise _refusal(f"{grid.name} has a column {other[0]!r}, but {other[2]} is no class")


def refuse_confidences(grid: Grid, table: Floats, answers: NDArray[np.intp]) -> None:
    """A lone column often says how sure each answer is, and not how likely one class is."""
    first, second = table[answers == 0, 1], table[answers == 1, 1]
    is_one_sided = (table[:, 1] >= 0.5).all() or (table[:, 1] <= 0.5).all()
    if is_one_sided and len(first) and len(second) and first.max() > second.min():
        raise _refusal(
            f"the probabilities in {grid.name} favour one class even where the answer is the "
            "other, so they look like the confidence in each answer"
        )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _refusal(cause: str) -> Question:
    return Question(cause + ADVICE, [{"probabilities": False}])
