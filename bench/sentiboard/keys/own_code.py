"""Digests of Sentiboard's own code. Only the code that trains is part of a fit's key."""

import ast
import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from sentiboard.errors import InputError
from sentiboard.folders import cache_folder, staged
from sentiboard.keys.digests import digest
from sentiboard.keys.libraries import with_requirements

_HARNESS = Path(__file__).parents[1]
_LIBRARIES = ("chardet", "numpy", "regex", "scikit-learn")
# What any other module decides is either written into the key, or cannot change a prediction.
_TRAINING = (
    "data/corpus.py",
    "data/dataset.py",
    "data/examples.py",
    "data/folds.py",
    "data/overlaps.py",
    "data/parts.py",
    "data/sameness.py",
    "data/splits.py",
    "data/text.py",
    "data/treebanks.py",
    "data/trees.py",
    "plugins/components.py",
    "plugins/examining.py",
    "plugins/functions.py",
    "plugins/input_files.py",
    "plugins/parameters.py",
    "plugins/pickled.py",
    "running/features.py",
    "running/fit.py",
    "running/predicting.py",
    "running/scored.py",
    "running/state.py",
    "running/training.py",
)
# A component that uses one of these public names depends on the readers too.
READING_NAMES = ("load", "open_bytes", "read_answers", "read_predictions", "read_texts", "table")


@cache
def whole_harness() -> str:
    """For what is cheap to make again, such as notes in the cache. Any edit changes it."""
    contents = [path.read_bytes() for path in sorted(_HARNESS.rglob("*.py"))]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:32]


@cache
def training_code() -> str:
    return digest(_behaviour_of_all([_HARNESS / name for name in _TRAINING]), harness_libraries())


@cache
def reading_code() -> str:
    paths = [_HARNESS / "data/packing.py", *sorted(_HARNESS.glob("data/readers/*.py"))]
    return _behaviour_of_all(paths)


@cache
def harness_libraries() -> dict[str, str]:
    versions: dict[str, str] = {}
    for name in _LIBRARIES:
        with_requirements(name, versions)
    return versions


def _behaviour_of_all(paths: list[Path]) -> str:
    """Parsing them takes a tenth of a stored board's time, so the answer is kept in the cache."""
    contents = [path.read_bytes() for path in (*paths, Path(__file__))]
    name = hashlib.sha256(b"\0".join([*contents, sys.version.encode()])).hexdigest()
    note = cache_folder() / "digests" / name
    if note.is_file() and (remembered := note.read_text()):
        return remembered
    behaviour = digest([behaviour_of(path) for path in paths])
    with suppress(InputError, OSError), staged(note) as draft:  # the cache may be read-only
        draft.write_text(behaviour)
    return behaviour


def behaviour_of(path: Path) -> str:
    """A digest of a module of ours that overlooks its layout, comments, docstrings and messages."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        match node:
            case ast.Expr(value=ast.Constant() as docstring):
                docstring.value = ""
            case ast.Raise(exc=ast.Call() as call):
                call.args = []
            case ast.Call(func=ast.Attribute(value=ast.Name(id="log"))):
                node.args = []
    return digest(ast.dump(tree))
