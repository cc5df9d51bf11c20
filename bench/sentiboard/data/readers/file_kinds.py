"""Telling what kind of file something is, and reading it as that."""

import re
from pathlib import Path

from sentiboard.data.readers import delimited
from sentiboard.data.readers.grid import Grid, Reading
from sentiboard.data.readers.headers import SAMPLE, from_rows
from sentiboard.data.readers.json_shapes import json_grid
from sentiboard.data.readers.lines import fasttext_grid, final_mark, label_first_grid, treebank_grid
from sentiboard.data.readers.names import Format, name_of, split_of, words_of
from sentiboard.data.readers.workbooks import arrow_grid, excel_grid
from sentiboard.data.text import read_bytes, split_lines
from sentiboard.errors import InputError, Question

SEPARATED = (".csv", ".tsv", ".tab", ".psv")
_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods")
TABLES = (*SEPARATED, *_WORKBOOKS, ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".feather")
DOCUMENTS = {".md", ".rst", ".html", ".htm", ".xml", ".tex"}
NOT_READ = DOCUMENTS | {".pdf", ".bib", ".rtf", ".doc", ".docx", ".odt", ".pptx"}
NOT_READ |= {".yaml", ".yml", ".toml", ".ini", ".cfg", ".lock", ".arff", ".conll", ".conllu"}
NOT_READ |= {".py", ".pyc", ".ipynb", ".js", ".css", ".java", ".c", ".cpp", ".r", ".sh", ".bat"}
NOT_READ |= {".png", ".jpg", ".jpeg", ".gif", ".svg", ".pkl", ".pickle", ".npy", ".npz", ".pt"}
NOT_READ |= {".sql", ".db", ".sqlite", ".tar", ".tgz", ".7z", ".rar"}
_OPENINGS = {
    "HTML": r"<!doctype html|<html",
    "XML": r"<\?xml|<\w[^<>\n]*>\s*\n\s*<|<\w+ \w+=.*</\w+>\s*\n",
    "PDF": r"%PDF-",
}
EVEN = 0.9  # of the rows, for a file of no telling name to count as delimited


def suffix_of(path: Path) -> str:
    """Beneath any compression."""
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name.lower())).suffix


def read_grid(path: Path, reading: Reading) -> Grid:
    name = name_of(path)
    raw = read_bytes(path, reading.member)
    stated = None if reading.format == "texts" else reading.format  # that one is for folders
    if not (stated or reading.separator):
        refuse_other_kinds(path, raw[:2000].decode(errors="ignore").replace("\0", ""))
    format = stated or binary_format(raw)
    if format == "excel":
        return excel_grid(name, raw, reading)
    if format in ("parquet", "arrow"):
        return arrow_grid(name, raw)
    text = reading.decode(raw, name)
    del raw
    if not text or text.isspace():
        raise InputError(f"{name} is empty")
    format = format or text_format(text, suffix_of(path), reading)
    if format == "json":
        return json_grid(name, text, reading)
    lines = split_lines(text, name)
    del text
    if format in (None, "delimited"):
        grid = _delimited_grid(name, lines, reading, certain=format is not None)
        if grid:
            return grid
    filled = reading.without_blanks(lines, name)
    if format == "trees":
        return treebank_grid(name, filled)
    if reading.separator:  # it ends the label, and may recur in the text
        filled = [(number, line.replace(reading.separator, " ", 1)) for number, line in filled]
    if format == "fasttext":
        return fasttext_grid(name, filled, certain=stated is not None)
    try:
        return label_first_grid(name, filled, certain=format == "lines")
    except Question as question:
        folder = [{"source": path.absolute().parent}] if _is_part_of_its_folder(path) else []
        raise Question(question.cause, [*folder, *question.choices]) from None


def _is_part_of_its_folder(path: Path) -> bool:
    """Whether the folder is a dataset in which files named alike hold labels or other classes."""
    others = [other for other in path.parent.iterdir() if other.name != path.name]
    files = [other for other in others if other.is_file() and suffix_of(other) not in NOT_READ]
    has_splits = any(split_of(other.name) for other in others)
    if any(suffix_of(file) in TABLES for file in files) or (has_splits and not split_of(path.name)):
        return False
    return any(words_of(file.name)[:1] == words_of(path.name)[:1] for file in files)


def refuse_other_kinds(path: Path, start: str) -> None:
    start = start.lstrip("\ufeff \r\n")
    kinds = [kind for kind, opening in _OPENINGS.items() if re.match(opening, start, re.I)]
    if suffix_of(path) in NOT_READ:
        kinds.append(f"a {suffix_of(path)} file")
    if kinds:
        advice = "save the texts and their labels as CSV or JSON Lines"
        raise InputError(f"{name_of(path)}: {kinds[0]} is not read; {advice}")


def binary_format(raw: bytes) -> Format | None:
    if raw.startswith(b"PAR1"):
        return "parquet"
    if raw.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return "arrow"
    return "excel" if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else None


def text_format(text: str, suffix: str, reading: Reading) -> Format | None:
    start = text[:10_000].lstrip()
    if reading.separator or suffix in SEPARATED:
        return "delimited"
    if "json" in suffix or re.match(r'\{\s*["}]|\[\s*[\[{\]]', start):
        return "json"
    if re.match(r"\(\s*[^\s()]*\s*\(|\([^\s()]+ [^\s()]+\)\s*\(", start):
        return "trees"
    return "fasttext" if "__label__" in start.partition("\n")[0] else None


def _delimited_grid(name: str, lines: list[str], reading: Reading, certain: bool) -> Grid | None:
    """None if the file is not delimited."""
    separator, evenness = delimited.separator_of(lines)
    sample = [line for line in lines[:SAMPLE] if line.strip()]
    # Punctuation in tokenised text has a space before it, and a separator has none.
    is_punctuation = separator in ",;" and all(f" {separator}" in line for line in sample[:20])
    is_even = evenness >= EVEN and not is_punctuation
    if reading.separator:
        separator = delimited.as_typed(reading.separator)
    elif not (is_even and separator in "\t|"):
        mark = final_mark(sample)
        if mark:
            rows = [(number, line.rsplit(mark, 1)) for number, line in enumerate(lines, 1)]
            return from_rows(name, rows, reading)
    if certain or is_even:
        return from_rows(name, delimited.rows_of(name, lines, separator), reading)
    return None
