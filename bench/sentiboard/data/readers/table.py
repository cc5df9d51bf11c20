"""A dataset from a file, a folder or a data frame."""

import gc
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples
from sentiboard.data.readers.cleaning import as_parses, stripped
from sentiboard.data.readers.escapes import are_escaped, unescaped
from sentiboard.data.readers.grid import Column, Grid, Reading, from_columns
from sentiboard.data.readers.labels import Classes
from sentiboard.data.readers.layouts import for_split, read_one, read_splits
from sentiboard.data.readers.names import Format
from sentiboard.data.readers.partitions import ask_about_groups
from sentiboard.data.readers.questions import completed
from sentiboard.data.readers.roles import Roles, splits_with_roles
from sentiboard.data.trees import Parse
from sentiboard.errors import InputError, Question

if TYPE_CHECKING:
    from pandas import DataFrame

    Source = Path | str | DataFrame
else:
    Source = Path  # all that a spec can give


def table(
    source: Source,
    text: Column | tuple[Column, ...] | None = None,
    label: Column | None = None,
    *,
    dev: Source | None = None,
    test: Source | None = None,
    labels: dict[Any, Any] | None = None,
    id: Column | None = None,
    group: Column | bool | None = None,
    split: Column | bool | None = None,
    format: Format | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    member: str | None = None,
    encoding: str | None = None,
    escapes: bool | None = None,
) -> Dataset:
    r"""Your own labelled texts: CSV, TSV, Excel, JSON, Parquet, Arrow, lines, trees or a folder.

    Whatever you leave out is worked out from the file, where that is plain.

    Parameters:
        source: The file or folder to read.
        text: The column of texts, by name or by number from 1. `text=(title, body)` joins several.
        label: The column of labels.
        dev: A file that holds the dev split.
        test: A file that holds the test split.
        labels: Renames labels, or drops their rows, as in `{1: negative, 2: negative, 3: none}`.
            Labels that it does not name stay as they are.
        id: The column of ids.
        group: A column such as the author, whose rows must stay together in one split. `false` says
            that there is none.
        split: The column that names each row's split. `false` says that there is none.
        format: The form of the file, if Sentiboard misjudges it. `texts` says that a folder has a
            file for each class.
        separator: The mark between columns, or between a label and its text.
        header: Whether the first row names the columns.
        sheet: Which sheet of a workbook to read.
        member: Which file of a `.zip` to read.
        encoding: The file's encoding, such as `"utf-8"`.
        escapes: Whether to decode `\n`, `\u2019` and the like in the texts.
    """
    arguments = dict(locals())
    collecting = gc.isenabled()
    gc.disable()  # millions of small lists would set it off again and again, to find nothing
    try:
        return _read(**arguments)
    except Question as question:
        question.__traceback__ = None  # it holds on to all that was read
        raise completed(question, lambda **choice: _read(**arguments | choice)) from None
    finally:
        if collecting:
            gc.enable()


def _read(
    source: Source,
    dev: Source | None,
    test: Source | None,
    text: Column | tuple[Column, ...] | None,
    labels: dict[Any, Any] | None,
    escapes: bool | None,
    **options: Any,
) -> Dataset:
    several = text if isinstance(text, tuple | list) else [text]
    reading = Reading([column for column in several if column is not None], **options)
    given = {split: own for split, own in [("dev", dev), ("test", test)] if own is not None}
    grids, roles = splits_with_roles(_grids(source, given, reading), reading)

    name = grids["train"].name
    every_label = chain.from_iterable(grids[s].columns[roles[s].label] for s in grids)
    classes = Classes(every_label, labels)
    classes.refuse_doubts(name, grids["train"].strays)
    if reading.group is None:
        chosen = roles["train"]
        ask_about_groups(grids, chosen.taken(), chosen.text[0], chosen.label)
    classes.remark(name, reading)
    if escapes is None:
        escapes = any(are_escaped(roles[split].texts(grid)) for split, grid in grids.items())

    splits = {}
    for split, grid in grids.items():
        grid = _labelled_rows(split, grid, roles[split].label, classes)
        splits[split] = _examples(grid, roles[split], classes, escapes, reading)
        if not any(splits[split].texts):
            raise InputError(f"every {split} text of {grid.name} is empty")
    known = Counter(splits["train"].labels)
    reading.count(name, list(known.values()).count(1), "classes with a single training example")
    for split, examples in splits.items():
        unseen = len([label for label in examples.labels if label not in known])
        reading.count(grids[split].name, unseen, f"{split} rows with a label that train never has")
    remarks = dict.fromkeys(reading.remarks)
    return Dataset(
        splits["train"],
        splits.get("dev"),
        splits.get("test"),
        classes=classes.names,
        remarks=remarks,
        renamed=classes.renamed(),
    )


