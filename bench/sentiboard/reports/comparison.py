"""Two rows, head to head."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sentiboard.errors import InputError, printable, unknown
from sentiboard.reports import notes, sheets, summaries
from sentiboard.reports.breakdowns import Panel, class_scores
from sentiboard.reports.formats import COMPARISON_FORMATS
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.verdicts import Table, obstacle, paired_scores
from sentiboard.scoring.estimates import LEVEL, chance_of_beating
from sentiboard.scoring.metric import USUAL_METRICS, Metric

_DISAGREEMENTS = 5  # shown in each direction
_EXCERPT = 200


@dataclass(frozen=True, repr=False)
class Comparison:
    """Differences are `a` less `b`. What cannot be known is None."""

    a: str
    b: str
    setting: str
    metric: str
    means: tuple[float, float]
    difference: float
    low: float | None
    high: float | None
    p_value: float | None
    separated: bool | None
    chance_a_wins: float | None
    detectable: float | None
    classes: list[dict[str, Any]]
    rare_classes: dict[str, int]
    disagreements: list[dict[str, Any]]
    conclusion: str
    # The fields from `means` to `detectable` for each metric, with its `title`.
    metrics: dict[str, dict[str, Any]]
    notes: list[str]

    def render(self, format: str = "table") -> str:
        if format not in COMPARISON_FORMATS:
            raise unknown("format", format, COMPARISON_FORMATS)
        if format == "json":
            return json.dumps(asdict(self), indent=2)
        if format == "markdown":
            return "\n\n".join(map(sheets.as_markdown, [*self._sheets(), self._ending()]))
        # The conclusion stays on one line, however long, for `tail -1`.
        return "\n\n".join([*map(sheets.as_terminal, self._sheets()), printable(self.conclusion)])

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(map(sheets.as_notebook, [*self._sheets(), self._ending()]))

    def _ending(self) -> Sheet:
        return Sheet(notes=[self.conclusion])

    def _sheets(self) -> list[Sheet]:
        found = [self._figures(), self._by_class()]
        return [*found, self._examples()] if self.disagreements else found

    def _figures(self) -> Sheet:
        names = [
            f"A: {self.a}",
            f"B: {self.b}",
            "difference, A less B",
            "95% interval",
            "p-value, for this pair alone",
            "chance that a run of A beats a run of B",
            "smallest gap that this data could detect",
        ]
        columns = [_cells(figures) for figures in self.metrics.values()]
        headers = ["", *(figures["title"] for figures in self.metrics.values())]
        return Sheet(self.setting, headers, list(zip(names, *columns, strict=True)), self.notes)

    def _by_class(self) -> Sheet:
        rows = []
        for one in self.classes:
            scores = [number(one["a"]), number(one["b"]), f"{one['a'] - one['b']:+.3f}"]
            rows.append([one["class"], f"{one['examples']:,}", *scores])
        rare = [notes.rare_classes_note(self.rare_classes)] if self.rare_classes else []
        return Sheet("F1 by class", ["class", "examples", "A", "B", "difference"], rows, rare)

    def _examples(self) -> Sheet:
        rows = []
        for one in self.disagreements:
            answers = [f"{one[side]} {one[f'{side}_share']:.0%}" for side in ("a", "b")]
            rows.append([one["text"] or one["id"], one["gold"], *answers])
        title = "Where they disagree most steadily, with the share of seeds that give each answer"
        return Sheet(title, ["example", "gold", "A", "B"], rows, text_columns=range(4))


def _cells(figures: dict[str, Any]) -> list[str]:
    low, high = figures["low"], figures["high"]
    return [
        number(figures["means"][0]),
        number(figures["means"][1]),
        number(figures["difference"], "+.3f"),
        "-" if low is None else f"{low:+.3f} to {high:+.3f}",
        number(figures["p_value"], ".2g"),
        number(figures["chance_a_wins"], ".0%"),
        number(figures["detectable"]),
    ]


def compare(
    a: Result, b: Result, names: tuple[str, str], metrics: Sequence[Metric], text: bool
) -> Comparison:
    """By the first of `metrics`, with figures for any others but the usual ones."""
    metrics = [metrics[0], *(one for one in metrics[1:] if one.name not in USUAL_METRICS)]
    table = Table([a, b], metrics)
    for name, result in zip(names, (a, b), strict=True):
        if result not in table.scored:
            why = (
                ", which needs probabilities"
                if result.lacks_probabilities_for(table.metric)
                else ""
            )
            raise InputError(f"{name} has no {table.metric.title}{why}")
    setting = summaries.title(table)
    if table.resampled:
        setting += f", {paired_scores(table.metric, a, b).shape[1]} shared seeds"
    figures = {metric.name: _figures(table, a, b, metric) for metric in metrics}
    conclusion = [_conclusion(table, a, b, names), *notes.about_answers(a), *notes.about_answers(b)]
    f1_of_b = {scores.name: scores.f1 for scores in class_scores(b)}
    return Comparison(
        a=names[0] + summaries.label(a).removeprefix(a.system),
        b=names[1] + summaries.label(b).removeprefix(b.system),
        setting=setting,
        metric=table.metric.name,
        **figures[table.metric.name],
        classes=[
            {"class": c.name, "examples": c.examples, "a": c.f1, "b": f1_of_b.get(c.name, 0.0)}
            for c in class_scores(a)
        ],
        rare_classes=table.rare_classes,
        disagreements=_disagreements(a, b) if text else [],
        conclusion=" ".join(conclusion),
        metrics={one.name: {"title": one.title, **figures[one.name]} for one in metrics},
        notes=[*notes.about_metrics(table), *a.remarks],
    )


def _figures(table: Table, a: Result, b: Result, metric: Metric) -> dict[str, Any]:
    figures: dict[str, Any] = {"means": (a.scores(metric).mean, b.scores(metric).mean)}
    figures |= dict.fromkeys(["difference", "low", "high", "p_value", "separated"])
    figures |= dict.fromkeys(["chance_a_wins", "detectable"])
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
    if gap := table.estimate(a, b, metric):
        figures.update(
            difference=gap.value,
            low=gap.value - gap.margin,
            high=gap.value + gap.margin,
            p_value=gap.p_value,
            separated=gap.p_value < LEVEL,
            chance_a_wins=chance_of_beating(metric.sign * differences),
            detectable=gap.detectable,
        )
    return figures


def _conclusion(table: Table, a: Result, b: Result, names: tuple[str, str]) -> str:
    metric, gap = table.metric, table.estimate(a, b)
    if a.keys == b.keys:
        return f"{names[0]} and {names[1]} are the very same runs."
    if gap is None:
        for name, result in zip(names, (a, b), strict=True):
            if reason := obstacle(result, metric):
                return f"There is no verdict, because {name} {reason}."
        return "There is no verdict, because they share only one seed."
    if gap.p_value >= LEVEL:
        return (
            f"{names[0]} and {names[1]} are not separated: this data cannot reliably detect a gap "
            f"under {gap.detectable:.3f} {metric.title}."
        )
    winner, loser = names if metric.sign * gap.value > 0 else names[::-1]
    size = abs(gap.value)
    return (
        f"{winner} is better than {loser}, by {size:.3f} {metric.title} "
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
            entry = {"id": example.id, "gold": example.gold, "text": example.text(_EXCERPT)}
            shares = {}
            for side, votes in (("a", ours), ("b", theirs)):
                entry[side] = panel.classes[votes[position].argmax()]
                shares[f"{side}_share"] = float(votes[position].max())
            found.append({**entry, **shares})
    return found
