"""A dataset from a file, a folder or a data frame."""

import gc
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentiboard.data.dataset import Dataset, Examples
from sentiboard.data.readers.escapes import are_escaped, unescaped
from sentiboard.data.readers.folders import read_one, read_splits
from sentiboard.data.readers.grid import Column, Format, Grid, Reading, from_columns
from sentiboard.data.readers.labels import Classes
from sentiboard.data.readers.names import key_of
from sentiboard.data.readers.partitions import rows_by_split
from sentiboard.data.readers.questions import completed
from sentiboard.data.readers.roles import Roles, Wanted, ask_about_groups, roles_of
from sentiboard.data.trees import Parse, parse_tree
from sentiboard.errors import InputError, Question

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
    """Your own labelled texts: CSV, TSV, Excel, JSON, Parquet, Arrow, lines, trees or a folder.

    Columns go by name, or by number from 1, and are inferred where that is plain. `labels` renames
    classes or drops them, as in {1: negative, 2: negative, 3: none}. `group=false` and
    `split=false` ignore a column that seems to hold groups or splits.
    """
    arguments = dict(locals())
    collecting = gc.isenabled()
    gc.disable()  # millions of small lists would set it off again and again, to find nothing
    try:
        return _read(arguments)
    except Question as question:
        question.__traceback__ = None  # it holds on to all that was read
        raise completed(question, lambda **choice: _read(arguments | choice)) from None
    finally:
        if collecting:
            gc.enable()


def _read(arguments: dict[str, Any]) -> Dataset:
    """`arguments` are those of `table`."""
    text = arguments["text"]
    several = text if isinstance(text, tuple | list) else [text]
    texts = [column for column in several if column is not None]
    others = [arguments[role] for role in ("label", "id", "group", "split")]
    options = ("format", "separator", "header", "sheet", "member", "encoding")
    reading = Reading(**{option: arguments[option] for option in options}, names=texts + others)
    given = {split: arguments[split] for split in ("dev", "test") if arguments[split] is not None}
    grids = _grids(arguments["source"], given, reading)
    roles = roles_of(grids, Wanted(texts, *others), reading)
    parts = _parts(grids, roles)

    name = grids["train"].name
    classes = Classes(chain.from_iterable(p.labels for p in parts.values()), arguments["labels"])
    classes.refuse_doubts(name, grids["train"].strays)
    if arguments["group"] is None:
        ask_about_groups(grids, roles["train"])
    del grids  # the other columns may be large
    escapes = arguments["escapes"]
    if escapes or (escapes is None and any(are_escaped(part.texts) for part in parts.values())):
        for part in parts.values():
            before = part.texts
            part.texts = list(map(unescaped, before))
            changed = _differences(before, part.texts)
            reading.count(part.name, changed, r"texts with escapes such as \n decoded")
    return _dataset(name, parts, classes, reading)


def _grids(source: Source, given: dict[str, Source], reading: Reading) -> dict[str, Grid]:
    if isinstance(source, str | Path):
        grids = read_splits(_path(source), reading, given)
    else:
        grids = {"train": _frame(source)}
    for split, own in given.items():
        try:
            grids[split] = (
                read_one(_path(own), reading) if isinstance(own, str | Path) else _frame(own)
            )
        except Question as question:  # another path is then this split's, and not the source's
            choices = [{split: c["source"]} if "source" in c else c for c in question.choices]
            raise Question(question.cause, choices) from None
    return grids


def _path(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return path.resolve() if path.is_dir() else path


def _frame(frame: Any) -> Grid:
    if not hasattr(frame, "columns"):
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}")
    if getattr(getattr(frame, "index", None), "name", None) not in (None, *frame.columns):
        frame = frame.reset_index()
    pairs = frame.items() if hasattr(frame, "items") else ((n, frame[n]) for n in frame.columns)
    return from_columns("the data frame", ((name, list(cells)) for name, cells in pairs))


