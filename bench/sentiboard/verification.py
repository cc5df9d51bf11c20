"""Training stored runs again, to see that they still predict the same."""

import math
import random
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sentiboard.boards.board import Board, parse_datasets, parse_systems
from sentiboard.boards.options import Paths, listed
from sentiboard.errors import InputError, differences
from sentiboard.folders import DEFAULT_RESULTS, personal
from sentiboard.planning.plan import PlannedRow, plan
from sentiboard.planning.resolver import Resolver
from sentiboard.planning.runner import Runner
from sentiboard.planning.stored import StoredRuns
from sentiboard.reports import METRIC_NAMES
from sentiboard.reports.sheets import Sheet, as_terminal
from sentiboard.running.pool import Pool
from sentiboard.running.site import ThisMachine
from sentiboard.scoring.score import METRICS, score
from sentiboard.store.records import Row, Run, Scored, contradictions
from sentiboard.store.results_folder import Store, find_manifests, stores_in

_HINT = ". A plugin file needs --plugin, and a Python object cannot be rebuilt from its name"


class Retrial(NamedTuple):
    dataset: str
    system: str
    seed: int
    identical: bool
    finding: str


@dataclass(frozen=True, repr=False)
class Verification:
    retrials: list[Retrial]
    scores_checked: int
    wrong_scores: list[str]

    @property
    def passed(self) -> bool:
        return not self.wrong_scores and all(retrial.identical for retrial in self.retrials)

    def __repr__(self) -> str:
        rows = [[r.dataset, r.system, str(r.seed), r.finding] for r in self.retrials]
        same, sound = (
            sum(r.identical for r in self.retrials),
            self.scores_checked - len(self.wrong_scores),
        )
        notes = [
            *self.wrong_scores,
            f"{same:,} of {len(rows):,} runs trained again gave identical predictions.",
            f"{sound:,} of {self.scores_checked:,} stored scores follow from their predictions.",
        ]
        return as_terminal(
            Sheet("", ["dataset", "system", "seed", "finding"], rows, notes, (0, 1, 3))
        )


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
    sources = find_manifests(stores := stores_in(results), listed(tag))
    rows = {(row.dataset, row.system, str(row.runs)): row for _, m in sources for row in m.rows}

    def read(key: str) -> Run | None:
        return next(filter(None, (store.read(Run, key) for store in stores)), None)

    threads = max(int(row.key_parts.get("threads", 1)) for row in rows.values())
    retrials, again, planned = [], StoredRuns(Store.temporary()), []
    with ExitStack() as stack:
        pool = stack.enter_context(Pool(threads=threads))
        site = stack.enter_context(closing(ThisMachine(pool, jobs)))
        resolver = Resolver(pool, listed(plugins))
        for row in rows.values():
            stored = [seed for seed, key in row.runs.items() if read(key)]
            lost = sorted(row.runs.keys() - {*stored, *row.failures})
            retrials += [Retrial(row.dataset, row.system, s, False, "NOT STORED") for s in lost[:1]]
            seeds = sorted(random.sample(stored, len(stored))[:sample])
            try:
                planned += [(row, _replan(row, seeds, resolver, site))] if seeds else []
            except InputError as error:
                finding = f"CANNOT BE TRAINED: {error}" + _HINT * ("unknown" in str(error))
                retrials += [Retrial(row.dataset, row.system, s, False, finding) for s in seeds]
        (runner := Runner(site, again, progress)).run([new for _, new in planned])
    for row, new in planned:
        for seed in new.seeds:
            old, fresh = read(row.runs[seed]), again.find(new, seed)
            if old and fresh:
                found = _compare(old, fresh, row.metric)
            else:
                found = False, f"FAILED: {runner.failures[new.row.runs[seed]].message}"
            retrials.append(Retrial(row.dataset, row.system, seed, *found))
    wrong_scores = [fault for store in stores for fault in _wrong_scores(store)]
    return Verification(retrials, sum(len(store.names(Run)) for store in stores), wrong_scores)


def _replan(row: Row, seeds: list[int], resolver: Resolver, site: ThisMachine) -> PlannedRow:
    folders = [Path(personal(name)).expanduser() for name in row.folders or [".", "."]]
    systems = parse_systems(row.system, personal(row.chosen or row.spec), folders[1])
    board = Board(
        datasets=parse_datasets(row.dataset, personal(row.dataset_spec), folders[0]),
        systems=[replace(system, phrases=row.phrases) for system in systems],
        seeds=tuple(seeds),
        score="dev" if row.split == "dev" else "test",
        metric=row.metric,
        stop_fraction=row.stop_fraction,
        threads=int(row.key_parts["threads"]),
    )
    planned = plan(board, resolver, site, "cpu" if row.key_parts["device"] == "cpu" else "auto")[0]
    planned.seeds = tuple(seed for seed in planned.seeds if seed in seeds)
    return planned


def _compare(old: Run, new: Run, metric: str) -> tuple[bool, str]:
    before, after = old.outcome, new.outcome
    if (before.examples, before.predictions) == (after.examples, after.predictions):
        return True, "identical"
    moved = after.scores[metric] - before.scores.get(metric, math.nan)
    changed = sum(map(int.__ne__, before.predictions, after.predictions))
    what = f"{changed:,} of {len(after.predictions):,} predictions changed"
    parts = [part for part, value in new.key_parts.items() if old.key_parts.get(part) != value]
    parts += contradictions(before.reads, after.reads)
    return False, "; ".join(
        [
            f"DIFFERENT: {what if before.examples == after.examples else 'the examples changed'}",
            f"{METRIC_NAMES[metric]} moved by {moved:+.4f}",
            f"its key differs in {', '.join(parts)}" if parts else "its key is the same",
            *(differences(new.environment, old.environment) or ["the environment is the same"]),
        ]
    )


def _wrong_scores(store: Store) -> Iterator[str]:
    examples: dict[str, Scored | None] = {}
    for name in store.names(Run):
        if not (run := store.read(Run, name)):
            yield f"runs/{name}.json is damaged."
            continue
        outcome = run.outcome
        if outcome.examples not in examples:
            examples[outcome.examples] = store.read(Scored, outcome.examples)
        scored = examples[outcome.examples]
        if not scored or not scored.admits(np.array(outcome.predictions)):
            yield f"runs/{name}.json has no examples that fit its predictions."
            continue
        scores = {metric: score(metric, scored.gold, outcome.predictions) for metric in METRICS}
        if any(not math.isclose(outcome.scores.get(m, -1), s) for m, s in scores.items()):
            yield f"runs/{name}.json says {outcome.scores}, but its predictions give {scores}."
