"""A table that arrives in batches, and how its cells become text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from types import NoneType
from typing import Any

lazy import msgspec
lazy import numpy as np
lazy import polars as pl

# A list of any values, a NumPy array or a polars Series. None and NaN are blank. In a list,
# `msgspec.UNSET` is blank too, and stands for a key that a JSON record lacks.
type Cells = Any
type Batch = Sequence[Cells]  # some rows, held as one `Cells` for each column


@dataclass
class Table:
    names: Sequence[str]
    batches: Iterable[Batch]
    rows: int | None = None  # if that is known beforehand
    copied: int = 0  # how many of the first columns are the user's own, to be left as they are


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Each name as it is, or with the lowest number that sets it apart from the others."""
    names = list(names)
    used = set(taken)
    wanted = set(names)
    found = []
    for name in names:
        candidate = name
        number = 1
        while candidate in used or (number > 1 and candidate in wanted):
            number += 1
            candidate = f"{name}_{number}"
        used.add(candidate)
        found.append(candidate)
    return found


def rounded(probabilities: Any) -> Any:
    """To six places, since further digits would only show the rounding of 32-bit floats."""
    return np.round(probabilities.astype(np.float64), 6)


def as_values(cells: Cells) -> Sequence[Any]:
    if isinstance(cells, list | tuple):
        return cells
    values: list[Any] = as_flat_series(cells).to_list() if _is_array(cells) else cells.to_list()
    return values


def as_flat_series(cells: Cells) -> pl.Series:
    """Numbers, dates or text. A list of mixed or nested values becomes text."""
    if _is_array(cells):
        return pl.Series(cells, nan_to_null=True)
    if isinstance(cells, list | tuple):
        if set(map(type, cells)) <= {str, NoneType}:
            with suppress(UnicodeError):
                return pl.Series(cells, dtype=pl.String)
        return pl.Series(list(map(as_text, cells)), dtype=pl.String)
    series: pl.Series = cells
    if series.dtype.is_numeric() or series.dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return series
    return as_flat_series(series.to_list())


def is_blank(value: Any) -> bool:
    return value is None or value is msgspec.UNSET or value != value  # only NaN is unlike itself


def as_text(value: Any) -> str | None:
    if is_blank(value):
        return None
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can hold half of an emoji
    if isinstance(value, bool | list | dict):
        return msgspec.json.encode(encodable(value)).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def encodable(value: Any) -> Any:
    """The value with a question mark for each character that UTF-8 cannot hold."""
    if isinstance(value, list | tuple):
        return list(map(encodable, value))
    if isinstance(value, dict):
        return {encodable(key): encodable(inner) for key, inner in value.items()}
    return as_text(value) if isinstance(value, str) else value


def _is_array(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray)