@dataclass
class _Part:
    """The cells that matter, in one split."""

    name: str
    texts: Sequence[str]
    labels: Sequence[str]
    ids: Sequence[str] | None
    groups: Sequence[str] | None

    def only(self, rows: list[int]) -> "_Part":
        def picked(cells: Sequence[str]) -> list[str]:
            return [cells[row] for row in rows]

        ids = picked(self.ids) if self.ids else None
        groups = picked(self.groups) if self.groups else None
        return _Part(self.name, picked(self.texts), picked(self.labels), ids, groups)


def _parts(grids: dict[str, Grid], roles: dict[str, Roles]) -> dict[str, _Part]:
    parts: dict[str, _Part] = {}
    for split, grid in grids.items():
        own = roles[split]
        pieces = [grid.columns[column] for column in own.text]
        texts = pieces[0] if len(pieces) == 1 else list(map(" ".join, zip(*pieces, strict=True)))
        ids = None if own.id is None else grid.columns[own.id]
        groups = None if own.group is None else grid.columns[own.group]
        whole = _Part(grid.name, texts, grid.columns[own.label], ids, groups)
        if split in parts:
            raise Question(f"both a column and a file give the {split} split", [{"split": False}])
        if own.split is None:
            parts[split] = whole
        else:
            parts = {name: whole.only(r) for name, r in rows_by_split(grid, own.split).items()}
    if "train" not in parts:
        cause = f"no row of {grids['train'].name} is in the training split"
        raise Question(cause, [{"split": False}])
    return parts


def _dataset(name: str, parts: dict[str, _Part], classes: Classes, reading: Reading) -> Dataset:
    unused = sorted(classes.mapping.keys() - map(key_of, classes.counts))
    if unused:
        reading.remarks.append(f"{name}: labels= names {', '.join(unused)}, which no row has.")
    for what, count in classes.changes().items():
        reading.count(name, count, what)
    splits = {split: _examples(split, part, classes, reading) for split, part in parts.items()}
    known = Counter(splits["train"].labels)
    reading.count(name, list(known.values()).count(1), "classes with a single training example")
    for split, examples in splits.items():
        unseen = len([label for label in examples.labels if label not in known])
        reading.count(parts[split].name, unseen, f"{split} rows with a label that train never has")
    remarks = dict.fromkeys(reading.remarks)
    return Dataset(
        **splits, classes=classes.names, note="", remarks=remarks, renamed=classes.renamed()
    )


def _examples(split: str, part: _Part, classes: Classes, reading: Reading) -> Examples:
    if split != "train":
        blank = len([label for label in part.labels if not label.strip()])
        if blank:
            raise InputError(
                f"{blank:,} {split} rows of {part.name} have no label, so cannot be scored"
            )
    names = {label: classes.of(label) for label in set(part.labels)}
    if not all(names.values()):
        part = part.only([row for row, label in enumerate(part.labels) if names[label]])
    texts = [text.replace("\r\n", "\n").strip(_SPACES) for text in part.texts]
    reading.count(part.name, _differences(texts, part.texts), "texts trimmed of spaces")
    if texts and not any(texts):
        raise InputError(f"every {split} text of {part.name} is empty")
    reading.count(part.name, texts.count(""), "empty texts kept")
    ids = part.ids and [cell.strip() for cell in part.ids]
    groups = part.groups and [cell.strip() for cell in part.groups]
    labels = map(names.get, part.labels)
    parses = _parses(texts, classes)
    if parses:
        return Examples(trees=parses, labels=labels, ids=ids, groups=groups)
    return Examples(texts=texts, labels=labels, ids=ids, groups=groups)


def _differences(these: Sequence[str], those: Sequence[str]) -> int:
    return len([this for this, that in zip(these, those, strict=True) if this != that])


def _parses(texts: list[str], classes: Classes) -> list[Parse]:
    """The texts as trees, if every one is a tree. Nodes' labels go the way of the roots'."""
    with suppress(InputError):
        if all(text.startswith("(") for text in texts) and any(t.endswith("))") for t in texts):
            parses = list(map(parse_tree, texts))
            names = {label: classes.of(label) for label in {x for p in parses for x in p.labels}}
            return [replace(parse, labels=[names[x] for x in parse.labels]) for parse in parses]
    return []
