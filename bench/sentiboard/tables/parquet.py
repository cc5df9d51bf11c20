"""Parquet. The table is gathered first, since a column's type may show only in its last batch."""

import io
from itertools import chain
from pathlib import Path
from typing import BinaryIO

lazy import msgspec
lazy import polars as pl

from sentiboard.tables.table import Cells, Table, as_flat_series, distinct, encodable

_BIGGEST_EXACT_FLOAT = 2**53


def write(table: Table, file: BinaryIO) -> None:
    pieces: list[list[Cells]] = [[] for _ in table.names]
    for batch in table.batches:
        for own, cells in zip(pieces, batch, strict=True):
            own.append(cells)
    names = distinct(encodable(table.names))
    frame = pl.DataFrame(dict(zip(names, map(_joined, pieces), strict=True)))
    content = io.BytesIO()  # polars would report a full disk as a fault of the format
    frame.write_parquet(content)
    file.write(content.getbuffer())


def _joined(pieces: list[Cells]) -> pl.Series:
    if pieces and all(isinstance(cells, pl.Series) for cells in pieces):
        series: pl.Series = pl.concat(pieces)
        return series
    if pieces and not any(isinstance(cells, list | tuple) for cells in pieces):
        return pl.concat(list(map(as_flat_series, pieces)))
    values = [None if value is msgspec.UNSET else value for value in chain.from_iterable(pieces)]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(abs(value or 0) < _BIGGEST_EXACT_FLOAT for value in values):
        return pl.Series(values, dtype=pl.Float64)
    if len(kinds) == 1 and not kinds & {str, list, dict}:
        try:
            return pl.Series(values)
        except OverflowError, TypeError:  # an integer of very many digits
            return as_flat_series(values)
    return as_flat_series(values)


def names_in(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            return list(pl.read_parquet_schema(file))
    except pl.exceptions.PolarsError:
        return []
