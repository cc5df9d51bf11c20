"""Folders: which entries hold examples, and which of those are splits, shards or classes."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from sentiboard.data.readers import class_files
from sentiboard.data.readers.entries import entries_of, leave_out, lines_of
from sentiboard.data.readers.files import TABLES, read_grid, suffix_of
from sentiboard.data.readers.grid import Grid, Reading
from sentiboard.data.readers.lines import has_labels
from sentiboard.data.readers.names import listed, name_of, split_of
from sentiboard.errors import InputError, Question


class _SeveralTables(Question):
    def __init__(self, name: str, entries: list[Path]) -> None:
        cause = f"{name} has several tables; name one of {listed(list(map(name_of, entries)))}"
        super().__init__(cause, [{"source": entry} for entry in entries[:20]])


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
        raise Question(
            f"{name} has a dev or test split, but nothing named train", _choices(trains, splits)
        )
    leave_out(name, others + [e for split in given for e in splits.pop(split, [])], reading)
    grids = {}
    for split in sorted(splits, key=["train", "dev", "test"].index):
        try:
            grids[split] = _read(splits[split], f"{name}/{split}", reading)
        except _SeveralTables as question:
            tables = [choice["source"] for choice in question.choices]
            choices = _choices(tables, splits) if split == "train" else [{split: t} for t in tables]
            raise Question(question.cause, choices) from None
    return grids


def read_one(path: Path, reading: Reading) -> Grid:
    if not path.is_dir():
        return read_grid(path, reading)
    entries = entries_of(path, reading)
    if len(entries) == 1 and entries[0].is_dir() and any(entries[0].glob("[0-9]*.txt")):
        return class_files.folder_per_class(entries, name_of(path), reading)  # just one class
    return _read(entries, name_of(path), reading)


def _choices(trains: list[Path], splits: dict[str, list[Path]]) -> list[dict[str, Path]]:
    """Each possible training file, with the dev and test files whose names are nearest to it."""
    choices = []
    for train in trains[:20]:
        choice = {"source": train}
        for split in sorted(splits.keys() - {"train"}):
            by_name = {entry.name: entry for entry in splits[split]}
            choice[split] = by_name[get_close_matches(train.name, list(by_name), cutoff=0)[0]]
        choices.append(choice)
    return choices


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
    if reading.format or reading.separator or suffix_of(path) in TABLES:
        return True
    lines = lines_of(path, Reading(encoding=reading.encoding))
    return has_labels(lines, expected=split_of(path.name) is not None)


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
    files = [entry for entry in entries if entry not in folders]
    if len(folders) > 1 and not any(map(_is_dataset, folders)):
        leave_out(name, files, reading)
        return class_files.folder_per_class(folders, name, reading)
    if folders and (len(files) < 2 or any(map(_is_dataset, folders))):
        raise _SeveralTables(name, entries)
    leave_out(name, folders, reading)
    pair = class_files.texts_beside_labels(files, name, reading)
    if pair:
        return pair
    tables = [file for file in files if _is_table(file, reading)]
    plain = [file for file in files if file not in tables]
    if len(tables) == 1 and _size(tables) > _size(plain):
        leave_out(name, plain, reading)
        return read_grid(tables[0], reading)
    if len(plain) > max(1, len(tables)) and _size(plain) > _size(tables):
        saved_tables = [table for table in tables if suffix_of(table) in TABLES]
        leave_out(name, saved_tables, reading)
        return class_files.file_per_class(
            [f for f in files if f not in saved_tables], name, reading
        )
    # Shards differ only in their numbers, and the number in `v2` is not a shard's.
    if len({re.sub(r"(?<!\d)(?<!\bv)(?<!_v)\d+", "", file.name.lower()) for file in files}) > 1:
        raise _SeveralTables(name, tables)
    return _joined(files, name, reading)


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _joined(files: list[Path], name: str, reading: Reading) -> Grid:
    """Numbered shards as one table, unless they are versions of one."""
    shards = [read_grid(file, reading) for file in files]
    first = shards[0]
    if any((s.header, len(s.columns)) != (first.header, len(first.columns)) for s in shards):
        raise _SeveralTables(name, files)
    widest = max(range(len(first.columns)), key=lambda n: len("".join(first.columns[n][:100])))
    if class_files.are_versions([shard.columns[widest] for shard in shards]):
        raise _SeveralTables(name, files)
    reading.remarks.append(f"{name}: joined {len(shards):,} numbered files.")
    columns = [[c for s in shards for c in s.columns[n]] for n in range(len(first.columns))]
    lists = {column for shard in shards for column in shard.lists}
    return Grid(name, first.header, columns, range(1, len(columns[0]) + 1), lists, first.labels)
