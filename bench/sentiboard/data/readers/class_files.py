"""Texts whose labels stand elsewhere: in the name of their folder or file, or in another file."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median, median_high

from sentiboard.data.readers.columns import is_categorical
from sentiboard.data.readers.entries import entries_of, leave_out
from sentiboard.data.readers.file_kinds import TABLES, refuse_other_kinds, suffix_of
from sentiboard.data.readers.grid import Grid, Reading, labelled
from sentiboard.data.readers.names import listed, name_of
from sentiboard.data.text import read_bytes
from sentiboard.errors import InputError, Question

Files = dict[Path, list[str]]  # the lines of each

_SAMPLE = 100  # texts that show what a class is like
_FEW_TEXTS = 50
_WORKING_FILE = re.compile(r"(note|todo|report|result|output|log)s?[ \d]*", re.IGNORECASE)


def folder_per_class(folders: list[Path], name: str, reading: Reading) -> Grid:
    labels = []
    texts = []
    ids = []
    decoding = replace(reading, remarks=[])  # it may have a remark on each of thousands of files
    for folder in folders:
        paths = entries_of(folder, reading, of_a_class=True)
        tables = {path for path in paths if suffix_of(path) in TABLES}
        leave_out(name_of(folder), sorted(tables), reading)
        for path in [path for path in paths if path not in tables]:
            if path.is_dir():
                cause = f"{name_of(folder)}/{name_of(path)} is a folder, where a text should be"
                raise Question(cause, [{"source": each} for each in folders[:20]])
            labels.append(name_of(folder))
            place = f"{name_of(folder)}/{name_of(path)}"
            texts.append(decoding.decode(read_bytes(path), place).strip("\n"))
            ids.append(name_of(Path(path.stem)))
    reading.remarks += decoding.remarks[:5]
    reading.count(name, len(decoding.remarks[5:]), "further files that are not plain UTF-8")
    grid = Grid(name, ["label", "text", "id"], [labels, texts, ids], range(1, len(ids) + 1))
    return replace(grid, labels=[0], strays=_strays(name, labels, texts))


def texts_beside_labels(files: Files, name: str, reading: Reading) -> Grid | None:
    """One file of labels and one of their texts, or None if no file holds just labels."""
    label_files = [path for path, lines in files.items() if _are_labels(lines)]
    if not label_files or len(files) > 10:
        return None
    labels = files[label_files[0]]
    rest = [path for path in files if path not in label_files]
    matching = [path for path in rest if len(files[path]) == len(labels)]
    if not matching and len(rest) == 1 and (all(labels) or all(files[rest[0]])):
        labels = list(filter(None, labels))  # one of the two has blank lines between its own
        files[rest[0]] = list(filter(None, files[rest[0]]))
        matching = [path for path in rest if len(files[path]) == len(labels)]
    label_name = name_of(label_files[0])
    if len(label_files) > 1 or len(matching) != 1:
        raise InputError(f"{label_name} seems to hold labels, but no one file has a text for each")
    leave_out(name, [path for path in rest if path not in matching], reading)
    reading.remarks.append(f"{name}: took the labels from {label_name}, line by line.")
    return labelled(name, labels, files[matching[0]])


def _are_labels(lines: list[str]) -> bool:
    return len(lines) > 3 and all(len(line.split()) < 3 for line in lines) and is_categorical(lines)


def file_per_class(files: Files, name: str, reading: Reading) -> Grid:
    classes = _class_names(list(files))
    if len(set(classes)) > 10 and all(re.search(r"\d", label) for label in classes):
        cause = f"the {len(files):,} numbered files of {name} seem to be texts, with no labels"
        raise Question(cause, [{"source": next(iter(files)).parent.parent}])
    labels = []
    texts = []
    for label, (path, lines) in zip(classes, files.items(), strict=True):
        refuse_other_kinds(path, "\n".join(lines[:10]))
        own = [line for _, line in reading.without_blanks(lines, name_of(path))]
        texts += own
        labels += [label] * len(own)
    reading.remarks.append(f"{name}: took the classes from {len(files):,} files' names.")
    return replace(labelled(name, labels, texts), strays=_strays(name, labels, texts))


def copies_among(files: Mapping[str, Sequence[str]]) -> list[str]:
    """The files whose texts are mostly in a larger file too, or in an earlier one as large."""
    seen: set[str] = set()
    copies = []
    for key in sorted(files, key=lambda key: -len(files[key])):
        texts = set(files[key])
        if len(texts & seen) > max(5, len(texts) / 2):
            copies.append(key)
        seen |= texts
    return copies


def _strays(name: str, labels: list[str], texts: list[str]) -> dict[str, str]:
    """How each class that may be notes, a word list, a report or a copy differs from the rest."""
    classes: dict[str, list[str]] = {}
    for label, text in zip(labels, texts, strict=True):
        classes.setdefault(label, []).append(text)
    copies = copies_among(classes)
    if copies and len(classes) - len(copies) < 2:
        cause = f"{listed(list(classes))} in {name} hold the same texts"
        raise InputError(f"{cause}, so they are versions of one collection and not its classes")
    strays = dict.fromkeys(copies, "repeats the texts of another")
    samples = {label: own[:: 1 + len(own) // _SAMPLE] for label, own in classes.items()}
    sizes = {label: len(own) for label, own in classes.items()}
    words = {label: median(len(text.split()) for text in own) for label, own in samples.items()}
    letters = {label: _share_of_letters(own) for label, own in samples.items()}
    for label in classes:
        if sizes[label] <= min(_FEW_TEXTS, median(sizes.values()) / 5):
            strays[label] = "is tiny beside the others"
        elif words[label] <= median(words.values()) / 4:
            strays[label] = "has far shorter texts than the others"
        elif letters[label] < 0.8 * median_high(letters.values()):
            strays[label] = "has far more figures and layout than the others"
        elif _WORKING_FILE.fullmatch(label):
            strays[label] = "is named like a working file"
    return strays


def _share_of_letters(texts: list[str]) -> float:
    characters = "".join(text[:200] for text in texts)
    letters = [c for c in characters if unicodedata.category(c).startswith(("L", "M"))]
    return len(letters) / max(1, len(characters))


def _class_names(paths: list[Path]) -> list[str]:
    """The words of each file's name that the others lack, but for the number of a shard."""
    words = [re.split(r"[-_. ]", name_of(path).removesuffix(".txt")) for path in paths]
    shared = set.intersection(*map(set, words))
    names = [" ".join([word for word in own if word not in shared] or own) for own in words]
    stems = [name.rstrip("0123456789 ") for name in names]
    numbers = {name.removeprefix(stem) for name, stem in zip(names, stems, strict=True)}
    is_sharded = len(set(stems)) > 1 and len(set(stems)) * len(numbers) == len(names)
    return stems if is_sharded else names
