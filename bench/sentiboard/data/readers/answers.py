"""Matching a table of answers that were made elsewhere to the scored examples."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiboard.data.examples import Examples, text_hash
from sentiboard.data.readers import columns
from sentiboard.data.readers.escapes import unescaped
from sentiboard.data.readers.file_kinds import read_grid
from sentiboard.data.readers.grid import Column, Grid, Reading
from sentiboard.data.readers.meanings import NO_CLASS, Meanings
from sentiboard.data.readers.names import IDS, LABELS, TEXTS, key_of
from sentiboard.data.readers.probability_columns import (
    ADVICE,
    Floats,
    Request,
    find_columns,
    read_probabilities,
    refuse_confidences,
)
from sentiboard.data.sameness import wording
from sentiboard.errors import InputError, Question

_SAMPLE = 300  # rows that show whether a column holds the examples' texts
_ABOUT_ANSWERS = LABELS | {"response", "explanation", "reason", "reasoning", "rationale", "notes"}
_SAME_PROBABILITY = 0.01  # two rows for one example may differ by this much
_NO_FORMULA = "'"  # what a CSV handout puts before a cell that a spreadsheet would run

log = logging.getLogger("sentiboard")


def read_answers(
    path: Path, examples: Examples, classes: Sequence[str], **options: Any
) -> list[int]:
    """The class index that a table gives each example, or -1 for an answer that is no class.

    The options are those of `read_predictions`. Probabilities are ignored unless asked for.
    """
    options.setdefault("probabilities", False)
    answers, _ = read_predictions(path, examples, classes, **options)
    return answers


def read_predictions(
    path: Path,
    examples: Examples,
    classes: Sequence[str],
    *,
    id: Column | None = None,
    text: Column | bool | None = None,
    label: Column | bool | None = None,
    labels: Mapping[Any, Any] | None = None,
    probabilities: Request = None,
    renamed: Mapping[str, str] | None = None,
    ids_recur: bool = False,
) -> tuple[list[int], Floats | None]:
    """Each example's class index or -1, and an (examples, classes) array of any probabilities.

    Rows are matched by id, and any texts in the table must agree unless `text` is False. They are
    matched by text if `text` names a column, or if the examples or the table have no ids. If
    `ids_recur` in other splits, the table may have no ids but those of these examples.

    `probabilities` is the prefix of their columns, a mapping from class to column, or one column
    for the second of two classes. By default it is `p_`, and False ignores them. If the table has
    no answers, or `label` is False, each answer is the likeliest class.

    `labels` renames answers. `renamed` is the dataset's own renaming, which applies to the rest.
    """
    try:
        grid = read_grid(path, Reading(text=[text] if text else [], label=label, id=id))
    except Question as question:  # only `table` has the parameters that answer it
        raise InputError(f"{question.cause}; save it as a UTF-8 CSV file with a header") from None
    meanings = Meanings(classes, labels or {}, renamed or {})
    likelihoods = find_columns(grid, probabilities, meanings)
    named = [] if label is None or label is False else [grid.find(label)]
    has_ids = id is not None or (examples.ids is not None and not _has_only_texts(grid))
    if text is False or (text is None and has_ids):
        match = _by_id(grid, examples, id, [*named, *likelihoods], text is None, ids_recur)
    else:
        key = grid.find(text) if text is not None else columns.text_column(grid, named)
        match = _by_text(grid, examples, key)
    rows, owners = _rows(grid, match)

    others = _possible_answers(grid, [*match.columns, *likelihoods])
    table = None
    if likelihoods and probabilities is not False:
        try:
            table = read_probabilities(grid, likelihoods, rows, meanings)
        except Question as question:
            if probabilities is not None or not named:
                raise
            # Nobody asked for them, and the answers can be scored without.
            log.warning("Ignoring the p_ columns: %s", question.cause.removesuffix(ADVICE))
    if table is not None and (label is False or not (named or others)):
        answers = table.argmax(axis=1)
    elif named:
        answers = _answers(grid, named[0], rows, meanings)
    elif len(others) == 1 and (not likelihoods or columns.is_model_output(grid, others[0])):
        answers = _answers(grid, others[0], rows, meanings)
    elif len(others) == 1 and table is not None:
        answers = _answers(grid, others[0], rows, meanings)
        if np.any(table[np.arange(len(rows)), answers] < table.max(axis=1)):
            raise _which_column(grid, others, has_probabilities=True)  # it may be the gold labels
    else:
        raise _which_column(grid, others, has_probabilities=table is not None)

    if table is not None and len(likelihoods) == 1:
        refuse_confidences(grid, table, answers)
    differs = answers != answers[owners]
    if table is not None:
        differs |= np.abs(table - table[owners]).max(axis=1) > _SAME_PROBABILITY
    if differs.any():
        line = grid.lines[rows[differs.argmax()]]
        raise InputError(f"{grid.name}, line {line}: a second, different answer for an example")
    count = len(examples)
    return answers[:count].tolist(), None if table is None else table[:count]


@dataclass
class _Match:
    """The keys, ids or hashes of texts, on which examples and rows are matched."""

    wanted: Sequence[str]  # of each example
    given: Sequence[str]  # of each row
    columns: list[int]  # that served for this, and so hold no answers
    kind: str
    names: Sequence[str]  # of each example, for a message


def _has_only_texts(grid: Grid) -> bool:
    """As the answers to a handout have, if its ids were left out."""
    every = range(len(grid.columns))
    return bool(columns.named(grid, every, TEXTS)) and not columns.named(grid, every, IDS)


def _by_id(
    grid: Grid,
    examples: Examples,
    id: Column | None,
    taken: list[int],
    checks_texts: bool,
    ids_recur: bool,
) -> _Match:
    key = _id_column(grid, id)
    wanted, given = _comparable_ids(examples, grid.columns[key])
    if ids_recur and not set(given) <= set(wanted):
        raise InputError(
            f"the dataset's splits use the same ids, and {grid.name} has other ids than the "
            "scored examples, so it may answer another split; or match with text="
        )
    text_columns = _text_columns(grid, examples, taken=[key, *taken])
    if checks_texts:
        texts = dict(zip(wanted, examples.texts, strict=True))
        _refuse_other_texts(grid, text_columns, given, texts)
    return _Match(wanted, given, [key, *text_columns], "id", examples.ids or ())


def _by_text(grid: Grid, examples: Examples, key: int) -> _Match:
    given = _comparable_hashes(grid.columns[key], set(examples.hashes))
    return _Match(list(examples.hashes), given, [key], "text", examples.texts)


def _rows(grid: Grid, match: _Match) -> tuple[list[int], list[int]]:
    """Each example's first row, then any repeated rows; and the example that each is for."""
    examples = {key: number for number, key in enumerate(match.wanted)}
    first_rows: dict[str, int] = {}
    repeats = []
    for row, key in enumerate(match.given):
        if key in first_rows:
            repeats.append(row)
        elif key in examples:
            first_rows[key] = row
    missing = [number for number, key in enumerate(match.wanted) if key not in first_rows]
    if missing:
        raise InputError(
            f"{grid.name} has no answer for {len(missing):,} of the {len(match.wanted):,} scored "
            f"examples, such as the {match.kind} {match.names[missing[0]][:60]!r}"
        )
    rows = [first_rows[key] for key in match.wanted] + repeats
    return rows, [examples[match.given[row]] for row in rows]


