"""Telling in which form some texts that need labels come, and reading them in that form."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from sentiboard.data.packing import open_bytes
from sentiboard.data.readers import delimited, file_kinds, long_files
from sentiboard.data.readers.blocks import FileLines
from sentiboard.data.readers.documents import Documents, Request
from sentiboard.data.readers.entries import entries_of
from sentiboard.data.readers.grid import Grid, Reading, stacked
from sentiboard.data.readers.headers import SAMPLE, names_the_text
from sentiboard.data.readers.layouts import read_splits
from sentiboard.data.readers.lines import final_mark, have_marked_labels, leading_labels
from sentiboard.data.readers.names import is_column_name, name_of, split_of
from sentiboard.data.text import read_bytes
from sentiboard.errors import InputError, Question

_ENOUGH_LINES = 20  # for a pattern in them to be no accident
_LINES_OF_A_COLLECTION = 100  # a file with more is likelier to hold many texts than one


def read_documents(path: Path, request: Request) -> Documents:
    """Any file or folder that `table` reads, with or without labels."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        return _from_folder(path.resolve(), request)
    reading = request.reading
    with open_bytes(path, reading.member) as file:
        opening = file.read(2000)
    if not (reading.format or reading.separator):
        file_kinds.refuse_other_kinds(path, opening.decode(errors="ignore").replace("\0", ""))
    format = reading.format or file_kinds.binary_format(opening)
    if format in (None, "texts", "json", "delimited"):
        documents = _from_text(FileLines(path, reading), request)
        if documents:
            return documents
    reading.remarks.clear()  # reading it whole makes them again
    try:
        return request.whole(file_kinds.read_grid(path, request.with_expected_names))
    except Question as question:
        if file_kinds.binary_format(opening) or file_kinds.suffix_of(path) in file_kinds.TABLES:
            raise
        choices = [choice for choice in question.choices if "source" not in choice]
        raise Question(question.cause, [*choices, {"format": "texts"}]) from None


def _from_text(lines: FileLines, request: Request) -> Documents | None:
    """None if the file is of a form that must be read whole."""
    reading = request.reading
    suffix = file_kinds.suffix_of(lines.path)
    if suffix == ".json" and reading.format is None and not reading.separator:
        with suppress(InputError):  # it may be one line, of any length
            if _are_json_lines(next(iter(lines), []), suffix):
                return long_files.from_json_lines(lines, request)
        return None
    sample = [line for line in next(iter(lines), [])[: 3 * SAMPLE] if line.strip()]
    format = reading.format or file_kinds.text_format("\n".join(sample), suffix, reading)
    if not sample and format not in (None, "texts"):
        raise InputError(f"{lines.name} is empty")
    if format == "json":
        is_long = _are_json_lines(sample, suffix)
        return long_files.from_json_lines(lines, request) if is_long else None
    if reading.separator:
        return long_files.from_delimited(lines, delimited.as_typed(reading.separator), request)
    if format in ("trees", "fasttext"):
        return None
    if format != "texts" and sample:
        separator = _separator(sample, reading=request.with_expected_names, certain=bool(format))
        if separator:
            return long_files.from_delimited(lines, separator, request)
        if format or _carry_labels(sample, request.classes):
            return None
        if len(sample) >= _ENOUGH_LINES and leading_labels(sample):
            advice = "format=lines takes each first word for a label"
            reading.remarks.append(f"{lines.name}: each whole line is a text; {advice}.")
    if reading.text and list(reading.text) not in (["text"], [1]):
        raise InputError(f"{lines.name} has a text on each line, and no column {reading.text[0]!r}")
    return long_files.from_lines(lines, request, sum(map(len, lines)))


def _carry_labels(lines: list[str], classes: Collection[str]) -> bool:
    """Whether nearly all start or end with a class of the model, or a plainly marked label."""
    if len(lines) < _ENOUGH_LINES:
        return False

    def are_classes(words: list[str]) -> bool:
        return len([word for word in words if word in classes]) > 0.9 * len(lines)

    worded = [words for line in lines if len(words := re.split(r"[ ,;]+", line.strip())) > 1]
    firsts, seconds, lasts = ([words[place] for words in worded] for place in (0, 1, -1))
    are_plain_firsts = bool(leading_labels(lines)) and have_marked_labels(firsts)
    follow_a_topic = are_classes(seconds) and have_marked_labels(seconds)
    is_marked = are_plain_firsts or follow_a_topic or bool(final_mark(lines))
    return is_marked or are_classes(firsts) or are_classes(lasts)


