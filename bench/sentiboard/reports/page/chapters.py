"""The part of the page that is about one scored set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sentiboard.reports import breakdowns, experiments, summaries
from sentiboard.reports.page.cost_plot import CostPlot, cost_plots
from sentiboard.reports.page.examples import Searchable, searchable
from sentiboard.reports.page.score_plot import worth_plotting
from sentiboard.reports.report import Report
from sentiboard.reports.results import Result
from sentiboard.reports.sheets import Sheet, number
from sentiboard.reports.size_curves import SizeCurve
from sentiboard.reports.verdicts import Table

_BYTES_OF_EXAMPLES = 3_000_000  # on the whole page
_MOST_RIVALS = 24
_RIVALS_A_GRID = 12  # as many as A4 has room for
_SENTIMENT_HUES = {"very negative": 0, "negative": 20, "positive": 195, "very positive": 225}


@dataclass(eq=False)
class Chapter:
    id: str  # links use numbers, since a name may hold anything
    table: Table
    report: Report

    @property
    def name(self) -> str:
        row = self.table.row
        dataset = summaries.with_note(row.curve or row.dataset, row.note)
        return f"{dataset} → {row.split}" if row.further_set else dataset

    @property
    def about(self) -> str:
        row = self.table.row
        return row.further_set.about if row.further_set else row.about

    @property
    def setting(self) -> str:
        """What was trained and scored, in a sentence."""
        table, row = self.table, self.table.row
        if not table.finished:
            return "No run has finished."
        first = table.finished[0]
        scored = f"{first.examples:,} {row.split} examples"
        if row.further_set:
            scored = f"{first.examples:,} examples of {row.split}, a further test set"
        elif table.resampled:
            scored = f"{first.examples:,} examples, a fresh sample of train for each seed"
        elif row.folds:
            scored = f"each of {row.folds} folds in turn, {first.examples:,} examples in all"
        # A row that learns from phrases counts each as an example.
        counts = [r.trained_on for r in table.finished if not r.row.phrases and not r.members]
        trained = max(filter(None, counts), default=0)
        training = f"trained on {trained:,} examples and " if trained else ""
        return f"Systems were {training}scored on {scored}."

    @cached_property
    def links(self) -> dict[str, str]:
        """The id of the part about each system, by its name."""
        numbered = enumerate(self.table.finished, 1)
        return {result.system: f"{self.id}-system-{place}" for place, result in numbered}

    @property
    def standings_links(self) -> list[str | None]:
        return [self.links.get(result.system) for result in self.table.results]

    @cached_property
    def contents(self) -> dict[str, str]:
        """The heading of each section that there is something to show in, by its key."""
        table = self.table
        sections = {
            "standings": ("Standings", True),
            "gaps": ("Which gaps are real", table.verdicts),
            "costs": ("Score against cost", self.cost_plots or summaries.costs(table).rows),
            "sizes": ("Would more labels help", self.curve),
            "tests": ("On other test sets", self.other_tests.rows),
            "slices": ("By kind of example", self.by_kind.rows or self.by_columns(table)),
            "uncertainty": ("How steady the scores are", table.scored and self.variance.rows),
            "systems": ("Each system and its mistakes", table.finished),
            "data": ("The classes", table.finished),
            "examples": ("Search the examples", self.has_texts),
        }
        return {key: heading for key, (heading, content) in sections.items() if content}

    @cached_property
    def has_texts(self) -> bool:
        """If not, no id is shown either: with its gold label, it gives a test set's answer away."""
        return bool(self.report.text and self.table.finished and self.table.examples.texts)

    @property
    def rivals(self) -> list[list[Result]]:
        """The columns of each grid of verdicts."""
        table = self.table
        rivals = [table.against] if table.against else table.judged[:_MOST_RIVALS]
        return [rivals[n : n + _RIVALS_A_GRID] for n in range(0, len(rivals), _RIVALS_A_GRID)]

    @cached_property
    def cost_plots(self) -> list[CostPlot]:
        return cost_plots(self.table)

    @property
    def curve(self) -> SizeCurve | None:
        return self.report.curve_of(self.table)

    @cached_property
    def other_tests(self) -> Sheet:
        return experiments.side_by_side(self.report, self.table)

    @cached_property
    def variance(self) -> Sheet:
        return summaries.variance(self.table)

    @cached_property
    def by_kind(self) -> Sheet:
        """Scores by length and by cue words."""
        table = self.table
        pickers = breakdowns.slices(table.examples) if table.scored else {}
        if not pickers:
            return Sheet()
        scored = table.examples
        sizes = {name: len(pick(scored)) // scored.copies for name, pick in pickers.items()}
        rows = []
        for result in table.finished:
            scores = [breakdowns.slice_score(result, one, table.metric) for one in pickers.values()]
            rows.append([summaries.label(result), *map(number, scores)])
        return Sheet("", ["system", *(f"{name} ({n:,})" for name, n in sizes.items())], rows)

    def by_columns(self, table: Table) -> list[Sheet]:
        return [experiments.by_column(table, one) for one in self.report.slicings(table)]

    @cached_property
    def searchable(self) -> Searchable:
        table = self.table
        share = _BYTES_OF_EXAMPLES // len(self.report.full_size_tables)
        return searchable(table.finished, worth_plotting(table) or table.finished, share)

    @cached_property
    def colours(self) -> list[str]:
        """A colour for each class.

        Sentiments run from orange to blue, which colour-blind readers can tell apart. Other
        classes are spread evenly round the colour wheel.
        """
        classes = self.table.examples.classes
        sentiments = {name: f"hsl({hue} 75% 50%)" for name, hue in _SENTIMENT_HUES.items()}
        sentiments["neutral"] = "#a8adb5"
        if all(name in sentiments for name in classes):
            return [sentiments[name] for name in classes]
        hues = np.linspace(20, 380, len(classes), endpoint=False)
        return [f"hsl({hue:.0f} 65% 50%)" for hue in hues]
