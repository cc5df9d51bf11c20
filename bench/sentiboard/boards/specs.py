"""From what a user gives as a dataset, a system or a setting to the parts of a board."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from sentiboard.boards.board import DatasetSpec, RowSpec
from sentiboard.boards.estimators import call_of
from sentiboard.boards.notation import Call, format_value, parse_spec, parse_value
from sentiboard.data.dataset import Dataset
from sentiboard.data.folds import OWN_SETS
from sentiboard.errors import InputError
from sentiboard.folders import anonymous
lazy from sentiboard.data.readers.table import table

# Text before any bracket that has a slash, or that ends in the suffix of a data file.
_LOOKS_LIKE_A_PATH = re.compile(r"[^(\[]*([/\\][^(]*|\.(csv|tsv|txt|jsonl?|xlsx|parquet|gz))")


def parse_datasets(name: str | None, spec: Any, folder: Path = Path()) -> list[DatasetSpec]:
    """The datasets that `spec` stands for: a path, the notation, a `Dataset` or a data frame."""
    if isinstance(spec, Dataset):
        return _expand_object(name or "dataset", spec)
    if hasattr(spec, "columns"):
        return [DatasetSpec(name or "dataset", table(spec))]
    if isinstance(spec, Path) or (isinstance(spec, str) and _is_a_path(spec, folder)):
        call = Call("table", (str(spec),), {}, folder)
        return [DatasetSpec(name or anonymous(str(spec)), call, written=str(spec))]
    datasets = []
    variants = _expand(name, spec, folder)
    for label, calls in variants:
        if len(calls) != 1:
            raise InputError(f"a dataset is one name with its parameters, not {spec!r}")
        dataset = DatasetSpec(label, calls[0], unnamed=not name, written=spec)
        datasets.append(replace(dataset, is_one_of_several=len(variants) > 1))
    return datasets


def parse_test(name: str | None, spec: Any) -> list[DatasetSpec]:
    """Like `parse_datasets`, but no test set goes by the name of a split unless the user says."""
    if name is None and not isinstance(spec, str | Path):
        name = "further set"
    tests = parse_datasets(name, spec)
    is_a_folder_like_test = name is None and tests[0].name in OWN_SETS
    return [replace(tests[0], name=f"./{tests[0].name}")] if is_a_folder_like_test else tests


def _expand_object(name: str, dataset: Dataset) -> list[DatasetSpec]:
    """A list among the parameters that `Dataset.using` gave makes several, as in the notation."""
    lists = {key: value for key, value in dataset.parameters.items() if isinstance(value, list)}
    if not lists:
        return [DatasetSpec(name, dataset)]
    datasets = []
    for values in product(*lists.values()):
        label = f"{name}[{','.join(map(format_value, values))}]"
        datasets.append(DatasetSpec(label, dataset.using(**dict(zip(lists, values, strict=True)))))
    return datasets


def _is_a_path(spec: str, folder: Path) -> bool:
    """Whether a dataset's spec is a path, even one that does not exist, and not the notation."""
    if not spec.strip():
        return False
    if _LOOKS_LIKE_A_PATH.fullmatch(spec):
        return True
    # Unlike pathlib, os.path takes any text, however long or strange.
    path = os.path.expanduser(spec if spec.startswith("~") else folder / spec)  # noqa: PTH111
    is_in_a_board_file = folder != Path()
    if is_in_a_board_file and spec.isidentifier():
        # Beside a board, a folder that is named like a dataset is likelier to hold its results.
        return os.path.isfile(path)  # noqa: PTH113
    return os.path.exists(path)  # noqa: PTH110


def parse_systems(name: str | None, spec: object, folder: Path = Path()) -> list[RowSpec]:
    """The rows that `spec` stands for: the notation, an object, or a (featurizer, model) pair."""
    if isinstance(spec, str):
        expanded = _expand(name, spec, folder)
    else:
        parts = spec if isinstance(spec, tuple) else (spec,)
        calls = tuple(_one_call(part, folder) for part in parts)
        expanded = [(name or " + ".join(map(str, calls)), calls)]
    if any(len(calls) not in (1, 2) for _, calls in expanded):
        raise InputError(f"a system is featurizer + model, not {spec!r}")
    family = spec if isinstance(spec, str) else expanded[0][0]
    return [RowSpec(label, name or family, calls, unnamed=not name) for label, calls in expanded]


def _one_call(part: object, folder: Path) -> Call:
    if not isinstance(part, str):
        return call_of(part)
    calls: list[Call] = [call for variant in parse_spec(part, folder) for call in variant.value]
    if len(calls) != 1:
        raise InputError(f"each half of a pair is one component, not {part!r}")
    return calls[0]


def _expand(name: str | None, spec: object, folder: Path) -> list[tuple[str, tuple[Call, ...]]]:
    """The name and the calls of each variant that the lists in `spec` make."""
    if not isinstance(spec, str):
        raise InputError(f"expected a spec in quotes, not {spec!r}")
    expanded = []
    for choices, calls in parse_spec(spec, folder):
        suffix = f"[{','.join(choices)}]" if choices else ""
        label = name + suffix if name else " + ".join(map(str, calls))
        expanded.append((label, calls))
    return expanded


def parse_settings(settings: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    """Turn `["glove.dim=300"]` into `{"glove.dim": 300}`."""
    if isinstance(settings, Mapping):
        return {
            target: str(value) if isinstance(value, Path) else value
            for target, value in settings.items()
        }
    if isinstance(settings, str):
        settings = [settings]
    parsed = {}
    for setting in settings:
        target, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"cannot set {setting}: give it a value, as in logreg.C=0.1")
        parsed[target.strip()] = parse_value(value)
    return parsed
