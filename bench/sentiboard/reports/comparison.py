"""Two rows head to head, and how that is shown."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from sentiboard.errors import printable, unknown
from sentiboard.reports import notes, sheets
from sentiboard.reports.formats import COMPARISON_FORMATS
from sentiboard.reports.sheets import Sheet, number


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
    # If it is pooled over several datasets: the name and the same figures of each.
    datasets: list[dict[str, Any]] = field(default_factory=list)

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
        found = [self._figures(), self._by_dataset() if self.datasets else self._by_class()]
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

    def _by_dataset(self) -> Sheet:
        rows = [[one["dataset"], *_cells(one)[:5]] for one in self.datasets]
        headers = ["dataset", "A", "B", "difference", "95% interval", "p-value"]
        return Sheet("Each dataset, tested alone", headers, rows)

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
