"""Gathering the stored runs of several invocations into tables."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from sentiboard.errors import differences
from sentiboard.reports.answers import Answers
from sentiboard.reports.ensembles import fill_in
from sentiboard.reports.reading import Reader
from sentiboard.reports.results import Result
from sentiboard.reports.selection import Line
from sentiboard.store.records import Failure, Manifest, Row, Texts, contradictions
from sentiboard.store.results_folder import Store

_CONFLICT = "two folders hold different predictions under its key"
# These parts of a key differ whenever a version does, and naming the version says more.
_PARTS_WITH_VERSIONS = ("harness", "libraries", "python")
_HARDWARE = ("processor", "device", "threads")  # the facts of an environment that are no versions


class _Home(NamedTuple):
    """What the rows of one dataset have in common."""

    dataset: str
    data: str  # a digest of its examples
    split: str
    division: str  # its spec, if that decides more than the digest shows
    metric: str


class _Setting(NamedTuple):
    """What the rows of one table have in common."""

    home: _Home
    further_set: str = ""  # its name, if the table is of one
    further_data: str = ""


def gather(
    sources: Sequence[tuple[Store, Manifest]], by_metric: bool, shown: set[Line]
) -> list[list[Result]]:
    """Lists of results that faced the same examples, and if `by_metric`, the same metric too.

    Rows with the same name and key are merged, seed by seed. All others are kept apart.
    A row that is not `shown` is read only for the sake of an ensemble.
    """
    tables: dict[_Setting, list[Result]] = {}
    reader = Reader()
    lines = [_lines_of(manifest) for _, manifest in sources]
    settled = {_identity(rows[0]) for own in lines for rows in own if not _awaits_choice(rows)}
    for (store, manifest), own in zip(sources, lines, strict=True):
        data = {row.dataset: row.key_parts["data"] for row in manifest.rows if row.key_parts}
        met: dict[tuple[_Setting, str], Result] = {}  # an ensemble is listed after its members
        wanted = [rows[0] for rows in own if (manifest.id, *rows[0].line) in shown]
        needed = {row.line for row in wanted}
        needed |= {(row.dataset, name) for row in wanted for name in row.members}
        for rows in own:
            row = rows[0]
            if row.line not in needed:
                continue
            if _awaits_choice(rows) and _identity(row) in settled:
                continue  # it was stopped during trials that another invocation finished
            setting = _setting_of(row, data.get(row.dataset, ""), by_metric)
            members = [met.get((setting, name)) for name in row.members]
            if not all(members):
                continue  # one was passed over just above
            table = tables.setdefault(setting, []) if (manifest.id, *row.line) in shown else []
            result = _result_for(rows, list(filter(None, members)), table)
            result.folder = result.folder or store.root.resolve().name
            met[setting, row.system] = result
            result.manifest = manifest
            if row.giveaways and (tokens := store.read(Texts, row.giveaways)):
                result.giveaways = tokens.texts
            for seed, outcome in reader.outcomes(store, rows).items():
                _add(result, seed, outcome)
            result.answers = dict(sorted(result.answers.items()))
    for results in tables.values():
        for result in results:
            if result.members:
                fill_in(result)
        _explain_namesakes(results)
    _tell_apart(tables)
    return list(tables.values())


def _lines_of(manifest: Manifest) -> list[list[Row]]:
    """The records that make each line of a table. There are several if each fold has its own."""
    lines = defaultdict(list)
    for row in manifest.rows:
        lines[row.dataset, row.split, row.system].append(row)
    return list(lines.values())


def _awaits_choice(rows: list[Row]) -> bool:
    return any(row.choices and not (row.chosen or row.failures) for row in rows)


def _identity(row: Row) -> tuple[str, ...]:
    return row.place, row.system, row.spec, row.key_parts.get("data", "")


def _setting_of(row: Row, data: str, by_metric: bool) -> _Setting:
    is_divided = row.home_split in ("resample", "folds") or row.train_size
    division = row.dataset_spec if is_divided else ""
    home = _Home(row.dataset, data, row.home_split, division, row.metric if by_metric else "")
    if row.further_set:
        return _Setting(home, row.split, row.further_set.digest)
    return _Setting(home)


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
    if a.probability_names == b.probability_names:
        return True
    ours, theirs = a.read_probabilities(), b.read_probabilities()
    return ours is None or theirs is None or bool(np.allclose(ours, theirs, atol=1e-4))


def _result_for(rows: list[Row], members: list[Result], results: list[Result]) -> Result:
    """The result that these records of one line belong to, which is added if it is new."""
    reads = {name: state for row in rows for name, state in row.reads.items()}
    row = structs.replace(rows[0], reads=reads)
    namesakes = [result for result in results if result.row.system == row.system]
    twins = (one for one in namesakes if not _differences_of(one.row, row))
    result = next((one for one in twins if one.members == members), None)
    if result is None:
        name = f"{row.system} #{len(namesakes) + 1}" if namesakes else row.system
        result = Result(row, name, origin=(row.place, row.system), members=members)
        results.append(result)
    result.row = structs.replace(result.row, reads=reads | result.row.reads)
    result.tuned = {one.fold: one for one in rows if one.chosen} | result.tuned
    return result


def _differences_of(a: Row, b: Row) -> list[str]:
    """The parts of their keys that differ, and whatever they read that did."""
    parts = a.key_parts | b.key_parts
    different = [part for part in parts if a.key_parts.get(part) != b.key_parts.get(part)]
    return different + contradictions(a.reads, b.reads)


def _explain_namesakes(results: list[Result]) -> None:
    """Rows of one name go by their folders, such as the cells of a matrix, if those differ."""
    by_name = defaultdict(list)
    for result in results:
        by_name[result.row.system].append(result)
    for name, namesakes in by_name.items():
        first, *others = namesakes
        if others and len({result.folder for result in namesakes}) == len(namesakes):
            for result in namesakes:
                result.system = f"{name} ({result.folder})"
        for result in others:
            result.remarks.append(_how_it_differs(result, first))


def _how_it_differs(result: Result, first: Result) -> str:
    parts = _differences_of(result.row, first.row)
    versions = []
    if result.answers and first.answers:
        versions = differences(result.environment, first.environment)
    if any(not fact.startswith(_HARDWARE) for fact in versions):
        parts = [part for part in parts if part not in _PARTS_WITH_VERSIONS]
    facts = [", ".join(parts)] if parts else []
    facts += versions
    difference = "; ".join(facts) or "its members"  # all that two ensembles may differ in
    return f"{result.system} differs from {first.system} in {difference}."


def _tell_apart(tables: dict[_Setting, list[Result]]) -> None:
    """A second dataset or test set of one name gets a number, and a remark on why it is apart."""
    homes: dict[str, list[_Home]] = defaultdict(list)
    further_sets: dict[tuple[_Home, str], list[str]] = defaultdict(list)
    for (home, further_set, further_data), results in tables.items():
        dataset = _numbered(home.dataset, home, homes[home.dataset])
        split = results[0].row.split
        if further_set:
            split = _numbered(further_set, further_data, further_sets[home, further_set])
        if dataset != home.dataset:
            same_examples = homes[home.dataset][0]._replace(metric=home.metric) == home
            why = "another metric" if same_examples else "other examples to train or score on"
            results[0].remarks.append(f"{dataset} is kept apart from {home.dataset}: it has {why}.")
        if further_set and split != further_set:
            results[0].remarks.append(f"{split} has other examples than {further_set}.")
        for result in results:
            result.row = structs.replace(result.row, dataset=dataset, split=split)


def _numbered[T](name: str, version: T, versions: list[T]) -> str:
    """The name, with a number if other `versions` were met first. This one is added to them."""
    if version not in versions:
        versions.append(version)
    number = versions.index(version) + 1
    return name if number == 1 else f"{name} #{number}"
