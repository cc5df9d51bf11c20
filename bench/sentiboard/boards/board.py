"""A board: which systems to train, on which datasets, with which seeds."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from sentiboard.boards.notation import Call, format_value, names_in, values_in
from sentiboard.data.dataset import Dataset
from sentiboard.data.folds import OWN_SETS
from sentiboard.errors import InputError, matching, unknown

MAX_SEEDS = 100_000
MAX_ROWS = 10_000  # systems times the sets that they are scored on
MAX_RUNS = 1_000_000
SCORES = ("test", "dev")


@dataclass(frozen=True)
class DatasetSpec:
    """A dataset as the board asks for it."""

    name: str
    source: Call | Dataset
    place: str = ""  # where it was written, for messages
    unnamed: bool = False  # the user gave no name, so its spec serves as one
    written: str = ""  # the spec or path, exactly as the user wrote it
    is_one_of_several: bool = False  # that the lists in `written` make

    @property
    def parameters(self) -> dict[str, Any]:
        """Those that were given by name."""
        return self.source.kwargs if isinstance(self.source, Call) else self.source.parameters

    @property
    def curve(self) -> str:
        """Its name without its training size, or nothing if it was given no size."""
        if "train_size" not in self.parameters:
            return ""
        size = format_value(self.parameters["train_size"])
        name, _, suffix = self.name.rpartition("[")
        choices = suffix.removesuffix("]").split(",")
        if name and size in choices:
            choices.remove(size)
            return f"{name}[{','.join(choices)}]" if choices else name
        if not isinstance(self.source, Call):
            return self.name
        others = {key: value for key, value in self.parameters.items() if key != "train_size"}
        return str(replace(self.source, kwargs=others))


@dataclass(frozen=True)
class RowSpec:
    """A row of the leaderboard as the board asks for it."""

    name: str
    family: str  # the name before its lists were expanded
    calls: tuple[Call, ...]  # a featurizer and a model, or a model that takes text
    seeds: tuple[int, ...] | None = None
    place: str = ""
    may_skip: bool = False  # it was written for another dataset, so it may be unable to run
    unnamed: bool = False  # the user gave no name, so its spec serves as one
    phrases: bool = False  # as if the dataset had phrases=true, for this row alone
    submission: Path | None = None  # the file that it was made from. Its faults fail it alone

    @property
    def spec(self) -> str:
        return " + ".join(map(str, self.calls))

    @property
    def members(self) -> tuple[str, ...]:
        """The names of the rows that it averages, if it is written as `ensemble(a, b)`."""
        (call, *others) = self.calls
        return tuple(map(str, call.args)) if call.name == "ensemble" and not others else ()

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
    tests: list[DatasetSpec] = field(default_factory=list)  # further sets to score every fit on
    seeds: tuple[int, ...] = tuple(range(10))
    score: str = "test"
    metric: str = "macro_f1"
    show: tuple[str, ...] = ()  # further metrics
    by: tuple[str, ...] = ()  # columns, for each of whose values the systems are scored
    stop_fraction: float = 0.1
    threads: int = 1
    budget: int = 20  # trials for each tuned row
    overrides: dict[str, Any] = field(default_factory=dict)
    hides_phrases: bool = False  # from `tests`, even if none of these rows trains on phrases

    def __post_init__(self) -> None:
        if self.score not in SCORES:
            raise unknown("score", self.score, SCORES)
        if not all(isinstance(name, str) for name in (self.metric, *self.show)):
            raise InputError('a metric is a name in quotes, such as "mcc" or "recall(negative)"')
        if not all(isinstance(name, str) for name in self.by):
            raise InputError("by takes the name of a column in quotes, or a list of them")
        if type(self.stop_fraction) not in (int, float) or not 0 <= self.stop_fraction < 1:
            raise InputError("stop_fraction should be at least 0 and below 1")
        for name, count in (("threads", self.threads), ("budget", self.budget)):
            if type(count) is not int or count < 1:
                raise InputError(f"{name} should be a whole number, at least 1")
        _refuse_repeated_names("datasets", [dataset.name for dataset in self.datasets])
        _refuse_repeated_names("systems", [system.name for system in self.systems])
        _refuse_repeated_names("tests", [test.name for test in self.tests])
        for test in self.tests:
            if test.name in OWN_SETS:
                raise InputError(f"{test.name!r} names a split, so a test set needs another name")
        self.refuse_if_too_large(folds=max(1, len(self.datasets)))

    def refuse_if_too_large(self, folds: int) -> None:
        """`folds` is the number for all its datasets together. Most datasets have one."""
        scored_sets = folds * (1 + len(self.tests))
        if scored_sets * len(self.systems) > MAX_ROWS:
            raise InputError(f"the board expands to over {MAX_ROWS:,} rows, which is the limit")
        runs_per_set = sum(len(system.seeds or self.seeds) for system in self.systems)
        if scored_sets * runs_per_set > MAX_RUNS:
            raise InputError(f"the board expands to over {MAX_RUNS:,} runs, which is the limit")

    @property
    def plugin_folders(self) -> list[Path]:
        """Those that hold its submissions."""
        return list(dict.fromkeys(row.submission.parent for row in self.systems if row.submission))

    def with_datasets(self, datasets: list[DatasetSpec]) -> Board:
        """The board on other datasets. A row that cannot run on them is skipped, not refused."""
        systems = [replace(system, may_skip=True) for system in self.systems]
        return replace(self, datasets=datasets, systems=systems)

    def with_seeds(self, seeds: int | Iterable[int]) -> Board:
        """The board with these seeds in every row, even one that had seeds of its own."""
        systems = [replace(system, seeds=None) for system in self.systems]
        return replace(self, seeds=parse_seeds(seeds), systems=systems)

    def keeping(self, names: Sequence[str]) -> Board:
        """The board with only these rows. A name that no row has is a pattern, like `*tree*`."""
        known = dict.fromkeys(name for row in self.systems for name in (row.family, row.name))
        kept = matching("row", names, known)
        chosen = [row for row in self.systems if row.name in kept or row.family in kept]
        kept.update(member for row in chosen for member in row.members)
        systems = [row for row in self.systems if row.name in kept or row.family in kept]
        return replace(self, systems=systems)

    def with_overrides(self, overrides: dict[str, Any]) -> Board:
        """Check and note what `--set` gave, whose keys have the form `component.parameter`.

        Planning applies them later, because that can need a component's signature.
        """
        names = self._component_names()
        for target in overrides:
            component = target.rpartition(".")[0]
            if not component:
                raise InputError(f"cannot set {target}: name its component too, as in logreg.C=0.1")
            if component not in names:
                error = unknown("component", component, sorted(names))
                raise InputError(f"cannot set {target}: {error}")
        return replace(self, overrides=overrides)

    def _component_names(self) -> set[str]:
        """The names of its components, as written and also without any plugin's prefix."""
        sources = [spec.source for spec in (*self.datasets, *self.tests)]
        names = {source.name for source in sources if isinstance(source, Call)}
        for system in self.systems:
            names.update(call.name for call in system.calls)
            if len(system.calls) > 1:
                names.update(names_in(system.calls[0]))  # a featurizer may hold others
        return names | {name.rpartition(".")[2] for name in names}


def _refuse_repeated_names(kind: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {kind} are named {name!r}")


def parse_seeds(seeds: Any) -> tuple[int, ...]:
    """Check a list of seeds, or turn a count n into the seeds 0 to n - 1."""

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
