"""Which files hold the scored examples, and so are closed to a plugin's featurizer or model."""

from collections.abc import Iterable
from pathlib import Path

from sentiboard.data.downloads import Download
from sentiboard.data.readers.names import split_of
from sentiboard.planning.resolver import Source
from sentiboard.plugins.components import Component
from sentiboard.plugins.system import System
from sentiboard.running.preparing import Prepared


def scored_files(
    source: Source, tests: list[Source], data: Prepared, split: str
) -> tuple[Path, ...]:
    """Files and folders. Where the scored split has its own, those of other splits stay open."""
    own = _paths_of(source.components)
    if not (data.had_no_splits or source.handling.scores_train):
        own = _of_split(source, own, split) or own
    return (*own, *(path for test in tests for path in _paths_of(test.components)))


def peek_by_name(systems: Iterable[System], closed: tuple[Path, ...]) -> str | None:
    """Why a submission fails, if it gives a closed file to any component, even a built-in.

    A board's own rows may do that, since a dataset's file may have a column of answers.
    """
    for system in systems:
        for path in _paths_of(system.components):
            if any(path.is_relative_to(one) or one.is_relative_to(path) for one in closed):
                return f"it reads {path.name}, which holds scored examples and their labels"
    return None


def _paths_of(components: Iterable[Component]) -> list[Path]:
    files = [file for component in components for file in component.files]
    found = [file.find() if isinstance(file, Download) else file for file in files]
    return [path.resolve() for path in found if path]


def _of_split(source: Source, paths: list[Path], split: str) -> list[Path]:
    """Those that are named after the split, or that the spec gives for it."""
    given = source.spec.parameters.get(split)
    given_name = Path(given).name if isinstance(given, str) else None
    inside = [entry for path in paths if path.is_dir() for entry in path.iterdir()]
    candidates = [*paths, *inside]
    return [path for path in candidates if split_of(path.name) == split or path.name == given_name]
