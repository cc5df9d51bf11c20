"""The space that caches and superseded runs take, and giving it back."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from sentiboard.errors import InputError, printable
from sentiboard.folders import DEFAULT_RESULTS, cache_folder, cache_root, sweep_scratch
from sentiboard.store.records import AskedColumn, Columns, Manifest, Row, Run, Scored, Texts
from sentiboard.store.results_folder import Store

_CACHE_ENTRY = re.compile(r"\.?([0-9a-f]{32}){1,2}(\.(cache|note|lock|partial|tar))?")
# These options choose which runs are made, and change none of them.
_SELECTING = ("--only", "--seeds", "--show", "--by")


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
        alignment = ["left", "right", "left"]
        table = tabulate(rows, ["what", "MB", ""], colalign=alignment, disable_numparse=True)
        return f"{table}\n\nThe cache is {printable(str(cache_folder()))}."


def clean(
    results: str | Path = DEFAULT_RESULTS, *, cache: bool = False, runs: bool = False
) -> Space:
    """Measure the cache and the results, and remove the cache or the superseded `runs` if asked."""
    store = Store(Path(results).expanduser())
    if (cache or runs) and sweep_scratch():
        raise InputError("a board is running; clean when it has finished")
    found = {
        "cache": _cache_entries(),
        "superseded runs": list(_superseded(store)),
    }
    sizes = {name: sum(map(_size, paths)) for name, paths in found.items()}
    sizes["other results"] = _size(store.root) - sizes["superseded runs"]
    removed = [name for name, wanted in zip(found, (cache, runs), strict=True) if wanted]
    for path in (path for name in removed for path in found[name]):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return Space(sizes, removed)


def _cache_entries() -> list[Path]:
    downloads = cache_root() / "downloads"
    paths = [path for path in cache_folder().glob("*/*") if path.parent != downloads]
    return [path for path in paths if _CACHE_ENTRY.fullmatch(path.name)]


def _superseded(store: Store) -> Iterator[Path]:
    """The invocations that have been superseded, and what only they use.

    A run that no invocation names is kept: it is the work of one that was killed.
    """
    manifests = list(store.manifests())
    if len(manifests) < len(store.names(Manifest)):
        return  # a damaged one may have had a tag
    stored = set(store.names(Run))
    old = _repeated(manifests, stored)
    kept = _named_by([manifest for manifest in manifests if manifest not in old])
    unused = _named_by(old) - kept
    files = {key: _files_of(run, store) for key in stored if (run := store.read(Run, key))}
    kept_files = {path for key, paths in files.items() if key not in unused for path in paths}
    yield from (store.path(Manifest, manifest.id) for manifest in old)
    yield from (store.path(Run, key) for key in unused & stored)
    yield from (path for name, path in store.logs().items() if name in unused)
    yield from (store.path(Columns, name) for name in store.names(Columns) if name in unused)
    for name in store.names(AskedColumn):
        if name.partition("-")[0] in unused:
            yield store.path(AskedColumn, name)
    yield from {path for paths in files.values() for path in paths} - kept_files


def _files_of(run: Run, store: Store) -> list[Path]:
    """Those that a run names, and may share with others."""
    paths = [store.path(Scored, run.examples), store.path(Texts, run.examples)]
    if run.probabilities:
        paths.append(store.probabilities_path(run.probabilities))
    return paths


def _repeated(newest_first: list[Manifest], stored: set[str]) -> list[Manifest]:
    """The untagged invocations whose every row the same request has since finished again."""
    repeated = []
    later_rows: dict[tuple[str, ...], list[Row]] = {}
    for manifest in newest_first:
        if manifest.tag:  # a tagged one is an experiment: it stays, and replaces nothing
            continue
        request = _request(manifest)
        later = later_rows.get(request)
        if later and all(_is_replaced(row, later, stored) for row in manifest.rows):
            repeated.append(manifest)
        else:
            later_rows.setdefault(request, []).extend(manifest.rows)
    return repeated


def _request(manifest: Manifest) -> tuple[str, ...]:
    """What was asked for: where, which board, and with which options that change its rows."""
    # Without a board, the systems are themselves what the user edits.
    ignored = _SELECTING if manifest.board else (*_SELECTING, "--system")
    request = [manifest.working_folder, manifest.board or ""]
    words = iter(shlex.split(manifest.command))
    for word in words:
        if word in ignored:
            next(words, None)  # its value
        else:
            request.append(word.removeprefix("./"))
    return tuple(request)


def _is_replaced(row: Row, later: list[Row], stored: set[str]) -> bool:
    def finished(row: Row) -> set[int]:
        return {seed for seed, key in row.runs.items() if key in stored}

    seeds = finished(row)
    namesakes = (other for other in later if _name(other) == _name(row))
    return not seeds or any(seeds <= finished(other) for other in namesakes)


def _name(row: Row) -> tuple[str | None, ...]:
    data, device = row.key_parts.get("data"), row.key_parts.get("device")
    # Setting a variable is like giving an option: it makes another row, and edits none.
    variables = [state for name, state in sorted(row.reads.items()) if name.startswith("variable")]
    return row.dataset, data, row.system, row.split, str(row.fold), row.metric, device, *variables


def _named_by(manifests: list[Manifest]) -> set[str]:
    names: set[str] = set()
    for row in (row for manifest in manifests for row in manifest.rows):
        names.update(row.runs.values(), *(trial.runs.values() for trial in row.trials))
        names.update(row.columns.values())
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
