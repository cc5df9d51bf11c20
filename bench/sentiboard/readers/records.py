"""JSON and JSON Lines, in the shapes that pandas, Hugging Face and people write."""

import json
from typing import Any

from sentiboard.data.text import filled, split_lines
from sentiboard.errors import InputError
from sentiboard.readers.grid import Grid, Reading, as_text, from_columns, from_rows
from sentiboard.readers.names import split_of


def json_grid(name: str, text: str, reading: Reading) -> Grid:
    try:
        return _grid(name, _values(name, text), reading)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply") from None


def _values(name: str, text: str) -> Any:
    decoder = json.JSONDecoder(strict=False)
    try:
        return decoder.decode(text)
    except ValueError as error:
        if "Extra data" not in str(error):
            raise InputError(f"{name} is not valid JSON: {error}") from None
    values = []
    for number, line in filled(split_lines(text, name)):
        try:
            values.append(decoder.decode(line.removesuffix(",")))
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{name}, line {number} is not valid JSON: {cause}") from None
    return values


def _grid(name: str, content: Any, reading: Reading) -> Grid:
    if isinstance(content, list) and all(isinstance(item, dict) for item in content):
        records = [*map(_flat, content)]
        keys = dict.fromkeys(key for record in records for key in record)
        if len(keys) > 1000:
            raise InputError(f"the records of {name} have over 1,000 different keys")
        return from_columns(name, ((key, [r.get(key) for r in records]) for key in keys))
    if isinstance(content, list) and all(isinstance(item, list) for item in content):
        return from_rows(name, [(n, [*map(as_text, r)]) for n, r in enumerate(content, 1)], reading)
    if not isinstance(content, dict) or not content:
        raise InputError(f"{name} should hold a list of records, each with a text and a label")
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return _grid(name, [content["columns"], *content["data"]], reading)
    tables = {
        k: v for k, v in content.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    }
    if len(tables) == 1:
        return _grid(name, next(iter(tables.values())), reading)
    if tables and all(map(split_of, tables)):
        pairs = [(split, record) for split, records in tables.items() for record in records]
        return _grid(
            name, [r | {"split": s} if isinstance(r, dict) else r for s, r in pairs], reading
        )
    if not tables and all(isinstance(value, list) for value in content.values()):
        return from_columns(name, content.items())
    if not all(isinstance(value, dict) for value in content.values()):
        raise InputError(
            f"it is not plain which part of {name} holds the examples: {[*content][:20]}"
        )
    rows = dict.fromkeys(key for value in content.values() for key in value)
    if len(rows) < len(content):  # records by id, rather than columns by name
        return _grid(name, [{"id": key, **record} for key, record in content.items()], reading)
    return from_columns(name, ((key, [*map(cells.get, rows)]) for key, cells in content.items()))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in _flat(value).items()}
        else:
            flat[key] = value
    return flat
