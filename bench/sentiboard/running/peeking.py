"""Failing a fit whose plugin had the scored examples, and with them the answers.

This catches mistakes and plain cheating. It is no sandbox: a plugin's code can do anything.
"""

import filecmp
from pathlib import Path

import numpy as np

from sentiboard.errors import RunError
from sentiboard.folders import cache_folder, is_our_output, staged
from sentiboard.keys.digests import digest
from sentiboard.keys.reads import Reads, parts_of
from sentiboard.keys.watching import loaded_so_far, only_looked_for
from sentiboard.running.fit import Fit

_MOST_SHARED = 0.5  # of a scored set; another dataset may have a few of its texts by chance
_STORES_GOLD = "examples"  # in a results folder


def refuse_a_peek(fit: Fit, reads: Reads) -> None:
    """`reads` is what the fit's plugins have read in this process without declaring it.

    A peek counts against every later fit of the same code, which may use a copy that it made.
    """
    if not fit.fold.scored:
        return
    record = cache_folder() / "peeks" / digest(fit.family, sorted(fit.fold.scored))
    if peek := _peek_of(fit, reads):
        with staged(record) as draft:
            draft.write_text(peek, encoding="utf-8")
        raise RunError(peek)
    if record.exists():
        earlier_peek = record.read_text(encoding="utf-8")
        raise RunError(f"in an earlier run of the same code, {earlier_peek}")


def _peek_of(fit: Fit, reads: Reads) -> str | None:
    if loads := loaded_so_far():
        loaded = np.concatenate(loads)
        for scored in fit.examples().scored.values():
            if np.isin(scored.fingerprints, loaded).mean() > _MOST_SHARED:
                return "it loaded the scored examples, and so could see their labels"
    for path in _files_read(fit, reads):
        if any(_is_part_or_copy(path, closed) for closed in fit.scored_files):
            return f"it read {path.name}, which holds scored examples and their labels"
        if path.parent.name == _STORES_GOLD and is_our_output(path.parent.parent):
            return "it read the gold labels in a results folder"
    return None


def _is_part_or_copy(file: Path, original: Path) -> bool:
    if file.is_relative_to(original):
        return True
    return original.is_file() and filecmp.cmp(file, original, shallow=False)


def _files_read(fit: Fit, reads: Reads) -> list[Path]:
    met = [target for kind, target in map(parts_of, reads) if kind == "file"]
    files = [Path(target) for target in met if not only_looked_for(target)]
    for component in fit.system.components:
        if not (component.is_builtin or component.answer_sets):
            files += [path for path in component.stamps if path not in component.code.stamps]
    return [file.resolve() for file in files if file.is_file()]
