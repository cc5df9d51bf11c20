"""Gathering the stored runs of several invocations into tables."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import structs

from sentiboard.errors import differences
from sentiboard.reports.results import Answers, Result, ScoredSet
from sentiboard.scoring.prediction import Prediction
from sentiboard.store.records import Failure, Manifest, Row, Run, Scored, Texts, contradictions
from sentiboard.store.results_folder import Store

_CONFLICT = "two folders hold different predictions under its key"


class _Setting(NamedTuple):
    """What the rows of one table have in common."""

    dataset: str
    data: str  # a digest of its examples
    split: str
    resampling: str
    metric: str


def gather(sources: Sequence[tuple[Store, Manifest]], by_metric: bool) -> list[list[Result]]:
    """Lists of results that faced the same examples, and if `by_metric`, the same metric too.

    Rows with the same name and key are merged, seed by seed. All others are kept apart.
    """
    tables: dict[_Setting, list[Result]] = {}
    reader = _Reader()
    settled = {_identity(row) for _, manifest in sources for row in manifest.rows if row.chosen}
    for store, manifest in sources:
        data = {row.dataset: row.key_parts["data"] for row in manifest.rows if row.key_parts}
        for row in manifest.rows:
            if row.choices and not (row.chosen or row.failures) and _identity(row) in settled:
                continue  # it was stopped during trials that another invocation finished
            setting = _Setting(
                dataset=row.dataset,
                data=data.get(row.dataset, ""),
                split=row.split,
                resampling=row.dataset_spec if row.split == "resample" else "",
                metric=row.metric if by_metric else "",
            )
            result = _result_for(row, tables.setdefault(setting, []))
            if row.giveaways and (tokens := store.read(Texts, row.giveaways)):
                result.giveaways = tokens.texts
            for seed, key in row.runs.items():
                _add(result, seed, row.failures.get(seed) or reader.answers(store, key))
            result.answers = dict(sorted(result.answers.items()))
    for results in tables.values():
        _explain_namesakes(results)
    _tell_apart(tables)
    return list(tables.values())


def _identity(row: Row) -> tuple[str, ...]:
    return row.dataset, row.system, row.spec, row.key_parts.get("data", "")


class _Reader:
    """Keeps one copy of whatever runs have in common, since there may be very many."""

    def __init__(self) -> None:
        self._scored_set = cache(self._read_scored_set)
        self._shared = cache(dict[str, str])

    def answers(self, store: Store, key: str) -> Answers | Failure | None:
        run = store.read(Run, key)
        scored = self._scored_set(store, run.examples) if run else None
        if not run or not scored:
            return None
        classes = np.array(run.predictions)
        if not scored.record.admits(classes):
            message = f"its predictions do not fit its examples; delete runs/{key}.json"
            return Failure(message=message)
        run.predictions = []  # the array replaces the list, which takes far more memory
        run.examples = sys.intern(run.examples)
        run.environment = self._shared(tuple(run.environment.items()))
        run.key_parts = self._shared(tuple(run.key_parts.items()))
        smallest_signed_type = np.min_scalar_type(-1 - len(scored.classes))
        return Answers(run, scored, Prediction(classes.astype(smallest_signed_type)))

    @staticmethod
    def _read_scored_set(store: Store, name: str) -> ScoredSet | None:
        record = store.read(Scored, name)
        return ScoredSet(store, name, record) if record else None


def _add(result: Result, seed: int, news: Answers | Failure | None) -> None:
    """A finished run outranks a failure, which outranks a run that is not there."""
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
    elif not _predict_the_same(known, news):
        del result.answers[seed]  # neither can be preferred
        clues = differences(known.run.environment, news.run.environment)
        places = f"{known.scored.store.root.name} and {news.scored.store.root.name}"
        result.failures[seed] = Failure(message="; ".join([f"{_CONFLICT}: {places}", *clues]))


def _predict_the_same(a: Answers, b: Answers) -> bool:
    """Two processors may round probabilities differently, and that is no conflict."""
    if not np.array_equal(a.classes, b.classes):
        return False
    if a.run.probabilities == b.run.probabilities:
        return True
    ours, theirs = (one.scored.store.prediction_of(one.run).probabilities for one in (a, b))
    return ours is None or theirs is None or bool(np.allclose(ours, theirs, atol=1e-4))


def _result_for(row: Row, results: list[Result]) -> Result:
    namesakes = [result for result in results if result.row.system == row.system]
    for result in namesakes:
        if not _differences_of(result.row, row):
            result.row = structs.replace(result.row, reads=row.reads | result.row.reads)
            return result
    name = f"{row.system} #{len(namesakes) + 1}" if namesakes else row.system
    results.append(Result(row, name, origin=(row.dataset, row.system)))
    return results[-1]


def _differences_of(a: Row, b: Row) -> list[str]:
    """The parts of their keys that differ, and whatever they read that did."""
    parts = a.key_parts | b.key_parts
    different = [part for part in parts if a.key_parts.get(part) != b.key_parts.get(part)]
    return different + contradictions(a.reads, b.reads)


def _explain_namesakes(results: list[Result]) -> None:
    firsts: dict[str, Result] = {}
    for result in results:
        first = firsts.setdefault(result.row.system, result)
        if first is not result:
            parts = ", ".join(_differences_of(result.row, first.row))
            facts = [f"{result.system} differs from {first.system} in {parts}"]
            if result.answers and first.answers:
                facts += differences(result.environment, first.environment)
            result.remarks.append("; ".join(facts) + ".")


def _tell_apart(tables: dict[_Setting, list[Result]]) -> None:
    """A second table of one dataset's name gets a number, and a remark on why it is apart."""
    uses: Counter[str] = Counter()
    firsts: dict[str, _Setting] = {}
    for setting, results in tables.items():
        dataset = setting.dataset
        uses[dataset] += 1
        first = firsts.setdefault(dataset, setting)
        if first != setting:
            name = f"{dataset} #{uses[dataset]}"
            same_examples = first._replace(metric=setting.metric) == setting
            why = "another metric" if same_examples else "other examples to train or score on"
            results[0].remarks.append(f"{name} is kept apart from {dataset}: it has {why}.")
            for result in results:
                result.row = structs.replace(result.row, dataset=name)
