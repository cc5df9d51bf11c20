"""Folders: which entries hold examples, and which of those are splits, shards or classes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from sentiboard.data.readers import class_files
from sentiboard.data.readers.entries import entries_of, leave_out
from sentiboard.data.readers.file_kinds import TABLES, read_grid, suffix_of
from sentiboard.data.readers.grid import Grid, Reading, stacked
from sentiboard.data.readers.lines import have_marked_labels, leading_labels
from sentiboard.data.readers.names import listed, name_of, split_of
from sentiboard.data.text import read_bytes, split_lines
from sentiboard.errors import InputError, Question


def read_splits(path: Path, reading: Reading, given: Collection[str] = ()) -> dict[str, Grid]:
    """The examples of each split but those `given` apart. What names no split is all train."""
    if not path.is_dir():
        return {"train": read_grid(path, reading)}
    name = name_of(path)
    entries = entries_of(path, reading)
    if len(entries) == 1:  # as an archive or a hub leaves it
        return read_splits(entries[0], reading, given)
    splits: dict[str, list[Path]] = {}
    for entry in entries:
        splits.setdefault(split_of(entry.name) or "", []).append(entry)
    others = splits.pop("", [])
    if not splits or (len(splits) == 1 and not others) or _are_classes(splits, others, reading):
        return {"train": _read(entries, name, reading)}
    if "train" not in splits:
        trains = others or splits.pop("dev")
        choices = [_with_other_splits({"source": train}, splits) for train in trains[:20]]
        raise Question(f"{name} has a dev or test split, but nothing named train", choices)
    leave_out(name, others + [e for split in given for e in splits.pop(split, [])], reading)
    grids = {}
    for split in sorted(splits, key=["train", "dev", "test"].index):
        try:
            grids[split] = _read(splits[split], f"{name}/{split}", reading)
        except Question as question:
            if split != "train":
                raise for_split(question, split) from None
            choices = [_with_other_splits(choice, splits) for choice in question.choices]
            raise Question(question.cause, choices) from None
    return grids


def read_one(path: Path, reading: Reading) -> Grid:
    if not path.is_dir():
        return read_grid(path, reading)
    entries = entries_of(path, reading)
    if len(entries) == 1 and entries[0].is_dir() and any(entries[0].glob("[0-9]*.txt")):
        return class_files.folder_per_class(entries, name_of(path), reading)  # just one class
    return _read(entries, name_of(path), reading)


def for_split(question: Question, split: str) -> Question:
    """A path that answers a question about dev or test is that split's, and not the source."""
    choices = [{split: c["source"]} if "source" in c else c for c in question.choices]
    return Question(question.cause, choices)


def _with_other_splits(choice: Mapping[str, Any], splits: dict[str, list[Path]]) -> dict[str, Any]:
    """A choice of training file, with the dev and test files whose names are nearest to its."""
    fuller = dict(choice)
    for split in ("dev", "test"):
        if split in splits and "source" in choice:
            by_name = {entry.name: entry for entry in splits[split]}
            fuller[split] = by_name[get_close_matches(choice["source"].name, by_name, cutoff=0)[0]]
    return fuller


def _are_classes(splits: dict[str, list[Path]], others: list[Path], reading: Reading) -> bool:
    """Whether `train` is a class like its neighbours `bus` and `plane`, since it has no labels."""
    named = [entry for entries in splits.values() for entry in entries]
    if not any(other.is_dir() == named[0].is_dir() for other in others):
        return False
    if not any(entry.is_dir() for entry in named):
        has_pairs = "train" in splits and len(named) > len(splits)  # as train.pos and train.neg
        return not has_pairs and not any(_is_table(entry, reading) for entry in named)
    inside = [entries_of(entry, Reading()) if entry.is_dir() else [entry] for entry in named]
    files = [file for entries in inside for file in entries]
    if any(file.is_dir() or suffix_of(file) in TABLES for file in files):
        return False
    # Beside a test folder, train/pos.txt is a class's file, and train/17.txt one of its texts.
    return len(splits) == 1 or all(re.search(r"\d", file.name) for file in files)


def _is_table(path: Path, reading: Reading) -> bool:
    if not _is_plain(path, reading):
        return True
    lines = _lines(path, replace(reading, remarks=[]))
    return have_marked_labels(lines) or bool(leading_labels(lines))


