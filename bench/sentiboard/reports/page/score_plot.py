"""The plot of the first screen: each system's score, and how it stands to the leader."""

from typing import NamedTuple

from sentiboard.reports import findings, notes, summaries
from sentiboard.reports.marks import collapse_of
from sentiboard.reports.page.axes import Axis
from sentiboard.reports.ranking import Named, Ranking, Verdict, interval_of


class Strip(NamedTuple):
    system: str
    label: str
    mean: float
    interval: tuple[float, float] | None
    seeds: dict[int, float]  # the score of each
    is_plotted: bool
    standing: str  # "reference", "close", "worse", "better" or "untested"
    verdict: str
    evidence: str  # the gap, and its p-value


class ScorePlot(NamedTuple):
    axis: Axis
    metric: str
    reference: str | None  # what to call the row that the verdicts are with, if there are any
    strips: list[Strip]
    marks: list[str]  # what the signs after names mean


def worth_plotting[T](ranking: Ranking[T]) -> list[T]:
    """A row that always predicts one class would squash the others into a corner."""

    def is_telling(row: T) -> bool:
        return any(collapse_of(result) != "one class" for result in ranking.results_of(row))

    leader = ranking.complete[:1]
    return [row for row in ranking.complete if row in leader or is_telling(row)]


def score_plot[T: Named](ranking: Ranking[T]) -> ScorePlot | None:
    """None if no row is complete."""
    if not ranking.complete:
        return None
    spans = {row: _span_of(ranking, row) for row in ranking.complete}
    axis = Axis.covering(value for row in worth_plotting(ranking) for value in spans[row])
    reference = ranking.reference
    verdicts = ranking.verdicts_of(reference) if reference else {}
    role = "the reference" if ranking.against else "the leader"
    strips = []
    for row in ranking.complete:
        standing, words = _standing(verdicts.get(row))
        if row is reference and verdicts:
            standing, words = "reference", role
        strips.append(
            Strip(
                system=row.system,
                label=summaries.label_of(ranking.results_of(row)),
                mean=ranking.mean(row),
                interval=interval_of(ranking.estimate(row), ranking.metric),
                seeds=_seed_scores(ranking, row),
                is_plotted=all(map(axis.holds, spans[row])),
                standing=standing,
                verdict=words,
                evidence=_evidence(verdicts[row]) if row in verdicts else "",
            )
        )
    marks = notes.about_marks(r for row in ranking.complete for r in ranking.results_of(row))
    return ScorePlot(axis, ranking.metric.title, role if verdicts else None, strips, list(marks))


def _span_of[T](ranking: Ranking[T], row: T) -> list[float]:
    interval = interval_of(ranking.estimate(row), ranking.metric) or ()
    return [ranking.mean(row), *interval, *_seed_scores(ranking, row).values()]


def _seed_scores[T](ranking: Ranking[T], row: T) -> dict[int, float]:
    """There are none for a mean over datasets, whose seeds have nothing in common."""
    result, *others = ranking.results_of(row)
    if others:
        return {}
    return dict(zip(result.seeds, result.scores(ranking.metric).values, strict=True))


def _standing(verdict: Verdict | None) -> tuple[str, str]:
    """From the reference's verdict against a row."""
    if verdict is None:
        return "untested", "no verdict"
    if not verdict.separated:
        return "close", "not separated"
    return ("worse", "worse") if verdict.won else ("better", "better")


def _evidence(verdict: Verdict) -> str:
    return f"{findings.lag(verdict)}, {findings.p_equation(verdict.p_value)}"
