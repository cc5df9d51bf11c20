"""Stored runs, gathered into the rows and tables of a leaderboard."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean

from sentiboard.metrics import METRICS, score
from sentiboard.statistics import Spread, spread
from sentiboard.store.folder import Store
from sentiboard.store.records import Failure, Manifest, Row, Run, Scored

_UNFINISHED = Failure(message="it has no stored result; run the board again to finish it")


@dataclass
class Result:
    """One system on one dataset, over its seeds."""

    row: Row
    system: str  # the row's name, made distinct if another folder has it too
    runs: dict[int, Run] = field(default_factory=dict)
    scored: dict[int, Scored] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)

    @property
    def seeds(self) -> list[int]:
        return sorted(self.runs)

    @property
    def status(self) -> str:
        if self.row.skipped:
            return "skipped"
        return "failed" if not self.runs else "partial" if self.failures else "ok"

    @cached_property
    def scores(self) -> dict[str, Spread]:
        """Worked out afresh from the predictions."""
        pairs = [(self.scored[s].gold, self.runs[s].outcome.predictions) for s in self.seeds]
        return {metric: spread([score(metric, *pair) for pair in pairs]) for metric in METRICS}

    @property
    def examples(self) -> int | None:
        return round(mean(len(s.gold) for s in self.scored.values())) if self.runs else None

    @property
    def seconds(self) -> float | None:
        timings = [run.outcome.seconds for run in self.runs.values()]
        return mean(t["fit"] + t["predict"] for t in timings) if timings else None

    @property
    def coverage(self) -> float | None:
        shares = [c for run in self.runs.values() if (c := run.outcome.coverage) is not None]
        return mean(shares) if shares else None

    @property
    def environment(self) -> dict[str, str]:
        return self.runs[self.seeds[0]].environment if self.runs else {}


@dataclass
class Table:
    """Results that faced the same examples, best first. Incomplete ones come last."""

    results: list[Result]
    metric: str

    def __post_init__(self) -> None:
        statuses = ["ok", "partial", "failed", "skipped"]
        self.results.sort(
            key=lambda r: (statuses.index(r.status), -(r.scores[self.metric].mean or 0))
        )


def gather(sources: Iterable[tuple[Store, Manifest]]) -> list[Table]:
    """Rows with the same name and key are merged, seed by seed. All others are kept apart."""
    tables: dict[tuple[str, ...], list[Result]] = {}
    for store, manifest in sources:
        examples: dict[str, Scored | None] = {}
        data = {row.dataset: row.key_parts["data"] for row in manifest.rows if row.key_parts}
        for row in manifest.rows:
            drawn = row.dataset_spec if row.split == "resample" else ""
            table_key = (row.dataset, data.get(row.dataset, ""), row.split, drawn, row.metric)
            result = _result_for(row, tables.setdefault(table_key, []))
            for seed, key in row.runs.items():
                run = None if seed in row.failures else store.read(Run, key)
                if run and (name := run.outcome.examples) not in examples:
                    examples[name] = store.read(Scored, name)
                if run and (scored := examples[run.outcome.examples]):
                    result.runs.setdefault(seed, run)
                    result.scored.setdefault(seed, scored)
                    result.failures.pop(seed, None)
                elif seed not in result.runs:
                    result.failures[seed] = row.failures.get(seed, _UNFINISHED)
    return [Table(results, results[0].row.metric) for results in tables.values()]


def _result_for(row: Row, results: list[Result]) -> Result:
    namesakes = [result for result in results if result.row.system == row.system]
    for result in namesakes:
        if result.row.key_parts == row.key_parts:
            return result
    results.append(Result(row, f"{row.system} #{len(namesakes) + 1}" if namesakes else row.system))
    return results[-1]
