"""A dataset from a file, a folder or a data frame."""

import gc
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentiboard.data.dataset import Dataset, Examples
from sentiboard.data.trees import Parse, parse_tree
from sentiboard.errors import InputError
from sentiboard.readers import columns
from sentiboard.readers.folders import read_one, read_splits
from sentiboard.readers.grid import Column, Format, Grid, Reading, from_columns
from sentiboard.readers.labels import Classes
from sentiboard.readers.names import key_of, split_of

if TYPE_CHECKING:
    from pandas import DataFrame

    Source = Path | str | DataFrame
else:
    Source = Path  # all that a spec can give

_SPACES = " \t\n\r\0"


def table(
    source: Source,
    text: Column | tuple[Column, ...] | None = None,
    label: Column | None = None,
    *,
    dev: Source | None = None,
    test: Source | None = None,
    labels: dict[Any, Any] | None = None,
    id: Column | None = None,
    group: Column | None = None,
    split: Column | None = None,
    format: Format | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    member: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Your own labelled texts: CSV, TSV, Excel, JSON, Parquet, lines, trees or a folder.

    Columns go by name, or by number from 1, and are inferred where that is plain. `labels` renames
    classes or drops them, as in {1: negative, 2: negative, 3: none}.
    """
    texts = [] if text is None else list(text) if isinstance(text, tuple | list) else [text]
    wanted = _Columns(texts, label, id, group, split)
    names = [*texts, label, id, group, split]
    reading = Reading(format, separator, header, sheet, member, encoding, names)
    collecting = gc.isenabled()
    gc.disable()  # millions of small lists would set it off again and again, to find nothing
    try:
        grids = (
            read_splits(_path(source), reading) if _is_path(source) else {"train": _frame(source)}
        )
        for name, given in (("dev", dev), ("test", test)):
            if given is not None:
                grids[name] = read_one(_path(given), reading) if _is_path(given) else _frame(given)
        return _dataset(grids, wanted, labels, reading)
    finally:
        if collecting:
            gc.enable()


@dataclass
class _Columns:
    text: list[Column]
    label: Column | None
    id: Column | None
    group: Column | None
    split: Column | None


@dataclass
class _Rows:
    """The cells that matter, in one file or one split."""

    name: str
    texts: Sequence[str]
    labels: Sequence[str]
    ids: Sequence[str] | None
    groups: Sequence[str] | None

    def only(self, rows: list[int]) -> "_Rows":
        lists = {k: v for k, v in vars(self).items() if k != "name" and v is not None}
        return replace(self, **{k: [v[row] for row in rows] for k, v in lists.items()})  # type: ignore[arg-type]


def _is_path(source: object) -> bool:
    return isinstance(source, str | Path)


def _path(source: Any) -> Path:
    if not (path := Path(source).expanduser()).exists():
        raise InputError(f"{path} does not exist")
    return path.resolve() if path.is_dir() else path


def _frame(frame: Any) -> Grid:
    if not hasattr(frame, "columns"):
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}")
    if getattr(getattr(frame, "index", None), "name", None) not in (None, *frame.columns):
        frame = frame.reset_index()
    pairs = frame.items() if hasattr(frame, "items") else ((n, frame[n]) for n in frame.columns)
    return from_columns("the data frame", ((name, list(cells)) for name, cells in pairs))


def _dataset(
    grids: dict[str, Grid], wanted: _Columns, mapping: Mapping[Any, Any] | None, reading: Reading
) -> Dataset:
    parts: dict[str, _Rows] = {}
    first = grids["train"]
    settled = _choose(first, wanted, "train", reading)
    for name, grid in grids.items():
        if (grid.header, len(grid.columns)) == (first.header, len(first.columns)):
            chosen = settled
        else:
            chosen = _choose(grid, _as_in_train(wanted, settled, first, grid), name, reading)
        for part, rows in _rows(grid, chosen, name).items():
            if parts.setdefault(part, rows) is not rows:
                raise InputError(f"both a column and a file give the {part} split")
    classes = Classes(chain.from_iterable(rows.labels for rows in parts.values()), mapping)
    classes.refuse_doubts()
    if unused := sorted(classes.mapping.keys() - map(key_of, classes.counts)):
        reading.remarks.append(
            f"{first.name}: labels= names {', '.join(unused)}, which no row has."
        )
    for what, count in classes.changes().items():
        reading.count(first.name, count, what)
    splits = {name: _examples(name, rows, classes, reading) for name, rows in parts.items()}
    if "train" not in splits:
        raise InputError(f"no row of {first.name} is in the training split")
    known = Counter(splits["train"].labels)
    reading.count(first.name, [*known.values()].count(1), "classes with a single training example")
    for name, examples in splits.items():
        unseen = sum(label not in known for label in examples.labels)
        reading.count(parts[name].name, unseen, f"{name} rows with a label that train never has")
    return Dataset(
        **splits,
        classes=classes.names,
        note="",
        renamed={k: classes.of(k) for k in classes.mapping},
        remarks=dict.fromkeys(reading.remarks),
    )


def _as_in_train(wanted: _Columns, settled: dict[str, Any], train: Grid, grid: Grid) -> _Columns:
    """Where another split has the columns that were inferred for train, it uses those."""

    def same(column: int) -> str | None:
        return (
            train.header[column] if train.header and grid.matching(train.header[column]) else None
        )

    text = wanted.text or [*filter(None, map(same, settled["text"]))]
    return replace(wanted, text=text, label=wanted.label or same(settled["label"]))


def _choose(grid: Grid, wanted: _Columns, split: str, reading: Reading) -> dict[str, Any]:
    """The index of each role's column. The text has a list of them."""
    found: dict[str, Any] = {
        role: None if column is None else grid.find(column)
        for role, column in vars(wanted).items()
        if role != "text" and not (role == "split" and split != "train")
    }
    found["text"] = [*map(grid.find, wanted.text)]
    if found["id"] is None:
        found["id"] = columns.id_column(grid)
    if split == "train" and found["split"] is None:
        found["split"] = columns.split_column(grid)
    taken = [column for role, column in found.items() if role != "text"]
    found["text"] = found["text"] or [columns.text_column(grid, taken)]
    if found["label"] is None:
        try:
            found["label"] = columns.label_column(grid, taken + found["text"])
        except InputError as error:
            hint = f". If it has no labels, give a labelled file as {split}" * (split != "train")
            raise InputError(f"{error}{hint}") from None
    if found["label"] in found["text"]:
        raise InputError(f"column {grid.title(found['label'])} cannot be both text and label")
    if found["label"] in grid.lists:
        raise InputError(f"{grid.name} gives an example several labels; it takes one")
    roles = {"text": " and ".join(map(grid.title, found["text"]))}
    roles |= {role: grid.title(n) for role, n in found.items() if isinstance(n, int)}
    chosen = ", ".join(f"{role} from column {title}" for role, title in roles.items())
    reading.remarks.append(f"{grid.name}: {len(grid.lines):,} rows; {chosen}.")
    return found


def _rows(grid: Grid, chosen: dict[str, Any], split: str) -> dict[str, _Rows]:
    pieces = [grid.columns[column] for column in chosen["text"]]
    texts = pieces[0] if len(pieces) == 1 else [*map(" ".join, zip(*pieces, strict=True))]
    ids, groups = (None if chosen[r] is None else grid.columns[chosen[r]] for r in ("id", "group"))
    rows = _Rows(grid.name, texts, grid.columns[chosen["label"]], ids, groups)
    if split != "train" or chosen["split"] is None:
        return {split: rows}
    cells, members = grid.columns[chosen["split"]], dict[str, list[int]]()
    splits = {cell: split_of(cell) for cell in {*cells}}
    for row, cell in enumerate(cells):
        if not (name := splits[cell]):
            raise InputError(
                f"{grid.name}, line {grid.lines[row]}: {cell!r} is not train, dev or test"
            )
        members.setdefault(name, []).append(row)
    return {name: rows.only(own) for name, own in members.items()}


def _examples(split: str, rows: _Rows, classes: Classes, reading: Reading) -> Examples:
    if split != "train" and (blank := sum(not label.strip() for label in rows.labels)):
        raise InputError(
            f"{blank:,} {split} rows of {rows.name} have no label, so cannot be scored"
        )
    names = {label: classes.of(label) for label in {*rows.labels}}
    if not all(names.values()):
        rows = rows.only([row for row, label in enumerate(rows.labels) if names[label]])
    texts = [text.replace("\r\n", "\n").strip(_SPACES) for text in rows.texts]
    reading.count(rows.name, sum(map(str.__ne__, texts, rows.texts)), "texts trimmed of spaces")
    if texts and not any(texts):
        raise InputError(f"every {split} text of {rows.name} is empty")
    reading.count(rows.name, texts.count(""), "empty texts kept")
    ids, groups = (cells and [cell.strip() for cell in cells] for cells in (rows.ids, rows.groups))
    given: dict[str, Any] = {"trees": t} if (t := _parses(texts, classes)) else {"texts": texts}
    return Examples(**given, labels=map(names.get, rows.labels), ids=ids, groups=groups)


def _parses(texts: list[str], classes: Classes) -> list[Parse]:
    """The texts as trees, if every one is a tree. Nodes' labels go the way of the roots'."""
    with suppress(InputError):
        if all(text.startswith("(") for text in texts) and any(t.endswith("))") for t in texts):
            parses = [*map(parse_tree, texts)]
            names = {label: classes.of(label) for label in {x for p in parses for x in p.labels}}
            return [replace(parse, labels=[names[x] for x in parse.labels]) for parse in parses]
    return []
