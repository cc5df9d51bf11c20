"""The commands that give a report again."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sentiboard.folders import anonymous
from sentiboard.reports.selection import Selection
from sentiboard.store.records import Manifest


@dataclass(frozen=True)
class Request:
    """What was asked of a report, beyond what its runs recorded."""

    metric: str | None = None
    show: Sequence[str] = ()
    by: Sequence[str] = ()
    against: str | None = None
    plugins: Sequence[str] = ()
    baseline: str | None = None  # a folder
    tolerance: float | None = None
    selection: Selection = field(default_factory=Selection)


def commands_for(
    manifests: list[Manifest], request: Request, last_words: Sequence[str] = ()
) -> list[str]:
    """One `run` where that is enough. Otherwise a `run` for each leaderboard, and a `report`."""
    runs = list(dict.fromkeys(manifest.command for manifest in manifests if manifest.command))
    shared = [
        *_flags("--show", request.show),
        *_flags("--by", request.by),
        *_flags("--against", [request.against]),
        *last_words,
    ]
    # `run --metric` would also stop and tune by that metric, and so train other models.
    only_for_report = [
        *_flags("--metric", [request.metric]),
        *_flags("--baseline", [request.baseline]),
        *_flags("--tolerance", [request.tolerance]),
        *(["--all"] if request.selection.latest else []),
        *_flags("--only", request.selection.only),
        *_flags("--drop", request.selection.drop),
    ]
    own_plugins = [file for run in runs for file in _plugins_of(run)]
    plugins = list(dict.fromkeys([*own_plugins, *map(anonymous, request.plugins)]))
    if len(runs) == 1 and not only_for_report and plugins == own_plugins:
        return [f"{runs[0]} {shlex.join(shared)}".rstrip()]

    folders = []
    if request.selection.latest:
        runs.reverse()  # so that the newest is again the last to be run
    elif len(runs) > 1:  # `report` takes the newest leaderboard of each folder
        folders = [f"results-{number}" for number in range(1, len(runs) + 1)]
        runs = [f"{run} --results {folder}" for run, folder in zip(runs, folders, strict=True)]
    options = [*_flags("--plugin", plugins), *only_for_report, *shared]
    return [*runs, shlex.join(["sentiboard", "report", *folders, *options])]


def _flags(flag: str, values: Sequence[object]) -> list[str]:
    return [word for value in values if value is not None for word in (flag, str(value))]


def _plugins_of(command: str) -> list[str]:
    return [value for flag, value in pairwise(shlex.split(command)) if flag == "--plugin"]