def _are_json_lines(lines: list[str], suffix: str) -> bool:
    """A lone object is a record only if the name says so. Otherwise it may hold many."""
    lines = [line for line in lines[:SAMPLE] if line.strip()]
    if not lines or (len(lines) == 1 and suffix not in (".jsonl", ".ndjson")):
        return False
    try:
        return isinstance(json.loads(lines[0].rstrip(", "), strict=False), dict)
    except ValueError, RecursionError:
        return False


def _separator(sample: list[str], reading: Reading, certain: bool) -> str | None:
    """None if the lines have no columns. It is `certain` that they have if the name says so."""
    if sample[0].startswith("sep=") and len(sample[0]) == 5:  # a hint for Excel
        return sample[0][-1]
    separator, evenness = delimited.separator_of(sample)
    is_even = evenness >= file_kinds.EVEN
    first, *others = [line.replace('"', "").split(separator) for line in sample[:_ENOUGH_LINES]]
    if len(first) == 1:  # a title above a table, or else the top of a lone column
        has_header = any(len(cells) > 1 and _is_header(cells, reading) for cells in others)
        if is_even and (has_header or separator == "\t"):
            return separator
        is_asked_for = reading.text and names_the_text(first[0], reading)
        return delimited.NO_SEPARATOR if certain or reading.header or is_asked_for else None
    if is_even and (separator in "\t|" or reading.header or _is_header(first, reading)):
        return separator
    if not certain or (len(sample) >= _ENOUGH_LINES and final_mark(sample)):
        return None
    if is_even or _are_short(first) or '"' in "".join(sample):
        return separator
    cause = f"only some lines have the same number of {separator!r}, and none is a header"
    raise Question(cause, [{"format": "texts"}, {"separator": separator}])


def _is_header(cells: list[str], reading: Reading) -> bool:
    """`good review, very` has a column's name in it, but a header's names stand alone."""
    if any(names_the_text(cell, reading) for cell in cells):
        return True
    words = [cell for cell in cells if " " not in cell.strip()]
    return any(map(is_column_name, words)) and _are_short(cells)


def _are_short(cells: list[str]) -> bool:
    return all(len(cell.split()) <= 3 for cell in cells)


def _from_folder(folder: Path, request: Request) -> Documents:
    reading = request.with_expected_names
    entries = entries_of(folder, replace(reading, remarks=[]), of_a_class=True)
    if not entries:
        raise InputError(f"{name_of(folder)} holds no texts")
    if len(entries) == 1:
        return read_documents(entries[0], request)
    if reading.format is None and _are_single_texts(entries):
        entries = entries_of(folder, reading, of_a_class=True)
        names = list(map(name_of, entries))
        texts = [reading.decode(read_bytes(path), name_of(path)).strip("\n") for path in entries]
        lines = range(1, len(names) + 1)
        return request.whole(Grid(name_of(folder), ["file", "text"], [names, texts], lines))
    splits = read_splits(folder, reading)
    grids = list(splits.values())
    if len(grids) == 1:
        return request.whole(grids[0])
    if not all(map(grids[0].is_like, grids)):
        raise InputError(f"the splits of {name_of(folder)} differ in their columns; name one file")
    grids = [_with_split(grid, split) for split, grid in splits.items()]
    return request.whole(stacked(name_of(folder), grids))


def _are_single_texts(entries: list[Path]) -> bool:
    """As opposed to tables, splits, or a file for each class."""
    for entry in entries:
        is_table = file_kinds.suffix_of(entry) in file_kinds.TABLES
        if entry.is_dir() or is_table or split_of(entry.name) == "train":
            return False
    lengths = [read_bytes(entry).count(b"\n") for entry in entries[:_ENOUGH_LINES]]
    return len(entries) > _LINES_OF_A_COLLECTION or median(lengths) < _LINES_OF_A_COLLECTION


def _with_split(grid: Grid, split: str) -> Grid:
    names = [split] * len(grid.lines)
    values = [*grid.values, names] if grid.values else ()
    header = [*grid.header, "split"] if grid.header else None
    return replace(grid, header=header, columns=[*grid.columns, names], values=values)
