"""Telling what kind of file something is, and reading it as that."""

import re
from pathlib import Path

from sentiboard.data.readers import delimited
from sentiboard.data.readers.grid import Format, Grid, Reading
from sentiboard.data.readers.lines import fasttext_grid, final_mark, label_first_grid, treebank_grid
from sentiboard.data.readers.names import name_of
from sentiboard.data.readers.records import json_grid
from sentiboard.data.readers.rows import SAMPLE, from_rows
from sentiboard.data.readers.workbooks import arrow_grid, excel_grid
from sentiboard.data.text import read_bytes, split_lines
from sentiboard.errors import InputError, Question

_SEPARATED = (".csv", ".tsv", ".tab", ".psv")
_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods")
TABLES = (*_SEPARATED, *_WORKBOOKS, ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".feather")
_NOT_READ = {
    "XML": ".xml .svg",
    "HTML": ".html .htm",
    "YAML": ".yaml .yml",
    "PDF": ".pdf",
    "ARFF": ".arff",
    "CoNLL": ".conll .conllu",
    "a document": ".md .rst .tex .bib .rtf .doc .docx .odt .pptx",
    "a file of settings": ".toml .ini .cfg .lock",
    "source code": ".py .pyc .ipynb .js .css .java .c .cpp .r .sh .bat .sql",
    "an image": ".png .jpg .jpeg .gif",
    "a binary file": ".pkl .pickle .npy .npz .pt .db .sqlite .tar .tgz .7z .rar",
}
NOT_READ = {suffix: kind for kind, suffixes in _NOT_READ.items() for suffix in suffixes.split()}
_OPENINGS = {
    "HTML": r"<!doctype html|<html",
    "XML": r"<\?xml|<\w[^<>\n]*>\s*\n\s*<|<\w+ \w+=.*</\w+>\s*\n",
    "PDF": r"%PDF-",
    "YAML": r"%YAML|(---\n)?(\w+:\n\s*)?- \w+: ",
    "ARFF": r"(%.*\n+)*@relation ",
    "source code": r"#!/|#include <",
}
_EVEN = 0.9  # of the rows, for a file of no telling name to count as delimited


def suffix_of(path: Path) -> str:
    """Beneath any compression."""
    return Path(re.sub(r"\.(gz|bz2|xz|zip)$", "", path.name.lower())).suffix


def read_grid(path: Path, reading: Reading) -> Grid:
    name = name_of(path)
    raw = read_bytes(path, reading.member)
    if not (reading.format or reading.separator):
        refuse_other_kinds(name, suffix_of(path), raw)
    format = reading.format or _binary_format(raw)
    if format == "excel":
        return excel_grid(name, raw, reading)
    if format in ("parquet", "arrow"):
        return arrow_grid(name, raw)
    text = reading.decode(raw, name)
    del raw
    if not text or text.isspace():
        raise InputError(f"{name} is empty")
    format = format or _text_format(text, suffix_of(path), reading)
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
    if format == "fasttext":
        return fasttext_grid(name, filled)
    try:
        return label_first_grid(name, filled, certain=format == "lines")
    except Question as question:
        # Files that are named alike may hold its labels, or the other classes.
        first_word = re.split(r"[-_. ]", path.name)[0]
        alike = [other for other in path.parent.iterdir() if other.name.startswith(first_word)]
        folder = [{"source": path.absolute().parent}] if len(alike) > 1 else []
        raise Question(question.cause, [*folder, *question.choices]) from None


def refuse_other_kinds(name: str, suffix: str, raw: bytes) -> None:
    start = (
        raw[:2000].decode(errors="ignore").replace("\r", "").replace("\0", "").lstrip("\ufeff \n")
    )
    kinds = [kind for kind, opening in _OPENINGS.items() if re.match(opening, start, re.I)]
    kind = kinds[0] if kinds else NOT_READ.get(suffix)
    if kind:
        raise InputError(
            f"{name}: {kind} is not read; save the texts and their labels as CSV or JSON Lines"
        )


def _binary_format(raw: bytes) -> Format | None:
    if raw.startswith(b"PAR1"):
        return "parquet"
    if raw.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return "arrow"
    return "excel" if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) else None


def _text_format(text: str, suffix: str, reading: Reading) -> Format | None:
    start = text[:10_000].lstrip()
    if reading.separator or suffix in _SEPARATED:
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
    is_even = evenness >= _EVEN and not is_punctuation
    if reading.separator:
        separator = "\t" if reading.separator in ("tab", r"\t") else reading.separator
    elif not (is_even and separator in "\t|"):
        mark = final_mark(sample)
        if mark:
            return from_rows(
                name, [(n, s.rsplit(mark, 1)) for n, s in enumerate(lines, 1)], reading
            )
    if certain or is_even:
        return from_rows(name, delimited.rows_of(name, lines, separator), reading)
    return None
