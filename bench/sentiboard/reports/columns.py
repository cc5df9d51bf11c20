"""Which metrics a table has."""

import math
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from sentiboard.errors import InputError, located
from sentiboard.reports.results import Result
from sentiboard.scoring.metric import USUAL_METRICS, Metric

Classes = tuple[Sequence[str], Sequence[str]]  # the names, and their order if one was given


class MetricSource(Protocol):
    """Loads a metric by its name. Reports know nothing of the plugins behind it."""

    plugin_files: list[str | Path]

    def load(self, name: str, classes: Sequence[str] | None, order: Sequence[str]) -> Metric: ...

    def refuse_unusable(self, names: Iterable[str], datasets: Collection[Classes]) -> None: ...


def metrics_for(
    results: list[Result], source: MetricSource, ranking: str | None, show: Sequence[str]
) -> list[Metric]:
    """The one that ranks, then the usual ones, then those that the board or the report shows.

    A further metric that cannot be had for these results shows dashes, and a note says why.
    """
    classes, order = classes_of(results) or (None, ())
    ranking = ranking or results[0].row.metric
    with located(f"cannot rank {results[0].row.place}"):
        metrics = {ranking: source.load(ranking, classes, order)}
    of_boards = [name for result in results for name in result.row.show]
    for name in [*USUAL_METRICS, *of_boards, *show]:
        if name not in metrics:
            try:
                metrics[name] = source.load(name, classes, order)
            except InputError as error:
                metrics[name] = Metric(lambda *_: math.nan, name=name, title=name)
                results[0].remarks.append(f"A column is empty. {error}.")
    return list(metrics.values())


def classes_of(results: list[Result]) -> Classes | None:
    """None if no run has finished."""
    order = next((result.row.order for result in results if result.row.order), [])
    for result in results:
        if result.answers:
            return tuple(result.first.scored.classes), tuple(order)
    return None
