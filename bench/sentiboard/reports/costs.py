"""What each system would cost alone, and which are worth their cost."""

from statistics import fmean
from typing import NamedTuple

from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table


class Cost(NamedTuple):
    """Means over runs. The times are in seconds."""

    to_train: float  # from an empty cache
    per_thousand: float  # to featurize and predict so many texts
    megabytes: float | None  # of the featurizer and model, if that is known


def cost_of(result: Result) -> Cost | None:
    """None for given answers, and for results of format 1, whose times depend on other rows."""
    runs = result.runs
    has_given_answers = any(one.row.answer_sets for one in [result, *result.members])
    if not runs or has_given_answers or any(run.format == 1 for run in runs):
        return None
    texts = sum(len(answers.classes) for answers in result.answers.values())
    sizes = [run.training.size for run in runs if run.training.size is not None]
    return Cost(
        to_train=fmean(sum(run.training.seconds.values()) for run in runs),
        per_thousand=1000 * sum(run.seconds for run in runs) / texts,
        megabytes=fmean(sizes) / 1e6 if sizes else None,
    )


def mean_cost(results: list[Result]) -> Cost | None:
    """Of one system on several datasets. None unless each cost is known."""
    costs = [cost for result in results if (cost := cost_of(result))]
    if not costs or len(costs) < len(results):
        return None
    sizes = [cost.megabytes for cost in costs if cost.megabytes is not None]
    return Cost(
        to_train=fmean(cost.to_train for cost in costs),
        per_thousand=fmean(cost.per_thousand for cost in costs),
        megabytes=fmean(sizes) if sizes else None,
    )


def unbeaten_for_their_cost(table: Table) -> list[Result]:
    """The rows that no row with a better mean score undercuts in both training and predicting."""
    costs = {result: cost for result in table.complete if (cost := cost_of(result))}
    unbeaten: list[Result] = []
    for result, cost in costs.items():  # the best comes first
        better = [costs[other] for other in unbeaten]
        if not any(_is_no_dearer(other, cost) for other in better):
            unbeaten.append(result)
    return unbeaten


def _is_no_dearer(a: Cost, b: Cost) -> bool:
    return a.to_train <= b.to_train and a.per_thousand <= b.per_thousand
