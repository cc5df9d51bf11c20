"""Gathering the stored runs of several invocations into tables."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np

from sentiboard.errors import differences
from sentiboard.reports.results import Answers, Result, Split
from sentiboard.store.records import Failure, Manifest, Row, Run, Scored, Texts, contradictions
from sentiboard.store.results_folder import Store

_STATUSES = ("ok", "partial", "unfinished", "failed", "skipped")
_CONFLICT = "two folders hold different predictions under its key"


def gather(sources: Sequence[tuple[Store, Manifest]]) -> list[list[Result]]:
    """Tables of results that faced the same examples: best first, incomplete ones last.

    Rows with the same name and key are merged, seed by seed. All others are kept apart.
    """
    tables: dict[tuple[str, ...], list[Result]] = {}
    reader = _Reader()
    settled = {_identity(row) for _, manifest in sources for row in manifest.rows if row.chosen}
    for store, manifest in sources:
        data = {row.dataset: row.key_parts["data"] for row in manifest.rows if row.key_parts}
        for row in manifest.rows:
            if row.choices and not (row.chosen or row.failures) and _identity(row) in settled:
                continue  # it was stopped during trials that another invocation finished
            drawn = row.dataset_spec if row.split == "resample" else ""
            table_key = (row.dataset, data.get(row.dataset, ""), row.split, drawn, row.metric)
            result = _result_for(row, tables.setdefault(table_key, []))
            if row.giveaways and (tokens := store.read(Texts, row.giveaways)):
                result.giveaways = tokens.texts
            for seed, key in row.runs.items():
                answers = None if seed in row.failures else reader.answers(store, key)
                _add(result, seed, answers or row.failures.get(seed))
            result.answers = dict(sorted(result.answers.items()))
    _tell_apart(tables)
    return [sorted(results, key=_standing) for results in tables.values()]


def _identity(row: Row) -> tuple[str, ...]:
    return row.dataset, row.system, row.spec, row.key_parts.get("data", "")


class _Reader:
    """Keeps one copy of whatever runs have in common, since there may be very many."""

    def __init__(self) -> None:
        self._split = cache(self._read_split)
        self._shared = cache(dict[str, str])

    def answers(self, store: Store, key: str) -> Answers | Failure | None:
        run = store.read(Run, key)
        if not run or not (split := self._split(store, run.outcome.examples)):
            return None
        predictions, classes = np.array(run.outcome.predictions), len(split.scored.classes)
        if not split.scored.admits(predictions):
            return Failure(
                message=f"its predictions do not fit its examples; delete runs/{key}.json"
            )
        run.outcome.predictions, run.outcome.examples = [], sys.intern(run.outcome.examples)
        run.environment = self._shared(tuple(run.environment.items()))
        run.key_parts = self._shared(tuple(run.key_parts.items()))
        return Answers(run, split, predictions.astype(np.min_scalar_type(-1 - classes)))

    @staticmethod
    def _read_split(store: Store, name: str) -> Split | None:
        scored = store.read(Scored, name)
        return Split(store, name, scored) if scored else None


def _add(result: Result, seed: int, news: Answers | Failure | None) -> None:
    known, failure = result.answers.get(seed), result.failures.get(seed)
    if failure and failure.message.startswith(_CONFLICT):
        return
    if news is None:
        if not known and not failure:
            result.unfinished.add(seed)
        return
    result.unfinished.discard(seed)
    if isinstance(news, Failure):
        if not known and not failure:
            result.failures[seed] = news
    elif not known:
        result.answers[seed] = news
        result.failures.pop(seed, None)
    elif not np.array_equal(known.predictions, news.predictions):
        del result.answers[seed]  # neither can be preferred
        clues = differences(known.run.environment, news.run.environment)
        places = f"{known.split.store.root.name} and {news.split.store.root.name}"
        result.failures[seed] = Failure(message="; ".join([f"{_CONFLICT}: {places}", *clues]))


def _result_for(row: Row, results: list[Result]) -> Result:
    namesakes = [result for result in results if result.row.system == row.system]
    for result in namesakes:
        if not _differences_of(result.row, row):
            result.row = msgspec.structs.replace(result.row, reads=row.reads | result.row.reads)
            return result
    name = f"{row.system} #{len(namesakes) + 1}" if namesakes else row.system
    results.append(Result(row, name, origin=(row.dataset, row.system)))
    return results[-1]


def _tell_apart(tables: dict[tuple[str, ...], list[Result]]) -> None:
    uses: Counter[str] = Counter()
    first_keys: dict[str, tuple[str, ...]] = {}
    for key, results in tables.items():
        firsts: dict[str, Result] = {}
        for result in results:
            if (first := firsts.setdefault(result.row.system, result)) is not result:
                result.remarks.append(_how_it_differs(result, first))
        uses[dataset := key[0]] += 1
        if (first_key := first_keys.setdefault(dataset, key)) != key:
            name = f"{dataset} #{uses[dataset]}"
            why = (
                "another metric"
                if first_key[:-1] == key[:-1]
                else "other examples to train or score on"
            )
            results[0].remarks.append(f"{name} is kept apart from {dataset}: it has {why}.")
            for result in results:
                result.row = msgspec.structs.replace(result.row, dataset=name)


def _differences_of(a: Row, b: Row) -> list[str]:
    """The parts of their keys that differ, and whatever they read that did."""
    parts = a.key_parts | b.key_parts
    different = [part for part in parts if a.key_parts.get(part) != b.key_parts.get(part)]
    return different + contradictions(a.reads, b.reads)


def _how_it_differs(result: Result, first: Result) -> str:
    parts = ", ".join(_differences_of(result.row, first.row))
    facts = differences(result.environment, first.environment) * bool(
        result.answers and first.answers
    )
    return "; ".join([f"{result.system} differs from {first.system} in {parts}", *facts]) + "."


def _standing(result: Result) -> tuple[int, float]:
    return _STATUSES.index(result.status), -(result.scores[result.row.metric].mean or 0)
