"""All that a format is given to write."""

from typing import NamedTuple

from sentiboard.reports.baseline import Ruling
from sentiboard.reports.verdicts import Table
from sentiboard.store.records import Manifest


class Report(NamedTuple):
    tables: list[Table]
    manifests: list[Manifest]
    rulings: list[Ruling]  # against a baseline, if there is one
    runs: dict[str, int]  # how many were computed, reused and so on
    per_class: bool  # whether scores by class are wanted
    text: bool  # whether examples may be quoted
