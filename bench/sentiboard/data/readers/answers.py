"""Matching a table of answers that were made elsewhere to the scored examples."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sentiboard.data.dataset import Examples, text_hash
from sentiboard.data.readers import columns
from sentiboard.data.readers.escapes import unescaped
from sentiboard.data.readers.files import read_grid
from sentiboard.data.readers.grid import Column, Grid, Reading, as_text
from sentiboard.data.readers.names import IDS, TEXTS, key_of
from sentiboard.data.sameness import wording
from sentiboard.errors import InputError, Question

NO_CLASS = -1
_SAMPLE = 300  # rows that show whether a column holds the examples' texts


def read_answers(
    path: Path,
    examples: Examples,
    classes: Sequence[str],
    *,
    id: Column | None = None,
    text: Column | bool | None = None,
    label: Column | None = None,
    labels: Mapping[Any, Any] | None = None,
    renamed: Mapping[str, str] | None = None,
    ids_recur: bool = False,
) -> list[int]:
    """The class index that a table gives each example, or -1 for an answer that is no class.

    Rows are matched by id, and any texts in the table must agree unless `text` is False. They are
    matched by text if `text` names a column, or if the examples have no ids. If `ids_recur` in
    other splits, the table may have no ids but those of these examples.

    `labels` renames answers. `renamed` is the dataset's own renaming, which applies to the rest.
    """
    try:
        grid = read_grid(path, Reading(names=[id, text, label]))
    except Question as question:  # only `table` has the parameters that answer it
        raise InputError(f"{question.cause}; save it as a UTF-8 CSV file with a header") from None
    named_answers = [] if label is None else [grid.find(label)]
    has_ids = id is not None or examples.ids is not None
    if text is False or (text is None and has_ids):
        key = _id_column(grid, id)
        wanted, given = _comparable_ids(examples, grid.columns[key])
        if ids_recur and not set(given) <= set(wanted):
            raise InputError(
                f"the dataset's splits use the same ids, and {grid.name} has other ids than the "
                "scored examples, so it may answer another split; or match with text="
            )
        texts = dict(zip(wanted, examples.texts, strict=True))
        text_columns = _text_columns(grid, examples, taken=[key, *named_answers])
        if text is None:
            _refuse_other_texts(grid, text_columns, given, texts)
        taken, kind, names = [key, *text_columns], "id", examples.ids or ()
    else:
        key = columns.text_column(grid, named_answers) if text is None else grid.find(text)
        wanted = list(examples.hashes)
        given = _comparable_hashes(grid.columns[key], set(wanted))
        taken, kind, names = [key], "text", examples.texts

    cells = grid.columns[named_answers[0] if named_answers else _answer_column(grid, taken)]
    meanings = _meanings(grid.name, set(cells), classes, labels or {}, renamed or {})
    answers: dict[str, int] = {}
    for line, name, cell in zip(grid.lines, given, cells, strict=True):
        if answers.setdefault(name, meanings[cell]) != meanings[cell]:
            raise InputError(f"{grid.name}, line {line}: a second, different answer for an example")
    missing = [row for row, name in enumerate(wanted) if name not in answers]
    if missing:
        raise InputError(
            f"{grid.name} has no answer for {len(missing):,} of the {len(wanted):,} scored "
            f"examples, such as the {kind} {names[missing[0]][:60]!r}"
        )
    if set(answers.values()) == {NO_CLASS}:
        raise InputError(
            f"no answer in {grid.name}, such as {cells[0][:40]!r}, is one of the classes "
            f"{', '.join(classes[:20])}; map them with labels="
        )
    return [answers[name] for name in wanted]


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
    given = [id.strip().removesuffix(".0") for id in cells]
    if len(set(wanted)) < len(wanted):
        raise InputError("the scored examples' ids are not all different; match with text=")
    unpadded = [_without_leading_zeros(id) for id in wanted]
    if set(wanted) <= set(given) or len(set(unpadded)) < len(wanted):
        return wanted, given
    return unpadded, [_without_leading_zeros(id) for id in given]


def _comparable_hashes(cells: Sequence[str], known: set[str]) -> list[str]:
    """The table may still have the escapes that were decoded when the dataset was read."""
    hashes = [text_hash(cell) for cell in cells]
    return [
        as_typed if as_typed in known else text_hash(unescaped(cell))
        for cell, as_typed in zip(cells, hashes, strict=True)
    ]


def _without_leading_zeros(id: str) -> str:
    return (id.lstrip("0") or "0") if id.isdigit() else id


def _text_columns(grid: Grid, examples: Examples, taken: Sequence[int]) -> list[int]:
    """The columns that are called text or sentence, or that hold some of the examples' texts."""
    named = grid.matching("text") + grid.matching("sentence")
    known = {wording(text) for text in examples.texts} - {""}

    def holds_known_texts(cells: Sequence[str]) -> bool:
        sample = cells[:: 1 + len(cells) // _SAMPLE]
        found = known.intersection(map(wording, sample))
        # A column of labels may meet a few one-word texts, such as "good".
        return len(found) > len(sample) / 20 and len(set(sample)) > len(sample) / 2

    free = [column for column in range(len(grid.columns)) if column not in taken]
    return [column for column in free if column in named or holds_known_texts(grid.columns[column])]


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
                raise Question(
                    f"{grid.name}, line {line}: its text is not that of the dataset's id {id!r}, "
                    "so it may answer another split or be numbered differently; rows can be "
                    "matched by their text, or by id with no look at the text",
                    [{"text": _name_of(grid, column)}, {"text": False}],
                )


def _answer_column(grid: Grid, taken: Sequence[int]) -> int:
    """A file of answers may hold the gold labels too, under any name, so nothing is guessed."""
    others = {"", *IDS, *TEXTS}
    candidates = [
        column
        for column in range(len(grid.columns))
        if column not in taken and not (grid.header and key_of(grid.header[column]) in others)
    ]
    if not candidates:
        raise InputError(f"{grid.name} has no column of answers; name it with label=")
    if len(candidates) > 1:
        titles = ", ".join(map(grid.title, candidates[:20]))
        raise Question(
            f"several columns of {grid.name} could be the answers; choose label= from: {titles}",
            [{"label": _name_of(grid, column)} for column in candidates[:20]],
        )
    return candidates[0]


def _name_of(grid: Grid, column: int) -> Column:
    return grid.header[column] if grid.header else column + 1


def _meanings(
    file: str,
    cells: set[str],
    classes: Sequence[str],
    labels: Mapping[Any, Any],
    renamed: Mapping[str, str],
) -> dict[str, int]:
    """The class index that each distinct answer stands for."""
    indices = {key_of(name): index for index, name in enumerate(classes)}
    by_user = {key_of(as_text(old)): as_text(new) for old, new in labels.items()}
    by_dataset = {key_of(old): new for old, new in renamed.items()}
    meanings, doubtful = {}, {}
    for cell in sorted(cells):
        key = key_of(cell)
        name = key_of(by_user.get(key, by_dataset.get(key, cell)))
        if key in indices and key != name and key not in by_user:
            doubtful[cell] = by_dataset[key] or None
        meanings[cell] = indices.get(name, NO_CLASS)
    if doubtful:
        raise Question(
            f"the answer {min(doubtful)!r} in {file} is the name of a class, and also a label that "
            "the dataset renames; say whether the answers are the data's own labels, or classes",
            [
                {"labels": {**labels, **doubtful}},
                {"labels": {**labels, **{cell: cell for cell in doubtful}}},
            ],
        )
    return meanings