def _is_plain(path: Path, reading: Reading) -> bool:
    """Whether only the content of a file can tell if it is a table."""
    is_stated = reading.separator or reading.format not in (None, "texts")
    return not is_stated and path.is_file() and suffix_of(path) not in TABLES


def _lines(path: Path, reading: Reading) -> list[str]:
    lines = split_lines(reading.decode(read_bytes(path), name_of(path)), name_of(path))
    return [line.strip(" \t") for line in lines]


def _is_dataset(folder: Path) -> bool:
    entries = [entry for entry in islice(folder.iterdir(), 100) if not entry.name.startswith(".")]
    tables = [entry for entry in entries if suffix_of(entry) in TABLES]
    splits = {split_of(entry.name) for entry in entries} - {None}
    if all(entry.is_dir() for entry in entries):
        return True
    return len(tables) >= len(entries) / 2 or (len(splits) > 1 and len(entries) < 12)


def _read(entries: list[Path], name: str, reading: Reading) -> Grid:
    if not entries:
        raise InputError(f"{name} should hold train and test, or a folder or file for each class")
    if len(entries) == 1:
        return read_one(entries[0], reading)
    folders = [entry for entry in entries if entry.is_dir()]
    if len(folders) > 1 and not any(map(_is_dataset, folders)):
        leave_out(name, [entry for entry in entries if entry not in folders], reading)
        return class_files.folder_per_class(folders, name, reading)

    files = {entry: _lines(entry, reading) for entry in entries if _is_plain(entry, reading)}
    others = [entry for entry in entries if entry not in files]
    grid = None
    if len(files) > 1 and reading.format == "texts":
        grid = class_files.file_per_class(files, name, reading)
    elif not others:
        grid = class_files.texts_beside_labels(files, name, reading)
    if grid:
        leave_out(name, others, reading)
        return grid
    unmarked = {path.name: lines for path, lines in files.items() if not have_marked_labels(lines)}
    may_be_classes = len(unmarked) - len(class_files.copies_among(unmarked)) > 1
    if may_be_classes and len(unmarked) == len(entries) and not _start_with_labels(unmarked):
        return class_files.file_per_class(files, name, reading)
    grid = None if folders else _joined_shards(entries, name, reading)
    if grid:
        return grid
    cause = f"{name} has several tables; name one of {listed(list(map(name_of, entries)))}"
    tables = [entry for entry in entries[:20] if _is_table(entry, reading)] or entries[:20]
    choices: list[dict[str, Any]] = [{"source": table} for table in tables]
    if may_be_classes:
        cause += "; or format=texts takes each text file for a class"
        choices.append({"format": "texts"})
    raise Question(cause, choices)


def _start_with_labels(files: dict[str, list[str]]) -> bool:
    """A class's texts too may start with a few words, but seldom with those of another class."""
    labels = [own for own in map(leading_labels, files.values()) if own]
    return len(labels) == 1 or (len(labels) > 1 and len(set.intersection(*labels)) > 1)


def _joined_shards(files: list[Path], name: str, reading: Reading) -> Grid | None:
    """Numbered shards as one table. None if they are different tables, or versions of one."""
    # Shards differ only in their numbers, and the number in `v2` is not a shard's.
    if len({re.sub(r"(?<!\d)(?<!\bv)(?<!_v)\d+", "", file.name.lower()) for file in files}) > 1:
        return None
    shards = [read_grid(file, reading) for file in files]
    first = shards[0]
    if not all(map(first.is_like, shards)):
        return None
    if any(_spell_labels_otherwise(first, shard) for shard in shards[1:]):
        return None
    widest = max(range(len(first.columns)), key=lambda n: len("".join(first.columns[n][:100])))
    if class_files.copies_among({shard.name: shard.columns[widest] for shard in shards}):
        return None
    reading.remarks.append(f"{name}: joined {len(shards):,} numbered files.")
    return stacked(name, shards)


def _spell_labels_otherwise(a: Grid, b: Grid) -> bool:
    """Whether a column has a few words in one table, and digits in the other."""
    for columns in zip(a.columns, b.columns, strict=True):
        samples = [set(column[:1000]) - {""} for column in columns]
        if all(0 < len(cells) <= 20 for cells in samples):
            kinds = [{cell.isdigit() for cell in cells} for cells in samples]
            if kinds[0].isdisjoint(kinds[1]):
                return True
    return False
