"""The examples for which another label is likelier than their own, with the most suspect first."""

import json
from collections import Counter
from typing import Any

import numpy as np
lazy import pandas as pd

from sentiboard.data.dataset import Dataset
from sentiboard.errors import unknown
from sentiboard.reports import sheets
from sentiboard.reports.formats import COMPARISON_FORMATS
from sentiboard.reports.sheets import Sheet
from sentiboard.scoring.prediction import Floats
from sentiboard.tables.table import Table

COLUMNS = [
    "rank",
    "split",
    "row",
    "id",
    "text",
    "gold",
    "likelier",
    "gold_probability",
    "likelier_probability",
]
_SHOWN = 20  # in a terminal
_LONGEST_SHOWN = 200  # characters of a text


class Suspects:
    """What `sentiboard.inspect(dataset, suspects=True)` found.

    `rows` has a mapping for each suspect. `probabilities` has a row for every example of train,
    dev and test in turn, and a column for each of `classes`. It is NaN where none could be had.
    """

    def __init__(
        self, name: str, dataset: Dataset, probabilities: Floats, judge: str, folds: int
    ) -> None:
        self.dataset = name
        self.classes = dataset.classes
        self.probabilities = probabilities
        self.judge = judge
        self.folds = folds
        self.sizes = {split: len(examples) for split, examples in dataset.splits.items()}
        self.rows = _ranked(dataset, probabilities)
        self.remarks = list(dataset.remarks)
        if unjudged := int(np.isnan(probabilities[:, 0]).sum()):
            self.remarks.append(
                f"Not judged, since their class has no example in another fold: {unjudged:,}."
            )

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return self.render()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=COLUMNS)

    def table(self) -> Table:
        columns = [[row[name] for row in self.rows] for name in COLUMNS]
        return Table(COLUMNS, [columns], len(self))

    def render(self, format: str = "table") -> str:
        """JSON has every suspect, and the other formats the first few."""
        if format not in COMPARISON_FORMATS:
            raise unknown("format", format, COMPARISON_FORMATS)
        if format == "json":
            facts = {"dataset": self.dataset, "judge": self.judge, "folds": self.folds}
            facts |= {"examples": self.sizes, "remarks": self.remarks, "suspects": self.rows}
            return json.dumps(facts, indent=2)
        draw = sheets.as_terminal if format == "table" else sheets.as_markdown
        return draw(self._sheet())

    def _sheet(self) -> Sheet:
        lines = []
        for row in self.rows[:_SHOWN]:
            text = " ".join(row["text"].split())
            if len(text) > _LONGEST_SHOWN:
                text = text[:_LONGEST_SHOWN] + "…"
            likelier = f"{row['likelier']} ({sheets.percent(row['likelier_probability'])})"
            lines.append([f"{row['split']} {row['id'] or row['row']}", text, row["gold"], likelier])
        counts = Counter(row["split"] for row in self.rows)
        shares = [f"{counts[split]:,} of {size:,} in {split}" for split, size in self.sizes.items()]
        title = f"{self.dataset}: another label is likelier for {', '.join(shares)}"
        notes = [
            f"Each example was judged by {self.judge}, trained on the other {self.folds - 1} of "
            f"{self.folds} folds. Hard examples are among the suspects too, and more so further "
            "down, so read each before you change its label."
        ]
        if len(self) > _SHOWN:
            notes.append(f"These are the first {_SHOWN}. --output FILE writes all {len(self):,}.")
        headers = ["example", "text", "label", "likelier"]
        return Sheet(title, headers, lines, [*notes, *self.remarks], text_columns=range(4))


def _ranked(dataset: Dataset, probabilities: Floats) -> list[dict[str, Any]]:
    splits = dataset.splits
    places = [(split, row) for split, examples in splits.items() for row in range(len(examples))]
    gold = np.concatenate([examples.class_indices(dataset.classes) for examples in splits.values()])
    of_gold = probabilities[np.arange(len(gold)), gold]
    doubted = np.flatnonzero(of_gold < probabilities.max(axis=1))
    rows = []
    for rank, index in enumerate(doubted[np.argsort(of_gold[doubted], kind="stable")], start=1):
        split, row = places[index]
        examples = splits[split]
        likelier = probabilities[index].argmax()
        rows.append(
            {
                "rank": rank,
                "split": split,
                "row": row + 1,
                "id": examples.ids[row] if examples.ids else None,
                "text": examples.texts[row],
                "gold": examples.labels[row],
                "likelier": dataset.classes[likelier],
                "gold_probability": float(f"{of_gold[index]:.4g}"),
                "likelier_probability": float(f"{probabilities[index, likelier]:.4g}"),
            }
        )
    return rows