def _answers(grid: Grid, column: int, rows: list[int], meanings: Meanings) -> NDArray[np.intp]:
    cells = grid.columns[column]
    indices = meanings.of(cells, grid.name)
    if set(indices.values()) == {NO_CLASS}:
        raise InputError(
            f"no answer in {grid.name}, such as {cells[0][:40]!r}, is one of the classes "
            f"{', '.join(meanings.classes[:20])}; map them with labels="
        )
    return np.array([indices[cells[row]] for row in rows], dtype=np.intp)


def _id_column(grid: Grid, id: Column | None) -> int:
    column = columns.id_column(grid, unique=False) if id is None else grid.find(id)
    if column is None:
        titles = ", ".join(map(grid.title, range(len(grid.columns))))
        raise InputError(f"{grid.name} has no plain id column; give id= or text= from: {titles}")
    return column


def _comparable_ids(examples: Examples, cells: Sequence[str]) -> tuple[list[str], list[str]]:
    """The examples' ids and the table's, after what a spreadsheet may have done to either."""
    if examples.ids is None:
        raise InputError("the dataset has no ids; name their column in it, or match with text=")
    wanted = [id.strip().removesuffix(".0") for id in examples.ids]
    known = set(wanted)
    given = [id.strip().removesuffix(".0") for id in cells]
    given = [id if id in known else id.removeprefix(_NO_FORMULA) for id in given]
    if len(known) < len(wanted):
        raise InputError("the scored examples' ids are not all different; match with text=")
    unpadded = [_without_leading_zeros(id) for id in wanted]
    if known <= set(given) or len(set(unpadded)) < len(wanted):
        return wanted, given
    return unpadded, [_without_leading_zeros(id) for id in given]


