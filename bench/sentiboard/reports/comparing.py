"""Working out how two rows stand to each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sentiboard.errors import InputError
from sentiboard.reports import notes, summaries
from sentiboard.reports.breakdowns import Panel, class_scores
from sentiboard.reports.comparison import Comparison
from sentiboard.reports.overall import Entrant, Overall
from sentiboard.reports.results import Result
from sentiboard.reports.verdicts import Table, obstacle, paired_scores
from sentiboard.scoring.estimates import LEVEL, Estimate, chance_of_beating
from sentiboard.scoring.metric import USUAL_METRICS, Metric

_DISAGREEMENTS = 5  # shown in each direction
_EXCERPT = 200

Pair = tuple[Result, Result]


def compare(
    a: Result, b: Result, names: tuple[str, str], metrics: Sequence[Metric], text: bool
) -> Comparison:
    """By the first of `metrics`, with figures for any others but the usual ones."""
    table = _table_of(a, b, names, metrics)
    setting = summaries.title(table)
    if table.resampled:
        setting += f", {paired_scores(table.metric, a, b).shape[1]} shared seeds"
    figures = {metric.name: _figures(table, a, b, metric) for metric in table.metrics}
    f1_of_b = {scores.name: scores.f1 for scores in class_scores(b)}
    return Comparison(
        a=_marked(names[0], [a]),
        b=_marked(names[1], [b]),
        setting=setting,
        metric=table.metric.name,
        **figures[table.metric.name],
        classes=[
            {"class": c.name, "examples": c.examples, "a": c.f1, "b": f1_of_b.get(c.name, 0.0)}
            for c in class_scores(a)
        ],
        rare_classes=table.rare_classes,
        disagreements=_disagreements(a, b) if text else [],
        conclusion=_conclusion([(a, b)], table.estimate(a, b), table.metric, names),
        metrics={one.name: {"title": one.title, **figures[one.name]} for one in table.metrics},
        notes=[*notes.about_metrics(table), *a.remarks],
    )


def compare_overall(pairs: dict[Pair, list[Metric]], names: tuple[str, str]) -> Comparison:
    """The mean over several datasets, each of which has its pair of results and its metrics."""
    tables = {pair: _table_of(*pair, names, metrics) for pair, metrics in pairs.items()}
    first = next(iter(tables.values()))
    if len({table.metric.name for table in tables.values()}) > 1:
        raise InputError("the datasets are ranked by different metrics; choose one with --metric")
    pooled = {metric.name: _pooled(tables, metric.name, names) for metric in first.metrics}
    figures = {name: _pooled_figures(*own) for name, own in pooled.items()}
    overall, a, b = pooled[first.metric.name]
    about_metrics = [line for table in tables.values() for line in notes.about_metrics(table)]
    return Comparison(
        a=_marked(names[0], [ours for ours, _ in pairs]),
        b=_marked(names[1], [theirs for _, theirs in pairs]),
        setting=f"The mean of {len(pairs)} datasets, each scored on its own examples",
        metric=first.metric.name,
        **figures[first.metric.name],
        classes=[],
        rare_classes={},
        disagreements=[],
        conclusion=_conclusion(list(pairs), overall.estimate(a, b), first.metric, names),
        metrics={one.name: {"title": one.title, **figures[one.name]} for one in first.metrics},
        notes=[*dict.fromkeys(about_metrics), *notes.about_overall(overall)],
        datasets=[
            {"dataset": table.row.dataset, **_figures(table, *pair, table.metric)}
            for pair, table in tables.items()
        ],
    )


def _table_of(a: Result, b: Result, names: tuple[str, str], metrics: Sequence[Metric]) -> Table:
    further = [metric for metric in metrics[1:] if metric.name not in USUAL_METRICS]
    table = Table([a, b], [metrics[0], *further])
    for name, result in zip(names, (a, b), strict=True):
        if result not in table.scored:
            lacks = result.lacks_probabilities_for(table.metric)
            why = ", which needs probabilities" if lacks else ""
            raise InputError(f"{name} has no {table.metric.title}{why}")
    return table


def _marked(name: str, results: list[Result]) -> str:
    has_phrases = any(result.row.uses_node_labels for result in results)
    return f"{name} {notes.PHRASE_MARK}" if has_phrases else name


def _pooled(
    tables: dict[Pair, Table], metric: str, names: tuple[str, str]
) -> tuple[Overall, Entrant, Entrant]:
    a, b = Entrant(names[0], {}), Entrant(names[1], {})
    by_metric = []
    for pair, table in tables.items():
        metrics = [one for one in table.metrics if one.name == metric]
        own = table if table.metric.name == metric or not metrics else Table(list(pair), metrics)
        by_metric.append(own)
        for entrant, result in zip((a, b), pair, strict=True):
            if metrics and result in own.scored:
                entrant.results[own] = result
    return Overall(by_metric, [a, b]), a, b


def _pooled_figures(overall: Overall, a: Entrant, b: Entrant) -> dict[str, Any]:
    if overall.lacking(a) or overall.lacking(b):
        return _unknown_figures((None, None))
    means = overall.mean(a), overall.mean(b)
    figures = _unknown_figures(means) | {"difference": means[0] - means[1]}
    return figures | _figures_of(overall.estimate(a, b))


def _figures(table: Table, a: Result, b: Result, metric: Metric) -> dict[str, Any]:
    figures = _unknown_figures((a.scores(metric).mean, b.scores(metric).mean))
    if None in figures["means"]:
        return figures
    if table.resampled:  # only the splits that both rows met
        ours, theirs = paired_scores(metric, a, b)
        differences = ours - theirs
    else:
        ours, theirs = np.array(a.scores(metric).values), np.array(b.scores(metric).values)
        differences = np.subtract.outer(ours, theirs).ravel()
    figures["means"] = float(ours.mean()), float(theirs.mean())
    figures["difference"] = float(differences.mean())
    gap = table.estimate(a, b, metric)
    if gap and not (a.one_seed or b.one_seed):
        figures["chance_a_wins"] = chance_of_beating(metric.sign * differences)
    return figures | _figures_of(gap)


def _unknown_figures(means: tuple[float | None, float | None]) -> dict[str, Any]:
    names = ["difference", "low", "high", "p_value", "separated", "chance_a_wins", "detectable"]
    return {"means": means, **dict.fromkeys(names)}


def _figures_of(gap: Estimate | None) -> dict[str, Any]:
    if gap is None:
        return {}
    return {
        "difference": gap.value,
        "low": gap.value - gap.margin,
        "high": gap.value + gap.margin,
        "p_value": gap.p_value,
        "separated": gap.p_value < LEVEL,
        "detectable": gap.detectable,
    }


def _conclusion(
    pairs: list[Pair], gap: Estimate | None, metric: Metric, names: tuple[str, str]
) -> str:
    """The verdict, and then whatever limits it."""
    sentences = [_verdict(pairs, gap, metric, names)]
    for pair in pairs:
        for name, result in zip(names, pair, strict=True):
            sentences += notes.about_answers(result)
            if gap and result.one_seed:
                sentences.append(f"{name} has one seed, so this is about that one trained model.")
    return " ".join(dict.fromkeys(sentences))


def _verdict(
    pairs: list[Pair], gap: Estimate | None, metric: Metric, names: tuple[str, str]
) -> str:
    if all(a.keys == b.keys for a, b in pairs):
        return f"{names[0]} and {names[1]} are the very same runs."
    if gap is None:
        for pair in pairs:
            for name, result in zip(names, pair, strict=True):
                if reason := obstacle(result, metric):
                    return f"There is no verdict, because {name} {reason}."
        return "There is no verdict, because they share only one seed."
    measure = metric.title
    if len(pairs) > 1:
        measure += f" in the mean of these {len(pairs)} datasets"
    if gap.p_value >= LEVEL:
        return (
            f"{names[0]} and {names[1]} are not separated: this data cannot reliably detect a gap "
            f"under {gap.detectable:.3f} {measure}."
        )
    winner, loser = names if metric.sign * gap.value > 0 else names[::-1]
    size = abs(gap.value)
    return (
        f"{winner} is better than {loser}, by {size:.3f} {measure} "
        f"(95% interval {size - gap.margin:.3f} to {size + gap.margin:.3f})."
    )


def _disagreements(a: Result, b: Result) -> list[dict[str, Any]]:
    """Examples that one row usually gets right and the other wrong: those for `a`, then `b`."""
    panel = Panel([a, b])
    ours, theirs = panel.votes(a), panel.votes(b)
    both_saw = ours.any(axis=1) & theirs.any(axis=1)
    differ = both_saw & (ours.argmax(axis=1) != theirs.argmax(axis=1))
    leads = np.where(differ, panel.right(ours) - panel.right(theirs), 0)
    found = []
    for favour in (leads, -leads):
        steadiest = np.argsort(-favour, kind="stable")[:_DISAGREEMENTS]
        for position in steadiest[favour[steadiest] > 0]:
            example = panel.examples[position]
            entry = {
                "id": panel.ids[position],
                "gold": example.gold,
                "text": example.text(_EXCERPT),
            }
            shares = {}
            for side, votes in (("a", ours), ("b", theirs)):
                entry[side] = panel.classes[votes[position].argmax()]
                shares[f"{side}_share"] = float(votes[position].max())
            found.append({**entry, **shares})
    return found
