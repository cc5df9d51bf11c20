"""Writing a plugin package to start from."""

import keyword
import re
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from sentiboard.authoring.origin import requirement
from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.running.pool import Pool

_PINNED = ("numpy", "scikit-learn", "scipy")


class _Start(NamedTuple):
    """What a package of one kind offers, and the board that tries it."""

    offers: str
    system: str  # beside a plain regression
    dataset: str = "toy"
    metric: str = "macro_f1"
    test: str = "test"  # the name of a template


_STARTS = {
    "model": _Start("model", system="ngrams + $name"),
    "torch": _Start("model", system="learned + $name"),
    "featurizer": _Start("featurizer", system="$name + logreg"),
    "dataset": _Start("dataset", system="majority", dataset="$name"),
    "metric": _Start("metric", system="majority", metric="$name", test="metric_test"),
}


def new_package(folder: Path, kind: str) -> str:
    """Write the package, named after its folder, and return its README."""
    start = _STARTS[kind]
    name = re.sub(r"^sentiboard_", "", folder.name.replace("-", "_"))
    is_a_word = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not name.endswith("_")
    if not is_a_word or keyword.iskeyword(name):
        raise InputError(f"{folder.name!r} cannot name a {start.offers}; use letters, digits and _")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} exists already")
    with Pool() as pool:
        rivals = [entry for entry in Registry(pool).named(name) if entry.kind == start.offers]
    if rivals:
        raise InputError(f"{rivals[0].plugin.origin} has a {start.offers} called {name} already")
    words = {
        "name": name,
        "kind": start.offers,
        "Class": name.title().replace("_", ""),
        "module": f"sentiboard_{name}",
        "distribution": f"sentiboard-{name.replace('_', '-').lower()}",
        "requirement": requirement(),
        "pins": "\n".join(f"    !newest: {one}=={metadata.version(one)}" for one in _PINNED),
    }
    for field in ("dataset", "metric", "system"):
        words[field] = Template(getattr(start, field)).substitute(name=name)
    layout = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"sentiboard_{name}.py": kind,
        f"tests/test_{name}.py": start.test,
        "board.toml": "board",
        "tox.ini": "tox",
    }
    for target, template in layout.items():
        text = (files(__package__) / "templates" / f"{template}.txt").read_text(encoding="utf-8")
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / target).write_text(Template(text).substitute(words), encoding="utf-8")
    return (folder / "README.md").read_text(encoding="utf-8")
