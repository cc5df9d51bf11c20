"""JSON and JSON Lines, in the shapes that pandas, Hugging Face and people write."""

import json
from collections.abc import Sized
from typing import Any

import msgspec

from sentiboard.data.readers import label_studio
from sentiboard.data.readers.grid import Grid, Reading, as_text, from_columns
from sentiboard.data.readers.headers import from_rows
from sentiboard.data.readers.names import listed, split_of
from sentiboard.data.text import filled, split_lines
from sentiboard.errors import InputError

_DECODER = json.JSONDecoder(strict=False)
_QUICK_DECODER = msgspec.json.Decoder()


def json_grid(name: str, text: str, reading: Reading) -> Grid:
    try:
        return _grid(name, _values(name, text), reading)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply") from None


def _values(name: str, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except ValueError as error:
        if "Extra data" not in str(error):
            raise InputError(f"{name} is not valid JSON: {error}") from None
    return [line_value(name, number, line) for number, line in filled(split_lines(text, name))]


def line_value(name: str, number: int, line: str) -> Any:
    """One line of JSON Lines."""
    try:
        return _QUICK_DECODER.decode(line)
    except ValueError, RecursionError:  # the standard decoder takes more, such as NaN
        pass
    try:
        return _DECODER.decode(line.removesuffix(","))
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"{name}, line {number} is not valid JSON: {cause}") from None


def records_grid(name: str, records: list[dict[str, Any]]) -> Grid:
    """A column for each key. Nested keys are joined by dots."""
    records = list(map(flat, records))
    keys = dict.fromkeys(key for record in records for key in record)
    refuse_countless_keys(name, keys)
    return from_columns(name, ((key, [r.get(key) for r in records]) for key in keys))


def refuse_countless_keys(name: str, keys: Sized) -> None:
    if len(keys) > 1000:
        raise InputError(f"the records of {name} have over 1,000 different keys")


def _grid(name: str, content: Any, reading: Reading) -> Grid:
    if _is_list_of(content, dict):
        if label_studio.is_export(content) and not reading.every_row:
            return label_studio.grid_of(name, content, reading)
        return records_grid(name, content)
    if reading.every_row and _is_list_of(content, str):
        return from_columns(name, [("text", content)])
    if _is_list_of(content, list):
        rows = [(number, list(map(as_text, row))) for number, row in enumerate(content, 1)]
        grid = from_rows(name, rows, reading)
        if reading.every_row:
            kept = [content[line - 1] for line in grid.lines]
            if all(len(row) == len(grid.columns) for row in kept):
                grid.values = list(map(list, zip(*kept, strict=True)))
        return grid
    if not isinstance(content, dict) or not content:
        raise InputError(f"{name} should hold a list of records, each with a text and a label")
    if isinstance(content.get("columns"), list) and _is_list_of(content.get("data"), list):
        return _grid(name, [content["columns"], *content["data"]], reading)

    parts = [
        key for key, part in content.items() if split_of(key) and isinstance(part, list | dict)
    ]
    if "train" not in map(split_of, parts) or _is_list_of(content[parts[0]], str):
        parts = [key for key, part in content.items() if _is_list_of(part, dict)]
        if not parts and len(content) == 1:
            parts = list(content)
    if len(parts) == 1 or (parts and all(map(split_of, parts))):
        others = [key for key in content if key not in parts]
        if others:
            reading.remarks.append(f"{name}: left out the keys {listed(others)}.")
        grids = {key: _grid(name, content[key], reading) for key in parts if content[key]}
        return grids.popitem()[1] if len(grids) == 1 else _with_splits(name, grids)
    if not parts and _is_list_of(list(content.values()), list):
        return from_columns(name, content.items())
    if not _is_list_of(list(content.values()), dict):
        raise InputError(
            f"it is not plain which part of {name} holds the examples: {listed(list(content))}"
        )
    inner = dict.fromkeys(key for value in content.values() for key in value)
    if len(inner) < len(content):  # records by id, rather than columns by name
        return _grid(name, [{"id": key, **record} for key, record in content.items()], reading)
    return from_columns(name, ((key, list(map(c.get, inner))) for key, c in content.items()))


def _is_list_of(content: Any, kind: type) -> bool:
    return isinstance(content, list) and bool(content) and all(isinstance(x, kind) for x in content)


def _with_splits(name: str, grids: dict[str, Grid]) -> Grid:
    """One table, with a further column that names the split of each row."""
    records = []
    for split, grid in grids.items():
        titles = grid.header or [str(n + 1) for n in range(len(grid.columns))]
        for row in zip(*(grid.values or grid.columns), strict=True):
            records.append(dict(zip(titles, row, strict=True)) | {"split": split})
    return _grid(name, records, Reading())


def flat(record: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            found |= {f"{key}.{inner}": item for inner, item in flat(value).items()}
        else:
            found[key] = value
    return found
