"""Two rows, head to head."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sentiboard.errors import printable, unknown
from sentiboard.reports import COMPARISON_FORMATS, METRIC_NAMES, sheets, summaries
from sentiboard.reports.breakdowns import Panel, class_scores
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.verdicts import Table, obstacle, paired_scores
from sentiboard.scoring.estimates import LEVEL, chance_of_beating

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

    def render(self, format: str = "table") -> str:
        if format == "json":
            return json.dumps(asdict(self), indent=2)
        if format not in COMPARISON_FORMATS:
            raise unknown("format", format, COMPARISON_FORMATS)
        draw = sheets.as_terminal if format == "table" else sheets.as_markdown
        # The conclusion stays on one line, however long, for `tail -1`.
        last = (
            printable(self.conclusion)
            if format == "table"
            else draw(Sheet(notes=[self.conclusion]))
        )
        return "\n\n".join([*map(draw, self._sheets()), last])

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return "".join(map(sheets.as_notebook, [*self._sheets(), Sheet(notes=[self.conclusion])]))

    def _sheets(self) -> list[Sheet]:
        figures = [
            [f"A: {self.a}", number(self.means[0])],
            [f"B: {self.b}", number(self.means[1])],
            ["difference, A less B", number(self.difference, "+.3f")],
            ["95% interval", "-" if self.low is None else f"{self.low:+.3f} to {self.high:+.3f}"],
            ["p-value, for this pair alone", number(self.p_value, ".2g")],
            ["chance that a run of A beats a run of B", number(self.chance_a_wins, ".0%")],
            ["smallest gap that this data could detect", number(self.detectable)],
        ]
        classes = [
            [
                c["class"],
                f"{c['examples']:,}",
                number(c["a"]),
                number(c["b"]),
                f"{c['a'] - c['b']:+.3f}",
            ]
            for c in self.classes
        ]
        examples = [
            [d["text"] or d["id"], d["gold"], *(f"{d[s]} {d[f'{s}_share']:.0%}" for s in "ab")]
            for d in self.disagreements
        ]
        rare = [summaries.rare_classes_note(self.rare_classes)] if self.rare_classes else []
        steadiest = (
            "Where they disagree most steadily, with the share of seeds that give each answer"
        )
        return [
            Sheet(self.setting, ["", METRIC_NAMES[self.metric]], figures),
            Sheet("F1 by class", ["class", "examples", "A", "B", "difference"], classes, rare),
            *[Sheet(steadiest, ["example", "gold", "A", "B"], examples, text_columns=range(4))]
            * bool(examples),
        ]


def compare(a: Result, b: Result, names: tuple[str, str], text: bool) -> Comparison:
    table = Table([a, b])
    if table.resampled:  # only the splits that both rows met
        ours, theirs = paired_scores(table.metric, a, b)
        differences, setting = ours - theirs, f"{summaries.title(table)}, {len(ours)} shared seeds"
    else:
        ours, theirs = (np.array(result.scores[table.metric].values) for result in (a, b))
        differences, setting = np.subtract.outer(ours, theirs).ravel(), summaries.title(table)
    lead, metric = table.estimate(a, b), METRIC_NAMES[table.metric]
    if a.keys == b.keys:
        conclusion = f"{names[0]} and {names[1]} are the very same runs."
    elif lead is None:
        reasons = [f"{n} {why}" for n, r in zip(names, (a, b), strict=True) if (why := obstacle(r))]
        conclusion = f"There is no verdict, because {[*reasons, 'they share only one seed'][0]}."
    elif lead.p_value >= LEVEL:
        conclusion = (
            f"{names[0]} and {names[1]} are not separated: this data cannot reliably detect a gap "
            f"under {lead.detectable:.3f} {metric}."
        )
    else:
        (winner, loser), gap = names if lead.value > 0 else names[::-1], abs(lead.value)
        conclusion = (
            f"{winner} is better than {loser}, by {gap:.3f} {metric} "
            f"(95% interval {gap - lead.margin:.3f} to {gap + lead.margin:.3f})."
        )
    conclusion = " ".join([conclusion, *summaries.about_answers(a), *summaries.about_answers(b)])
    f1_of_b = {scores.name: scores.f1 for scores in class_scores(b)}
    return Comparison(
        a=names[0] + summaries.label(a).removeprefix(a.system),
        b=names[1] + summaries.label(b).removeprefix(b.system),
        setting=setting,
        metric=table.metric,
        means=(float(ours.mean()), float(theirs.mean())),
        difference=lead.value if lead else float(differences.mean()),
        low=lead.value - lead.margin if lead else None,
        high=lead.value + lead.margin if lead else None,
        p_value=lead.p_value if lead else None,
        separated=lead.p_value < LEVEL if lead else None,
        chance_a_wins=chance_of_beating(differences) if lead else None,
        detectable=lead.detectable if lead else None,
        classes=[
            {"class": c.name, "examples": c.examples, "a": c.f1, "b": f1_of_b.get(c.name, 0.0)}
            for c in class_scores(a)
        ],
        rare_classes=table.rare_classes,
        disagreements=_disagreements(a, b) if text else [],
        conclusion=conclusion,
    )


def _disagreements(a: Result, b: Result) -> list[dict[str, Any]]:
    """Examples that one row usually gets right and the other wrong: those for `a`, then `b`."""
    panel = Panel([a, b])
    votes = {"a": panel.votes(a), "b": panel.votes(b)}
    ours, theirs = votes.values()
    differ = (ours.argmax(axis=1) != theirs.argmax(axis=1)) & ours.any(axis=1) & theirs.any(axis=1)
    leads = (panel.right(ours) - panel.right(theirs)) * differ
    found = []
    for sign in (1, -1):
        for column in np.argsort(-sign * leads, kind="stable")[:_DISAGREEMENTS]:
            if sign * leads[column] > 0:
                example = panel.examples[column]
                entry: dict[str, Any] = {"id": example.id, "gold": example.gold}
                entry["text"] = example.text(_EXCERPT)
                for side, shares in votes.items():
                    entry[side] = panel.classes[shares[column].argmax()]
                    entry[f"{side}_share"] = float(shares[column].max())
                found.append(entry)
    return found
