"""Reading lines, CSV and JSON Lines a batch at a time.

A file is read twice. The first pass counts its rows and finds its faults, before any is labelled.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import msgspec

from sentiboard.data.readers import delimited
from sentiboard.data.readers.blocks import FileLines
from sentiboard.data.readers.cleaning import joined
from sentiboard.data.readers.documents import Documents, Request, Rows, column_names
from sentiboard.data.readers.grid import Grid, as_text
from sentiboard.data.readers.headers import Layout, Row
from sentiboard.data.readers.json_shapes import (
    flat,
    line_value,
    records_grid,
    refuse_countless_keys,
)
from sentiboard.data.text import filled
from sentiboard.errors import InputError

type Record = dict[str, Any]

_SAMPLE = 5000  # rows that show which column is the text


def from_lines(lines: Iterable[list[str]], request: Request, count: int | None) -> Documents:
    """A text on each line. Without a `count` they are still arriving, and cannot be looked at."""
    sample = next(iter(lines), []) if count else []
    return request.documents(["text"], (Rows([own], own) for own in lines), count, sample)


def from_delimited(lines: FileLines, separator: str, request: Request) -> Documents:
    name = lines.name
    # People type a space between a separator and an opening quote. Any other belongs to its cell.
    spaced_quote = re.compile(rf'^[^"]*{re.escape(separator)} +"')
    keeps_spaces = not any(map(spaced_quote.match, next(iter(lines))))

    def batches(quoting: delimited.Quoting) -> Iterator[list[Row]]:
        return filter(None, delimited.batches_of(lines, separator, quoting, keeps_spaces))

    def survey(quoting: delimited.Quoting) -> tuple[delimited.Quoting, Layout, list[Row], int]:
        rest = batches(quoting)
        opening = next(rest, [])
        reading = replace(request.with_expected_names, remarks=[])
        layout = Layout.of(name, opening, reading)
        count = 0
        widths: Counter[int] = Counter()
        for rows in chain([opening], rest):
            count += len(layout.body(rows))
            widths.update([len(cells) for line, cells in rows if line > layout.above])
        short = sum(widths[width] for width in range(1, layout.width))
        reading.count(name, short, "rows with too few fields, filled with blanks")
        request.reading.remarks += reading.remarks
        return quoting, layout, layout.body(opening)[:_SAMPLE], count

    quoting, layout, sample, count = delimited.with_any_quoting(name, survey)
    sample_columns = layout.columns(sample or [(0, [""] * layout.width)])
    chosen = request.text_columns(Grid(name, layout.header, sample_columns, [0]))

    def documents() -> Iterator[Rows]:
        for rows in batches(quoting):
            columns = layout.columns(layout.body(rows))
            yield Rows(columns, joined([columns[column] for column in chosen]))

    names = column_names(layout.header, layout.width, chosen)
    texts = joined([sample_columns[column] for column in chosen])
    return request.documents(names, documents(), count, texts)


def from_json_lines(lines: FileLines, request: Request) -> Documents:
    keys: Record = {}
    samples: list[Record] = []  # the first records, and any later one with a new key
    count = 0
    for records in _records(lines):
        samples += islice(records, max(0, _SAMPLE - count))
        count += len(records)
        for record in records:
            if not keys.keys() >= record.keys():
                keys |= record
                refuse_countless_keys(lines.name, keys)
                samples.append(record)
    sample = records_grid(lines.name, samples)
    chosen = request.text_columns(sample)
    flat_keys = list(dict.fromkeys(key for record in samples for key in flat(record)))
    text_keys = [flat_keys[column] for column in chosen]
    is_nested = not keys.keys() >= set(text_keys)

    def documents() -> Iterator[Rows]:
        for records in _records(lines):
            columns = [[record.get(key, msgspec.UNSET) for record in records] for key in keys]
            sources = list(map(flat, records)) if is_nested else records
            pieces = [[as_text(record.get(key)) for record in sources] for key in text_keys]
            yield Rows(columns, joined(pieces))

    texts = joined([sample.columns[column] for column in chosen])
    return request.documents(list(keys), documents(), count, texts)


def _records(lines: FileLines) -> Iterator[list[Record]]:
    passed = 0
    for block in lines:
        records = []
        for number, line in filled(block):
            record = line_value(lines.name, passed + number, line)
            if not isinstance(record, dict):
                place = f"{lines.name}, line {passed + number}"
                raise InputError(f"{place} is not a JSON object, as the lines before it are")
            records.append(record)
        yield records
        passed += len(block)
