"""Every system's answer to each scored example, as one long table."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
lazy import pandas as pd

from sentiboard.errors import printable, unknown
from sentiboard.reports.answers import Answers, ScoredSet
from sentiboard.reports.results import NO_CLASS, Result
from sentiboard.reports.verdicts import Table as Standings
from sentiboard.tables.table import Batch, Table, distinct, rounded

type Seed = int | Literal["all"] | None

_LEADING = ["dataset", "split", "seed", "fold", "id", "text", "gold"]
_CONFIDENCE = "_confidence"

log = logging.getLogger("sentiboard")


class _Block(NamedTuple):
    """The lines of one scored set and one seed."""

    standings: Standings
    seed: int
    scored: ScoredSet
    ids: list[str]
    answers: dict[str, Answers]  # by system


class Predictions:
    """Chooses the lines to give, and says on the log which cells must stay blank."""

    def __init__(self, tables: Sequence[Standings], seed: Seed, dataset: str | None) -> None:
        tables = _scored_on(dataset, tables)
        known = sorted({own for table in tables for one in table.finished for own in one.seeds})
        if seed not in (None, "all", *known):
            raise unknown("seed", seed, [*known, "all"])
        self._systems = list(dict.fromkeys(r.system for table in tables for r in table.results))
        self._blocks: list[_Block] = []
        for table in tables:
            seeds = _seeds_of(table, seed)
            blocks = [block for own in seeds for block in _blocks_of(table, own)]
            self._blocks += blocks
            for note in _notes(table, seeds, blocks):
                log.warning("%s", printable(f"{table.row.place}: {note}"))
        self._has_folds = any(table.row.folds for table in tables)

    def table(self) -> Table:
        leading = [name for name in _LEADING if name != "fold" or self._has_folds]
        systems = distinct(self._systems, _LEADING)
        confidences = distinct([system + _CONFIDENCE for system in systems], systems)
        pairs = [name for pair in zip(systems, confidences, strict=True) for name in pair]
        rows = sum(len(block.scored.gold) for block in self._blocks)
        return Table([*leading, *pairs], map(self._batch, self._blocks), rows)

    def to_frame(self) -> pd.DataFrame:
        table = self.table()
        frames = [pd.DataFrame(dict(zip(table.names, b, strict=True))) for b in table.batches]
        if not frames:
            return pd.DataFrame(columns=list(table.names))
        frame = pd.concat(frames, ignore_index=True)
        with_blanks = [name for name in table.names if frame[name].dtype == object]
        types = dict.fromkeys(with_blanks, "str")
        if self._has_folds:
            types["fold"] = "Int64"
        return frame.astype(types)

    def _batch(self, block: _Block) -> Batch:
        row, scored = block.standings.row, block.scored
        size = len(scored.gold)
        blank = [None] * size
        columns: list[Any] = [[row.dataset] * size, [row.split] * size, np.full(size, block.seed)]
        if self._has_folds:
            columns.append((scored.folds + 1).tolist() if row.folds else blank)
        names = np.array([*scored.classes, NO_CLASS], dtype=object)
        texts = scored.texts.texts if scored.texts else blank
        columns += [block.ids, texts, names[scored.gold].tolist()]
        for system in self._systems:
            answers = block.answers.get(system)
            columns.append(names[answers.classes].tolist() if answers else blank)
            columns.append(_confidences(answers) if answers else np.full(size, np.nan))
        return columns


def is_an_export(names: list[str]) -> bool:
    """Whether these are the columns of an export, with none that someone has added."""
    names = [name for name in names if name != "fold"]
    leading = [name for name in _LEADING if name != "fold"]
    pairs = names[len(leading) :]
    are_pairs = len(pairs) % 2 == 0 and all(_CONFIDENCE in name for name in pairs[1::2])
    return names[: len(leading)] == leading and are_pairs


def _scored_on(dataset: str | None, tables: Sequence[Standings]) -> Sequence[Standings]:
    if dataset is None:
        return tables
    chosen = [table for table in tables if dataset in table.results[0].place_names]
    if not chosen:
        raise unknown("dataset", dataset, [table.row.place for table in tables])
    return chosen


def _seeds_of(table: Standings, seed: Seed) -> list[int]:
    """By default, the first of the seeds that most systems finished."""
    seeded = [result for result in table.finished if not _serves_every_seed(result)]
    counts = Counter(own for result in seeded or table.finished for own in result.seeds)
    seeds = sorted(counts)
    if isinstance(seed, int):
        return [seed]
    if seed == "all" or table.resampled or not seeds:  # each resample has other examples
        return seeds
    return [max(seeds, key=counts.__getitem__)]


def _serves_every_seed(result: Result) -> bool:
    return result.one_file and not result.resampled


def _blocks_of(table: Standings, seed: int) -> list[_Block]:
    """There is one, unless releases that ordered the examples differently made the runs."""
    blocks: list[_Block] = []
    for result in table.finished:
        own_seed = result.seeds[0] if _serves_every_seed(result) else seed
        if own_seed not in result.answers:
            continue
        answers = result.answers[own_seed]
        block = next((block for block in blocks if block.scored.matches(answers.scored)), None)
        if block is None:
            block = _Block(table, seed, answers.scored, result.example_ids(own_seed), {})
            blocks.append(block)
        block.answers[result.system] = answers
    return blocks


def _notes(table: Standings, seeds: list[int], blocks: list[_Block]) -> Iterator[str]:
    if len(seeds) == 1 and any(len(result.seeds) > 1 for result in table.finished):
        yield f"these are the answers of seed {seeds[0]}; the seed `all` gives those of each."
    for result in table.results:
        answered = {block.seed for block in blocks if result.system in block.answers}
        missing = [str(seed) for seed in seeds if seed not in answered]
        if not result.answers:
            yield f"{result.system} has no answers, since its status is {result.status}."
        elif missing:
            yield f"{result.system} has no answers for seed {', '.join(missing)}."
    if not all(block.scored.texts for block in blocks):
        yield "the results folder does not hold the texts."


def _confidences(answers: Answers) -> Any:
    return rounded(answers.with_probabilities().confidences)
