"""Failing a fit whose plugin had the scored examples, and with them the answers.

This catches mistakes and plain cheating. It is no sandbox: a plugin's code can do anything.
"""

from pathlib import Path

import numpy as np

from sentiboard.data.sameness import fingerprints
from sentiboard.errors import RunError
from sentiboard.keys.reads import Reads, parts_of
from sentiboard.keys.watching import loaded_texts, only_looked_for
from sentiboard.running.fit import Fit

_MOST_SHARED = 0.5  # of a scored set; another dataset may have a few of its texts by chance


def refuse_a_peek(fit: Fit, reads: Reads) -> None:
    """`reads` is what the fit's plugins have read in this process without declaring it."""
    if not fit.fold.scored:
        return
    if texts := loaded_texts():
        loaded = fingerprints(texts)
        for scored in fit.examples().scored.values():
            if np.isin(scored.fingerprints, loaded).mean() > _MOST_SHARED:
                raise RunError("it loaded the scored examples, and so could see their labels")
    for path in _files_read(fit, reads):
        if any(path.is_relative_to(closed) for closed in fit.scored_files):
            raise RunError(f"it read {path.name}, which holds scored examples and their labels")


def _files_read(fit: Fit, reads: Reads) -> list[Path]:
    met = [target for kind, target in map(parts_of, reads) if kind == "file"]
    files = [Path(target) for target in met if not only_looked_for(target)]
    for component in fit.system.components:
        if not (component.is_builtin or component.answer_sets):
            files += [path for path in component.stamps if path not in component.code.stamps]
    return [file.resolve() for file in files if file.is_file()]