def _grids(source: Source, given: dict[str, Source], reading: Reading) -> dict[str, Grid]:
    if isinstance(source, str | Path):
        grids = read_splits(_path(source), reading, given)
    else:
        grids = {"train": _frame(source)}
    for split, own in given.items():
        try:
            is_path = isinstance(own, str | Path)
            grids[split] = read_one(_path(own), reading) if is_path else _frame(own)
        except Question as question:
            raise for_split(question, split) from None
    return grids


def _path(source: Any) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return path.resolve() if path.is_dir() else path


def _frame(frame: Any) -> Grid:
    if not hasattr(frame, "columns"):
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}")
    if getattr(getattr(frame, "index", None), "name", None) not in (None, *frame.columns):
        frame = frame.reset_index()
    if hasattr(frame, "items"):  # pandas, where two columns may have one name
        return from_columns("the data frame", frame.items())
    return from_columns("the data frame", ((name, frame[name]) for name in frame.columns))


def _labelled_rows(split: str, grid: Grid, column: int, classes: Classes) -> Grid:
    """Without the rows whose label is blank or dropped."""
    cells = grid.columns[column]
    dropped = {label for label in set(cells) if not classes.of(label)}
    if not dropped:
        return grid
    blank = len([label for label in cells if not label.strip()])
    if blank and split != "train":
        cause = f"{blank:,} {split} rows of {grid.name} have no label"
        raise InputError(f"{cause}, so cannot be scored")
    rows = [row for row, label in enumerate(cells) if label not in dropped]
    if not rows:
        raise InputError(f"no {split} row of {grid.name} is left with a label")
    return grid.only(rows)


def _examples(
    grid: Grid, roles: Roles, classes: Classes, escapes: bool, reading: Reading
) -> Examples:
    raw = roles.texts(grid)
    if escapes:
        decoded = list(map(unescaped, raw))
        changed = _differences(raw, decoded)
        reading.count(grid.name, changed, r"texts with escapes such as \n decoded")
        raw = decoded
    texts = stripped(raw)
    reading.count(grid.name, _differences(raw, texts), "texts trimmed of spaces")
    reading.count(grid.name, texts.count(""), "empty texts kept")

    def trimmed(column: int | None) -> list[str] | None:
        return None if column is None else [cell.strip() for cell in grid.columns[column]]

    names = {label: classes.of(label) for label in classes.counts}
    labels = [names[label] for label in grid.columns[roles.label]]
    parses = _parses(texts, classes)
    content: dict[str, Any] = {"trees": parses} if parses else {"texts": texts}
    others = [n for n in range(len(grid.columns)) if n not in (*roles.text, roles.label)]
    return Examples(
        **content,
        labels=labels,
        ids=trimmed(roles.id),
        groups=trimmed(roles.group),
        columns={str(grid.spec(column)): grid.columns[column] for column in others},
    )


def _differences(these: Sequence[str], those: Sequence[str]) -> int:
    if these == those:
        return 0
    return len([this for this, that in zip(these, those, strict=True) if this != that])


def _parses(texts: list[str], classes: Classes) -> list[Parse]:
    """The texts as trees, if every one is a tree. Nodes' labels go the way of the roots'."""
    parses = as_parses(texts)
    with suppress(InputError):
        names = {label: classes.of(label) for label in {x for p in parses for x in p.labels}}
        return [replace(parse, labels=[names[x] for x in parse.labels]) for parse in parses]
    return []
