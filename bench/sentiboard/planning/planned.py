"""What a plan is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import structs

from sentiboard.running.fit import Fit
from sentiboard.running.preparing import Prepared
from sentiboard.scoring.metric import Metric
from sentiboard.store.records import Row


@dataclass(frozen=True)
class PlannedRow:
    """One system on one dataset, or on one of its folds if each has its own record.

    It has no fits if it is skipped or broken, if its setting is still to be chosen from its
    `candidates`, or if a dry run finds downloads `missing`.
    """

    row: Row  # all that will be stored about it, but for how its runs went
    seeds: tuple[int, ...]
    fits: tuple[Fit, ...] = ()  # one for each seed
    candidates: tuple[Candidate, ...] = ()
    missing: tuple[str, ...] = ()
    data: Prepared | None = None
    metric: Metric | None = None  # the board's, on this dataset's classes
    # For each further test set, the fields in which its row differs from `row`.
    further: tuple[Mapping[str, Any], ...] = ()
    is_submitted: bool = False  # so its bad input is no fault of whoever runs the board

    @property
    def rows(self) -> list[Row]:
        """One for each set that its fits are scored on, beginning with the dataset's own."""
        return [self.row, *(structs.replace(self.row, **fields) for fields in self.further)]

    @property
    def likely_fits(self) -> tuple[Fit, ...]:
        """Its fits, or those of one of its settings. Every setting is scored on the same sets."""
        return self.candidates[0].final.fits if self.candidates else self.fits

    @property
    def line(self) -> tuple[str, str]:
        return self.row.line


class Candidate(NamedTuple):
    """One setting of a tuned row: the fits that try it, and the row that follows if it wins."""

    setting: str
    trials: tuple[Fit, ...]
    final: PlannedRow


def trials_of(rows: list[PlannedRow]) -> list[Fit]:
    return [fit for planned in rows for candidate in planned.candidates for fit in candidate.trials]
