"""Folders: splits found by name, and a folder or a file for each class."""

import os
import re
from collections import defaultdict
from pathlib import Path

from sentiboard.data.text import decode, read_bytes, split_lines
from sentiboard.errors import InputError
from sentiboard.readers.columns import is_categorical
from sentiboard.readers.files import TABLES, read_grid, suffix_of
from sentiboard.readers.grid import Grid, Reading
from sentiboard.readers.names import split_of

_NOT_EXAMPLES = re.compile(
    r"[.~]|(__macosx|unsup(ervised)?|unlabell?ed|sentiboard-results)(?![a-z])", re.IGNORECASE
)
_PAPERWORK = re.compile(r"readme|licen[cs]e(?![a-z])|thumbs\.db|desktop\.ini", re.IGNORECASE)


def read_splits(path: Path, reading: Reading) -> dict[str, Grid]:
    """The examples of each split. A file, or a folder with no split's name in it, is all train."""
    named = defaultdict(list)
    for entry in _entries(path, reading) if path.is_dir() else []:
        named[split_of(entry.name)].append(entry)
    if "train" not in named:
        if {"dev", "test"} & named.keys():
            raise InputError(f"{path} has a dev or test split, but nothing named train")
        if len(named[None]) == 1 and named[None][0].is_dir():  # as an archive or a hub leaves it
            return read_splits(named[None][0], reading)
        return {
            "train": _read(named[None], path.name, reading)
            if path.is_dir()
            else read_one(path, reading)
        }
    reading.count(path.name, len(named.pop(None, [])), "entries named after no split, and left out")
    splits = [split for split in ("train", "dev", "test") if split in named]
    return {split: _read(named[split], f"{path.name}/{split}", reading) for split in splits}


def read_one(path: Path, reading: Reading) -> Grid:
    if not path.is_dir():
        return read_grid(path, reading)
    return _read(_entries(path, reading), path.name, reading)


def _entries(folder: Path, reading: Reading) -> list[Path]:
    entries = [folder / name for name in sorted(os.listdir(folder))]  # noqa: PTH208
    skipped = [
        entry.name
        for entry in entries
        if _NOT_EXAMPLES.match(entry.name) or (_PAPERWORK.match(entry.name) and entry.is_file())
    ]
    if shown := [name for name in skipped if not name.startswith(".")]:
        reading.remarks.append(f"{folder.name}: left out {', '.join(shown)}.")
    return [entry for entry in entries if entry.name not in skipped]


def _read(entries: list[Path], name: str, reading: Reading) -> Grid:
    folders = [entry for entry in entries if entry.is_dir()]
    if len(entries) == 1:
        return read_one(entries[0], reading)
    if len(folders) > 1:
        reading.count(
            name, len(entries) - len(folders), "files outside any class's folder left out"
        )
        return _folder_per_class(folders, name, reading)
    if not entries or folders:
        raise InputError(f"{name} should hold train and test, or a folder or file for each class")
    if all(suffix_of(entry) not in TABLES for entry in entries):
        texts = {path: _lines(path, reading) for path in entries}
        if not any(map(_has_labels, texts.values())):
            return _side_by_side(texts, name, reading) or _file_per_class(texts, name, reading)
    if len({re.sub(r"\d+", "", entry.name) for entry in entries}) > 1:
        raise InputError(f"{name} has several tables; name one of {[e.name for e in entries][:20]}")
    shards = [read_grid(entry, reading) for entry in entries]
    if len({(str(shard.header), len(shard.columns)) for shard in shards}) > 1:
        raise InputError(f"the files of {name} have different columns")
    reading.remarks.append(f"{name}: joined {len(shards):,} numbered files.")
    columns = [[c for s in shards for c in s.columns[n]] for n in range(len(shards[0].columns))]
    return Grid(name, shards[0].header, columns, range(1, len(columns[0]) + 1), shards[0].lists)


def _folder_per_class(folders: list[Path], name: str, reading: Reading) -> Grid:
    labels, texts, ids = [], [], []
    for folder in folders:
        for path in _entries(folder, reading):
            if path.is_dir():
                raise InputError(f"{path} is a folder; a class's folder should hold only texts")
            labels.append(folder.name)
            texts.append(decode(read_bytes(path), path, reading.encoding)[0].strip("\n"))
            ids.append(path.stem)
    return Grid(name, ["label", "text", "id"], [labels, texts, ids], range(1, len(ids) + 1))


def _lines(path: Path, reading: Reading) -> list[str]:
    lines = split_lines(reading.decode(read_bytes(path), path.name), path)
    return [line.strip(" \t") for line in lines]


def _has_labels(lines: list[str]) -> bool:
    marked = [re.search(r"__label__|\t|^\d [^ ]|^\(\S+ \(", line) for line in lines[:100] if line]
    return sum(map(bool, marked)) > 0.9 * len(marked)


def _side_by_side(files: dict[Path, list[str]], name: str, reading: Reading) -> Grid | None:
    """One file of labels, and one of their texts."""
    found = [p for p, lines in files.items() if len(lines) > 3 and is_categorical(lines)]
    if not (found := [p for p in found if all(len(line.split()) < 3 for line in files[p])]):
        return None
    labels, *texts = (files[path] for path in sorted(files, key=lambda path: path not in found))
    if len(texts) == 1 and len(labels) != len(texts[0]) and (all(labels) or all(texts[0])):
        labels, texts = [*filter(None, labels)], [[*filter(None, texts[0])]]  # one is spaced out
    if len(found) != len(texts) or len(texts) != 1 or len(labels) != len(texts[0]):
        raise InputError(f"{found[0]} seems to hold labels, but no one file has a text for each")
    reading.remarks.append(f"{name}: took the labels from {found[0].name}, line by line.")
    return Grid(name, ["label", "text"], [labels, *texts], range(1, len(labels) + 1))


def _file_per_class(files: dict[Path, list[str]], name: str, reading: Reading) -> Grid:
    labels, texts = [], []
    for (path, lines), label in zip(files.items(), _class_names([*files]), strict=True):
        texts += (own := [line for _, line in reading.without_blanks(lines, path.name)])
        labels += [label] * len(own)
    reading.remarks.append(f"{name}: took the classes from {len(files):,} files' names.")
    return Grid(name, ["label", "text"], [labels, texts], range(1, len(texts) + 1))


def _class_names(paths: list[Path]) -> list[str]:
    """The words of each file's name that the others lack, but for the number of a shard."""
    words = [re.split(r"[-_. ]", path.name) for path in paths]
    shared = set.intersection(*map(set, words))
    names = [
        " ".join(word for word in own if word not in shared) or path.stem
        for path, own in zip(paths, words, strict=True)
    ]
    stems = [name.rstrip("0123456789 ") for name in names]
    numbers = {name.removeprefix(stem) for name, stem in zip(names, stems, strict=True)}
    sharded = len({*stems}) > 1 and len({*stems}) * len(numbers) == len(names)
    return stems if sharded else names
