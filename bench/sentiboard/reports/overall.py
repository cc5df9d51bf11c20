"""One ranking across several datasets."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from sentiboard.reports.ranking import Ranking, interval_of
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table
from sentiboard.scoring import estimates
from sentiboard.scoring.estimates import Estimate

_CHANCE_OVERLAP = 0.01  # of a scored set; unrelated corpora share a few texts such as "Great!"


@dataclass(eq=False)
class Entrant:
    """One system, with its result on each dataset where it has a complete one."""

    system: str
    results: dict[Table, Result]


class Tally(NamedTuple):
    """On how many datasets one system stands in each way to another."""

    wins: int
    losses: int
    not_separated: int


class Overall(Ranking[Entrant]):
    """Each dataset counts equally. They are taken as given, and not as a sample of datasets."""

    def __init__(
        self, tables: list[Table], entrants: list[Entrant], against: str | None = None
    ) -> None:
        self.tables, self.metric = tables, tables[0].metric
        everywhere = [entrant for entrant in entrants if not self.lacking(entrant)]
        self.complete = sorted(everywhere, key=lambda one: -self.metric.sign * self.mean(one))
        self.entrants = self.complete + [one for one in entrants if self.lacking(one)]
        self.families = _related(tables)
        self.judged = [entrant for entrant in self.complete if self.estimate(entrant)]
        self.against = next((one for one in entrants if one.system == against), None)

    @staticmethod
    def of(tables: list[Table]) -> Overall | None:
        """None unless the tables are of several datasets, and one metric ranks them all."""
        if len(tables) < 2 or len({table.metric.name for table in tables}) > 1:
            return None
        # Merged folders may hold two versions of one dataset, such as its dev and its test scores.
        if len({table.results[0].origin[0] for table in tables}) < len(tables):
            return None
        entrants: dict[str, Entrant] = {}
        specs: dict[str, str] = {}  # two merged boards may use one name for different systems
        for table in tables:
            for result in table.results:
                entrant = entrants.setdefault(result.system, Entrant(result.system, {}))
                spec = specs.setdefault(result.system, result.row.spec)
                if result in table.complete and result.row.spec == spec:
                    entrant.results[table] = result
        against = next((table.against.system for table in tables if table.against), None)
        return Overall(tables, list(entrants.values()), against)

    def lacking(self, entrant: Entrant) -> list[str]:
        """The datasets on which it has no complete result."""
        return [table.row.dataset for table in self.tables if table not in entrant.results]

    def mean(self, entrant: Entrant) -> float:
        pairs = entrant.results.items()
        return fmean(table.mean(result) for table, result in pairs)

    def estimate(self, a: Entrant, b: Entrant | None = None) -> Estimate | None:
        if self.lacking(a) or (b and self.lacking(b)):
            return None
        families = []
        for family in self.families:
            own = [t.estimate(a.results[t], b.results[t] if b else None) for t in family]
            if not all(own):
                return None
            families.append(list(filter(None, own)))
        return estimates.mean_of(families)

    def interval(self, entrant: Entrant) -> tuple[float, float] | None:
        return interval_of(self.estimate(entrant), self.metric)

    def results_of(self, entrant: Entrant) -> list[Result]:
        return list(entrant.results.values())

    @property
    def obstacles(self) -> dict[Entrant, str]:
        reasons = {}
        for entrant in self.entrants:
            if self.lacking(entrant):
                reasons[entrant] = "lacks a complete score on some dataset"
            elif entrant not in self.judged:
                reasons[entrant] = "cannot be judged on some dataset"
        return reasons

    def tally(self, entrant: Entrant) -> Tally | None:
        """By the verdicts of each dataset's own table."""
        reference = self.reference
        if reference is None or reference is entrant:
            return None
        outcomes: Counter[str] = Counter()
        for table in entrant.results.keys() & reference.results.keys():
            verdict = table.verdicts.get((entrant.results[table], reference.results[table]))
            if verdict and verdict.separated:
                outcomes["win" if verdict.won else "loss"] += 1
            elif verdict:
                outcomes["neither"] += 1
        return Tally(outcomes["win"], outcomes["loss"], outcomes["neither"])


def _related(tables: list[Table]) -> list[list[Table]]:
    """Families of datasets that are scored on the same items, as sst3 and sst5 are."""
    items = {table: _items_of(table) for table in tables}
    families: list[list[Table]] = []
    for table in tables:
        kin = [
            family
            for family in families
            if any(_are_related(items[table], items[other]) for other in family)
        ]
        families = [family for family in families if family not in kin]
        families.append([*(other for family in kin for other in family), table])
    return families


class _Items(NamedTuple):
    hashes: set[str]
    labelled_ids: set[tuple[str, int]]


def _items_of(table: Table) -> _Items:
    items = _Items(set(), set())
    sets = {answers.scored for result in table.finished for answers in result.answers.values()}
    for scored in sets:
        items.hashes.update(scored.record.hashes)
        items.labelled_ids.update(zip(scored.record.ids or [], scored.record.gold, strict=False))
    return items


def _are_related(a: _Items, b: _Items) -> bool:
    """They share texts. Or they have the very same ids and labels, as translations do."""
    shares_texts = len(a.hashes & b.hashes) > _CHANCE_OVERLAP * min(len(a.hashes), len(b.hashes))
    return shares_texts or (bool(a.labelled_ids) and a.labelled_ids == b.labelled_ids)
