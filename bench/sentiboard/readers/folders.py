"""Folders: splits found by name, and a folder or a file for each class."""

import os
import re
from collections import defaultdict
from pathlib import Path

from sentiboard.data.text import decode, lines_of, read_bytes
from sentiboard.errors import InputError
from sentiboard.readers.files import TABLES, read_grid, suffix_of
from sentiboard.readers.grid import Grid, Reading
from sentiboard.readers.names import split_of

_NOT_EXAMPLES = re.compile(
    r"[.~]|__macosx|readme|licen[cs]e|thumbs\.db|desktop\.ini|unsup|unlabel|sentiboard-results",
    re.IGNORECASE,
)


def read_splits(path: Path, reading: Reading) -> dict[str, Grid]:
    """The examples of each split. A file, or a folder with no split's name in it, is all train."""
    named = defaultdict(list)
    for entry in _entries(path, reading) if path.is_dir() else []:
        named[split_of(entry.name)].append(entry)
    if "train" not in named:
        if {"dev", "test"} & named.keys():
            raise InputError(f"{path} has a dev or test split, but nothing named train")
        return {
            "train": _read(named[None], path.name, reading) if named else read_one(path, reading)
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
    skipped = [entry.name for entry in entries if _NOT_EXAMPLES.match(entry.name)]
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
        return _file_per_class(entries, name, reading)
    if len({re.sub(r"\d+", "", entry.name) for entry in entries}) > 1:
        raise InputError(f"{name} has several tables; name one of {[e.name for e in entries][:20]}")
    shards = [read_grid(entry, reading) for entry in entries]
    if len({(str(shard.header), len(shard.columns)) for shard in shards}) > 1:
        raise InputError(f"the files of {name} have different columns")
    columns = [[c for s in shards for c in s.columns[n]] for n in range(len(shards[0].columns))]
    return Grid(name, shards[0].header, columns, range(1, len(columns[0]) + 1), shards[0].lists)


def _folder_per_class(folders: list[Path], name: str, reading: Reading) -> Grid:
    labels, texts, ids = [], [], []
    for folder in folders:
        for path in _entries(folder, reading):
            if path.is_dir():
                raise InputError(f"{path} is a folder; a class's folder should hold only texts")
            labels.append(folder.name)
            texts.append(decode(read_bytes(path), path, reading.encoding).strip("\n"))
            ids.append(path.stem)
    return Grid(name, ["label", "text", "id"], [labels, texts, ids], range(1, len(ids) + 1))


def _file_per_class(paths: list[Path], name: str, reading: Reading) -> Grid:
    """A class is called by the words of its file's name that the other files' lack."""
    words = [re.split(r"[-_. ]", path.name) for path in paths]
    shared = set.intersection(*map(set, words))
    labels, texts = [], []
    for path, own in zip(paths, words, strict=True):
        text = decode(read_bytes(path), path, reading.encoding)
        lines = [line for _, line in lines_of(text, path)]
        reading.count(
            path.name, text.rstrip("\n").count("\n") + 1 - len(lines), "blank rows skipped"
        )
        labels += [" ".join(word for word in own if word not in shared) or path.stem] * len(lines)
        texts += lines
    reading.remarks.append(f"{name}: read each of {len(paths):,} files as a class, a text a line.")
    return Grid(name, ["label", "text"], [labels, texts], range(1, len(texts) + 1))
