"""The readers for plugins that want less than a dataset."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sentiboard.data.dataset import Examples
from sentiboard.data.text import read_lines, read_text
from sentiboard.errors import InputError
from sentiboard.readers import columns
from sentiboard.readers.files import TABLES, read_grid, suffix_of
from sentiboard.readers.grid import Column, Grid, Reading, as_text
from sentiboard.readers.names import key_of


def read_texts(path: Path) -> Iterator[str]:
    """Unlabelled documents: a table's text column, a file's lines, or a folder's files."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        yield from (read_text(file) for file in files if not file.name.startswith("."))
    elif suffix_of(path) in TABLES:
        grid = read_grid(path, Reading())
        yield from grid.columns[columns.text_column(grid)]
    else:
        yield from (line for _, line in read_lines(path))


def read_answers(
    path: Path,
    examples: Examples,
    classes: Sequence[str],
    *,
    id: Column | None = None,
    text: Column | None = None,
    label: Column | None = None,
    labels: Mapping[Any, Any] | None = None,
    ids_recur: bool = False,
) -> list[int]:
    """The class index that a table gives each example, or -1 for an answer that is no class.

    Rows are matched by id, or by text if `text` is given, or the examples have no ids. If
    `ids_recur` in other splits, the table must show that it is about these examples.
    """
    grid = read_grid(path, Reading(names=[id, text, label]))
    taken = [] if label is None else [grid.find(label)]
    if by_id := text is None and (id is not None or examples.ids is not None):
        if examples.ids is None:
            raise InputError("the dataset has no ids; name their column in it, or match with text=")
        key = columns.id_column(grid, unique=False) if id is None else grid.find(id)
        if key is None:
            titles = ", ".join(map(grid.title, range(len(grid.columns))))
            raise InputError(
                f"{grid.name} has no plain id column; give id= or text= from: {titles}"
            )
        wanted, given = [*map(_id, examples.ids)], [*map(_id, grid.columns[key])]
        if len({*wanted}) < len(wanted):
            raise InputError("the scored examples' ids are not all different; match with text=")
        if not {*wanted} <= {*given} and len({*map(_unpadded, wanted)}) == len(wanted):
            wanted, given = [*map(_unpadded, wanted)], [*map(_unpadded, given)]
        if ids_recur:
            _refuse_another_split(grid, given, dict(zip(wanted, examples.hashes, strict=True)))
    else:
        key = columns.text_column(grid, taken) if text is None else grid.find(text)
        wanted, given = [*examples.hashes], [*Examples(texts=grid.columns[key]).hashes]

    renamed = {key_of(as_text(old)): key_of(as_text(new)) for old, new in (labels or {}).items()}
    indices = {key_of(name): index for index, name in enumerate(classes)}
    cells = grid.columns[taken[0] if taken else columns.answer_column(grid, [key])]
    answers: dict[str, int] = {}
    for line, name, cell in zip(grid.lines, given, map(key_of, cells), strict=True):
        if answers.setdefault(name, index := indices.get(renamed.get(cell, cell), -1)) != index:
            raise InputError(f"{grid.name}, line {line}: a second, different answer for an example")
    if missing := [row for row, name in enumerate(wanted) if name not in answers]:
        names = (examples.ids if by_id else None) or examples.texts
        raise InputError(
            f"{grid.name} has no answer for {len(missing):,} of the {len(wanted):,} scored "
            f"examples, such as the {'id' if by_id else 'text'} {names[missing[0]][:60]!r}"
        )
    if max(answers.values()) < 0:
        raise InputError(
            f"no answer in {grid.name}, such as {cells[0][:40]!r}, is one of the classes "
            f"{', '.join(classes[:20])}; map them with labels="
        )
    return [answers[name] for name in wanted]


def _refuse_another_split(grid: Grid, ids: list[str], hashes: dict[str, str]) -> None:
    fits = {*ids} <= hashes.keys()
    for column in grid.matching("text") + grid.matching("sentence") if fits else []:
        texts = Examples(texts=grid.columns[column]).hashes
        fits &= any(hashes[id] == text for id, text in zip(ids, texts, strict=True))
    if not fits:
        raise InputError(
            f"the dataset's splits use the same ids, and {grid.name} has other ids or texts than "
            "the scored examples, so it may answer another split; or match with text="
        )


def _unpadded(id: str) -> str:
    """As a spreadsheet would save it."""
    return id.lstrip("0") or "0" if id.isdigit() else id


def _id(cell: str) -> str:
    return cell.strip().removesuffix(".0")
