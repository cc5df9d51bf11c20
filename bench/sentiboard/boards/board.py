"""A board: which systems to train, on which datasets, with which seeds."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from numbers import Integral
from pathlib import Path
from typing import Any

from sentiboard.boards.estimators import call_of
from sentiboard.boards.notation import Call, name_in, parse_spec, parse_value, values_in
from sentiboard.data.dataset import Dataset
from sentiboard.errors import InputError, unknown
from sentiboard.folders import anonymous

MAX_SEEDS = 100_000
MAX_ROWS = 10_000  # datasets times systems
MAX_RUNS = 1_000_000
SCORES = ("test", "dev")


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    source: Call | Dataset
    place: str = ""  # where it was written, for messages
    unnamed: bool = False  # so it goes by its spec
    written: str = ""  # the user's own words for it


@dataclass(frozen=True)
class RowSpec:
    name: str
    family: str  # the name before its lists were expanded
    calls: tuple[Call, ...]  # a featurizer and a model, or a model that takes text
    seeds: tuple[int, ...] | None = None
    place: str = ""
    may_skip: bool = False  # it was written for another dataset
    unnamed: bool = False  # so it goes by its spec
    phrases: bool = False  # as if the dataset had phrases=true, for this row alone

    @property
    def spec(self) -> str:
        return " + ".join(map(str, self.calls))

    @property
    def choices(self) -> int:
        """How many settings its `tune(...)` values allow."""
        values = [value for call in self.calls for value in values_in(call)]
        tunes = [value for value in values if isinstance(value, Call) and value.name == "tune"]
        return math.prod(max(1, len(tune.args)) for tune in tunes)


@dataclass(frozen=True)
class Board:
    name: str | None = None
    datasets: list[DatasetSpec] = field(default_factory=list)
    systems: list[RowSpec] = field(default_factory=list)
    seeds: tuple[int, ...] = tuple(range(10))
    score: str = "test"
    metric: str = "macro_f1"
    show: tuple[str, ...] = ()  # further metrics
    stop_fraction: float = 0.1
    threads: int = 1
    budget: int = 20  # trials for each tuned row
    overrides: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.score not in SCORES:
            raise unknown("score", self.score, SCORES)
        if not all(isinstance(name, str) for name in (self.metric, *self.show)):
            raise InputError('a metric is a name in quotes, such as "mcc" or "recall(negative)"')
        if type(self.stop_fraction) not in (int, float) or not 0 <= self.stop_fraction < 1:
            raise InputError("stop_fraction should be at least 0 and below 1")
        for name in ("threads", "budget"):
            if type(count := getattr(self, name)) is not int or count < 1:
                raise InputError(f"{name} should be a whole number, at least 1")
        for kind, items in (("datasets", self.datasets), ("systems", self.systems)):
            for name, count in Counter(item.name for item in items).items():
                if count > 1:
                    raise InputError(f"{count} {kind} are named {name!r}")
        datasets = max(1, len(self.datasets))
        if datasets * len(self.systems) > MAX_ROWS:
            raise InputError(f"the board expands to over {MAX_ROWS:,} rows, which is the limit")
        if datasets * sum(len(system.seeds or self.seeds) for system in self.systems) > MAX_RUNS:
            raise InputError(f"the board expands to over {MAX_RUNS:,} runs, which is the limit")

    def with_datasets(self, datasets: list[DatasetSpec]) -> "Board":
        systems = [replace(system, may_skip=True) for system in self.systems]
        return replace(self, datasets=datasets, systems=systems)

    def with_seeds(self, seeds: int | Iterable[int]) -> "Board":
        systems = [replace(system, seeds=None) for system in self.systems]
        return replace(self, seeds=parse_seeds(seeds), systems=systems)

    def keeping(self, names: Sequence[str]) -> "Board":
        """A name that no row has may be a pattern, such as `*tree*`."""
        known = dict.fromkeys(name for s in self.systems for name in (s.family, s.name))
        kept = set()
        for name in names:
            if not (
                matches := [name] * (name in known) or [k for k in known if fnmatchcase(k, name)]
            ):
                raise unknown("row", name, known)
            kept.update(matches)
        return replace(self, systems=[s for s in self.systems if {s.name, s.family} & kept])

    def with_overrides(self, overrides: dict[str, Any]) -> "Board":
        """Each is `component.parameter`. Planning applies them, since it takes the signatures."""
        calls = [d.source for d in self.datasets if isinstance(d.source, Call)]
        calls += [call for system in self.systems for call in system.calls]
        names = {call.name for call in calls}
        for featurizer in (system.calls[0] for system in self.systems if system.calls[1:]):
            names.update(filter(None, map(name_in, values_in(featurizer))))
        names |= {name.rpartition(".")[2] for name in names}
        for target in overrides:
            if not (component := target.rpartition(".")[0]):
                raise InputError(f"expected component.parameter=value, not {target!r}")
            if component not in names:
                error = unknown("component", component, sorted(names))
                raise InputError(f"cannot set {target}: {error}")
        return replace(self, overrides=overrides)


def parse_seeds(seeds: Any) -> tuple[int, ...]:
    """A count n means 0 to n - 1."""

    def whole(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool)

    if whole(seeds) and 0 < seeds <= MAX_SEEDS:
        return tuple(range(seeds))
    listed = list(seeds) if isinstance(seeds, Iterable) else []
    if not listed or not all(whole(seed) and 0 <= seed < 2**32 for seed in listed):
        raise InputError(
            f"seeds should be a count from 1 to {MAX_SEEDS:,}, or a list of whole numbers "
            f"from 0 to 2^32 - 1, not {seeds!r}"
        )
    if len(set(listed)) < len(listed):
        raise InputError(f"a seed is repeated in {listed}")
    return tuple(map(int, listed))


def parse_datasets(name: str | None, spec: Any, folder: Path = Path()) -> list[DatasetSpec]:
    """`spec` is a file or folder, in the notation, a `Dataset` or a data frame."""
    if isinstance(spec, Dataset):
        return [DatasetSpec(name or "dataset", spec)]
    if hasattr(spec, "columns"):
        from sentiboard.data.readers.table import table

        return [DatasetSpec(name or "dataset", table(spec))]
    if isinstance(spec, Path) or (isinstance(spec, str) and _is_a_path(spec, folder)):
        call = Call("table", (str(spec),), {}, folder)
        return [DatasetSpec(name or anonymous(str(spec)), call, written=str(spec))]
    datasets = []
    for label, calls in _expand(name, spec, folder):
        if len(calls) != 1:
            raise InputError(f"a dataset is one name with its parameters, not {spec!r}")
        datasets.append(DatasetSpec(label, calls[0], unnamed=not name, written=spec))
    return datasets


def _is_a_path(spec: str, folder: Path) -> bool:
    path = os.path.expanduser(folder / spec if spec[:1] != "~" else spec)  # noqa: PTH111
    # Beside a board, a folder that is named like a dataset is likelier to hold its results.
    exists = os.path.isfile if folder != Path() and spec.isidentifier() else os.path.exists
    looks_like_one = re.fullmatch(
        r"[^(\[]*([/\\][^(]*|\.(csv|tsv|txt|jsonl?|xlsx|parquet|gz))", spec
    )
    return bool(spec.strip() and (exists(path) or looks_like_one))


def parse_systems(name: str | None, spec: object, folder: Path = Path()) -> list[RowSpec]:
    """`spec` is in the notation, an object, or a (featurizer, model) pair of either."""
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
    match parse_spec(part, folder):
        case [(_, (Call() as call,))]:
            return call
    raise InputError(f"each half of a pair is one component, not {part!r}")


def _expand(name: str | None, spec: object, folder: Path) -> list[tuple[str, tuple[Call, ...]]]:
    if not isinstance(spec, str):
        raise InputError(f"expected a spec in quotes, not {spec!r}")
    expanded = []
    for choices, calls in parse_spec(spec, folder):
        suffix = f"[{','.join(choices)}]" if choices else ""
        expanded.append((name + suffix if name else " + ".join(map(str, calls)), calls))
    return expanded


def parse_settings(settings: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    """`["glove.dim=300"]` as `{"glove.dim": 300}`."""
    if isinstance(settings, Mapping):
        return {k: str(v) if isinstance(v, Path) else v for k, v in settings.items()}
    parsed = {}
    for setting in [settings] if isinstance(settings, str) else settings:
        target, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"expected component.parameter=value, not {setting!r}")
        parsed[target.strip()] = parse_value(value)
    return parsed
