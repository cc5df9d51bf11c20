"""The space that caches and superseded runs take, and giving it back."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.folders import DEFAULT_RESULTS, cache_folder, sweep_scratch
from sentiboard.reports.sheets import Sheet, as_terminal
from sentiboard.store.folder import Store
from sentiboard.store.records import Manifest, Row, Run, Scored, Texts

# The cache folder may be one that holds other things too.
_OURS = re.compile(r"\.?([0-9a-f]{32}){1,2}(\.(cache|note|lock|partial|tar))?")


@dataclass(frozen=True, repr=False)
class Space:
    """Bytes, by what takes them, and which of those were removed."""

    sizes: dict[str, int]
    removed: list[str]

    def __repr__(self) -> str:
        options = {"cache": "--cache removes it", "superseded runs": "--runs removes them"}
        rows = [
            [
                name,
                f"{size / 1e6:,.1f}",
                "removed" if name in self.removed else options.get(name, ""),
            ]
            for name, size in self.sizes.items()
        ]
        notes = [f"The cache is {cache_folder()}."]
        return as_terminal(Sheet("", ["what", "MB", ""], rows, notes, (0, 2)))


def clean(
    results: str | Path = DEFAULT_RESULTS, *, cache: bool = False, runs: bool = False
) -> Space:
    """Measure the cache and the results, and remove the cache or the superseded `runs` if asked."""
    store = Store(Path(results).expanduser())
    if (cache or runs) and sweep_scratch():
        raise InputError("a board is running; clean when it has finished")
    found = {
        "cache": [path for path in cache_folder().glob("*/*") if _OURS.fullmatch(path.name)],
        "superseded runs": [*_superseded(store)],
    }
    sizes = {name: sum(map(_size, paths)) for name, paths in found.items()}
    sizes["other results"] = _size(store.root) - sizes["superseded runs"]
    removed = [name for name, wanted in zip(found, (cache, runs), strict=True) if wanted]
    for path in (path for name in removed for path in found[name]):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return Space(sizes, removed)


def _superseded(store: Store) -> Iterator[Path]:
    """Untagged invocations whose every row has since been finished again, and what only they use.

    A run that no invocation names is kept: it is the work of one that was killed.
    """
    manifests, old = list(store.manifests()), []
    if len(manifests) < len(store.names(Manifest)):
        return  # a damaged one may have had a tag
    stored = set(store.names(Run))
    finished: dict[tuple[str, ...], list[set[int]]] = defaultdict(list)
    boards: set[str | None] = {None}
    for manifest in manifests:
        done = [
            (_name(row), {seed for seed, key in row.runs.items() if key in stored})
            for row in manifest.rows
        ]
        repeated = all(not seeds or any(seeds <= s for s in finished[name]) for name, seeds in done)
        if (
            repeated
            and manifest is not manifests[0]
            and manifest.board in boards
            and not manifest.tag
        ):
            old.append(manifest)
        elif not manifest.tag:  # a tagged one is an experiment, and replaces nothing
            boards.add(manifest.board)
            for title, seeds in done:
                finished[title].append(seeds)

    kept = _named_by([manifest for manifest in manifests if manifest not in old])
    unused = _named_by(old) - kept
    examples = {key: run.outcome.examples for key in stored if (run := store.read(Run, key))}
    yield from (store.path(Manifest, manifest.id) for manifest in old)
    yield from (store.path(Run, key) for key in unused & stored)
    yield from (path for name, path in store.logs().items() if name in unused)
    for name in {*examples.values()} - {
        name for key, name in examples.items() if key not in unused
    }:
        yield from (store.path(Scored, name), store.path(Texts, name))


def _name(row: Row) -> tuple[str, ...]:
    return row.dataset, row.key_parts.get("data", ""), row.system, row.split, row.metric


def _named_by(manifests: list[Manifest]) -> set[str]:
    names: set[str] = set()
    for row in (row for manifest in manifests for row in manifest.rows):
        names.update(row.runs.values(), *(trial.runs.values() for trial in row.trials))
        names.update(failure.log for failure in row.failures.values() if failure.log)
    return names


def _size(path: Path) -> int:
    """A running board may remove a file or folder while this looks."""
    files = [Path(folder, name) for folder, _, names in os.walk(path) for name in names]
    size = 0
    for file in files if path.is_dir() else [path]:
        with suppress(FileNotFoundError):
            size += file.lstat().st_size
    return size
