"""Training stored runs again, to see that they still predict the same."""

import math
import random
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sentiboard.boards.options import Paths, listed
from sentiboard.errors import InputError, differences
from sentiboard.folders import DEFAULT_RESULTS
from sentiboard.planning.plan import plan
from sentiboard.planning.planned import PlannedRow
from sentiboard.planning.replanning import board_of, with_a_hint
from sentiboard.planning.resolver import Resolver
from sentiboard.plugins.score import score
from sentiboard.reports.sheets import Sheet, as_terminal
from sentiboard.running.pool import Pool
from sentiboard.running.runner import Runner
from sentiboard.running.site import Site, ThisMachine, card_for
from sentiboard.running.stored import StoredRuns
from sentiboard.scoring.metric import Metric
from sentiboard.store import format_1
from sentiboard.store.records import Row, Run, Scored, checksum_of, contradictions
from sentiboard.store.results_folder import Store, find_manifests, stores_in


class Retrial(NamedTuple):
    dataset: str
    system: str
    seed: int
    identical: bool
    finding: str


@dataclass(frozen=True, repr=False)
class Verification:
    retrials: list[Retrial]
    scores_checked: int  # stored runs, each of which gives one score by any metric
    wrong_scores: list[str]

    @property
    def passed(self) -> bool:
        return not self.wrong_scores and all(retrial.identical for retrial in self.retrials)

    def __repr__(self) -> str:
        rows = [[one.dataset, one.system, str(one.seed), one.finding] for one in self.retrials]
        identical = [retrial for retrial in self.retrials if retrial.identical]
        sound = self.scores_checked - len(self.wrong_scores)
        notes = [
            *self.wrong_scores,
            f"{len(identical):,} of {len(rows):,} runs trained again gave identical predictions.",
            f"{sound:,} of {self.scores_checked:,} stored runs are as they were written.",
        ]
        headers = ["dataset", "system", "seed", "finding"]
        return as_terminal(Sheet("", headers, rows, notes, text_columns=(0, 1, 3)))


class _Stored(NamedTuple):
    store: Store
    run: Run


def verify(
    results: str | Path = DEFAULT_RESULTS,
    *,
    tag: str | None = None,
    sample: int | None = 1,
    plugins: Paths = (),
    jobs: int | None = None,
    progress: bool = True,
) -> Verification:
    """Retrain `sample` random seeds of each row, or all for None. Nothing is stored.

    Only installed plugins and `plugins` are loaded, never a file that the results name.
    """
    stores = stores_in(results)
    rows = _merged([row for _, one in find_manifests(stores, listed(tag)) for row in one.rows])
    threads = max(int(row.key_parts.get("threads", 1)) for row in rows)
    retrials, replanned = [], []
    salt = random.random()  # one draw serves every fold and test set of a row
    with Pool(threads=threads) as pool, closing(ThisMachine(pool, jobs)) as site:
        resolver = Resolver(pool, listed(plugins))
        for row in rows:
            stored = [seed for seed, key in row.runs.items() if _find(stores, key)]
            if lost := row.runs.keys() - {*stored, *row.failures}:
                retrials.append(Retrial(_place(row), row.system, min(lost), False, "NOT STORED"))
            random.Random(f"{salt} {row.system}").shuffle(stored)
            seeds = sorted(stored[:sample])
            try:
                if seeds:
                    replanned.append((row, _replan(row, seeds, resolver, site)))
            except InputError as error:
                finding = f"CANNOT BE TRAINED: {with_a_hint(error)}"
                retrials += [Retrial(_place(row), row.system, s, False, finding) for s in seeds]
        runner = Runner(site, StoredRuns(Store.temporary()), progress, copying=False)
        runner.run(fit for _, planned in replanned for fit in planned.fits)
    for row, planned in replanned:
        retrials += _retrials(row, planned, stores, runner)
    faults = [fault for store in stores for fault in _faults_of(store)]
    return Verification(retrials, sum(len(store.names(Run)) for store in stores), faults)


