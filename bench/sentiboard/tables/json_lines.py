"""JSON Lines, written a batch at a time."""

import json
from pathlib import Path
from typing import BinaryIO

lazy import msgspec

from sentiboard.tables.table import Table, as_values, distinct, encodable

_LONGEST_LINE = 10**8  # bytes


def write(table: Table, file: BinaryIO) -> None:
    names = distinct(encodable(table.names))
    encoder = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
    for batch in table.batches:
        rows = zip(*map(as_values, batch), strict=True)
        records = [dict(zip(names, row, strict=True)) for row in rows]
        if any(isinstance(cells, list) and msgspec.UNSET in cells for cells in batch):
            records = [
                {name: value for name, value in record.items() if value is not msgspec.UNSET}
                for record in records
            ]
        try:
            file.write(encoder.encode_lines(records))
        except UnicodeError:
            file.write(encoder.encode_lines(encodable(records)))
        file.flush()


def names_in(path: Path) -> list[str]:
    with path.open("rb") as file:
        line = file.readline(_LONGEST_LINE)
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        return []
    return list(record) if isinstance(record, dict) else []