def _comparable_hashes(cells: Sequence[str], known: set[str]) -> list[str]:
    """The table may still have the escapes that were decoded when the dataset was read."""

    def hash_of(cell: str) -> str:
        as_typed = text_hash(cell)
        if as_typed in known:
            return as_typed
        bare = text_hash(cell.removeprefix(_NO_FORMULA))
        return bare if bare in known else text_hash(unescaped(cell))

    return list(map(hash_of, cells))


def _without_leading_zeros(id: str) -> str:
    return (id.lstrip("0") or "0") if id.isdigit() else id


def _text_columns(grid: Grid, examples: Examples, taken: Sequence[int]) -> list[int]:
    """The columns that are named like texts or hold some of the examples', or else any prose."""
    known = {wording(text) for text in examples.texts} - {""}

    def holds_known_texts(cells: Sequence[str]) -> bool:
        sample = cells[:: 1 + len(cells) // _SAMPLE]
        found = known.intersection(map(wording, sample))
        # A column of labels may meet a few one-word texts, such as "good".
        return len(found) > len(sample) / 20 and len(set(sample)) > len(sample) / 2

    free = [column for column in range(len(grid.columns)) if column not in taken]
    asked = [
        column
        for column in free
        if not columns.is_model_output(grid, column)
        and _ABOUT_ANSWERS.isdisjoint(columns.title_words(grid, column))
    ]
    named = columns.named(grid, asked, TEXTS - {"comment"})  # that may be the answerer's own
    found = [n for n in free if n in named or holds_known_texts(grid.columns[n])]
    return found or [column for column in asked if columns.is_prose(grid.columns[column])]


def _refuse_other_texts(
    grid: Grid, text_columns: list[int], ids: list[str], texts: Mapping[str, str]
) -> None:
    """Each row's text must be that of its id, though it may be cut short or set in a prompt."""
    wordings = {id: wording(text) for id, text in texts.items()}
    known = set(wordings.values())
    for column in text_columns:
        for line, id, cell in zip(grid.lines, ids, grid.columns[column], strict=True):
            if id not in texts:
                continue
            ours, theirs = wordings[id], wording(cell)
            if ours != theirs:
                theirs = wording(unescaped(cell))
            agrees = ours == theirs if theirs in known else theirs in ours or ours in theirs
            if not agrees:
                can_match = set(map(wording, grid.columns[column])) & known
                by_text = [{"text": grid.spec(column)}] if can_match else []
                raise Question(
                    f"{grid.name}, line {line}: its text is not that of the dataset's id {id!r}, "
                    "so it may answer another split or be numbered differently; text=false "
                    f"matches by id with no look at column {grid.title(column)}",
                    [*by_text, {"text": False}],
                )


def _possible_answers(grid: Grid, taken: Sequence[int]) -> list[int]:
    others = {"", "confidence", *IDS, *TEXTS}
    return [
        column
        for column in range(len(grid.columns))
        if column not in taken and not (grid.header and key_of(grid.header[column]) in others)
    ]


def _which_column(grid: Grid, candidates: list[int], has_probabilities: bool) -> InputError:
    """A file of answers may hold the gold labels too, under any name, so nothing is guessed."""
    if not candidates:
        return InputError(f"{grid.name} has no column of answers; name it with label=")
    titles = ", ".join(map(grid.title, candidates[:20]))
    cause = f"several columns of {grid.name} could be the answers; choose label= from: {titles}"
    choices = [{"label": grid.spec(column)} for column in candidates[:20]]
    if has_probabilities:
        cause += "; or label=false takes the likeliest class"
        choices.append({"label": False})
    return Question(cause, choices)