def _merged(rows: list[Row]) -> list[Row]:
    """Each shard lists every row, but knows the full keys only of its own runs."""
    merged: dict[tuple[str, ...], Row] = {}
    for row in rows:
        planned_keys = [key.partition("-")[0] for key in row.runs.values()]
        first = merged.setdefault((row.dataset, row.split, row.system, *planned_keys), row)
        first.runs.update({seed: key for seed, key in row.runs.items() if "-" in key})
    return list(merged.values())


def _find(stores: list[Store], key: str) -> _Stored | None:
    for store in stores:
        if run := store.read(Run, key):
            return _Stored(store, run)
    return None


def _replan(row: Row, seeds: list[int], resolver: Resolver, site: Site) -> PlannedRow:
    board = board_of(row, seeds)
    device = "cpu" if row.key_parts["device"] == "cpu" else "cuda"
    planned = plan(board, resolver, card_for(device, site))[row.fold if row.folds else 0]
    return replace(planned, fits=tuple(fit for fit in planned.fits if fit.seed in seeds))


def _place(row: Row) -> str:
    return f"{row.place}, fold {row.fold + 1}" if row.folds else row.place


def _retrials(
    row: Row, planned: PlannedRow, stores: list[Store], runner: Runner
) -> Iterator[Retrial]:
    assert planned.metric
    for fit in planned.fits:
        old, new = _find(stores, row.runs[fit.seed]), runner.stored.find(fit, row.split)
        if old and new:
            finding = _difference(old, _Stored(runner.stored.store, new), planned.metric)
        else:
            failure = runner.failure_of(fit)
            finding = f"FAILED: {failure.message}" if failure else "NOT STORED"
        yield Retrial(_place(row), row.system, fit.seed, not finding, finding or "identical")


def _difference(old: _Stored, new: _Stored, metric: Metric) -> str | None:
    before, after = old.run, new.run
    their_examples = old.store.read(Scored, before.examples)
    our_examples = new.store.read(Scored, after.examples)
    assert our_examples
    if not their_examples or not our_examples.matches(their_examples):
        findings = ["DIFFERENT: the examples changed"]
    elif before.predictions != after.predictions:
        changed = np.count_nonzero(np.not_equal(before.predictions, after.predictions))
        findings = [f"DIFFERENT: {changed:,} of {len(after.predictions):,} predictions changed"]
    elif before.probabilities not in (None, after.probabilities):
        findings = ["DIFFERENT: its probabilities changed"]
    else:
        return None
    if their_examples and their_examples.classes == our_examples.classes:
        was = metric.score(np.array(their_examples.gold), old.store.prediction_of(before))
        now = metric.score(np.array(our_examples.gold), new.store.prediction_of(after))
        findings.append(f"{metric.title} moved by {now - was:+.4f}")
    parts = [
        part for part in after.key_parts if before.key_parts.get(part) != after.key_parts[part]
    ]
    parts += contradictions(before.training.reads, after.training.reads)
    findings.append(f"its key differs in {', '.join(parts)}" if parts else "its key is the same")
    findings += differences(after.environment, before.environment) or [
        "the environment is the same"
    ]
    return "; ".join(findings)


def _faults_of(store: Store) -> Iterator[str]:
    examples: dict[str, Scored | None] = {}
    for name in store.names(Run):
        run = store.read(Run, name)
        if run and run.examples not in examples:
            examples[run.examples] = store.read(Scored, run.examples)
        fault = _fault_of(run, examples[run.examples], store) if run else "is damaged"
        if fault:
            yield f"runs/{name}.json {fault}."


def _fault_of(run: Run, examples: Scored | None, store: Store) -> str | None:
    if not examples or not examples.admits(np.array(run.predictions)):
        return "has no examples that fit its predictions"
    if run.format == 1:
        stated = format_1.stated_scores(store.path(Run, run.key).read_bytes())
        scores = {name: score(name, examples.gold, run.predictions) for name in stated}
        agree = all(math.isclose(stated[name], scores[name]) for name in stated)
        return None if agree else f"says {stated}, but its predictions give {scores}"
    if run.checksum != checksum_of(run.predictions):
        return "has predictions that were changed after it was written"
    return None if store.has_probabilities_of(run) else "has lost its probabilities"
