"""Writing a plugin package to start from."""

import keyword
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from sentiboard.errors import InputError
from sentiboard.planning.registry import Registry
from sentiboard.running.pool import Pool

_EXAMPLES = {
    "model": "--dataset toy --system 'ngrams + $name' --system 'ngrams + logreg'",
    "featurizer": "--dataset toy --system '$name + logreg' --system 'ngrams + logreg'",
    "dataset": "--dataset $name --system 'ngrams + logreg'",
}


def new_package(folder: Path, kind: str) -> str:
    """Write the package, named after its folder, and return its README."""
    name = re.sub(r"^sentiboard_", "", folder.name.replace("-", "_"))
    is_a_word = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not name.endswith("_")
    if not is_a_word or keyword.iskeyword(name):
        raise InputError(f"{folder.name!r} cannot name a {kind}; use letters, digits and _")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} exists already")
    with Pool() as pool:
        rivals = [entry for entry in Registry(pool).named(name) if entry.kind == kind]
    if rivals:
        raise InputError(f"{rivals[0].plugin.origin} has a {kind} called {name} already")
    words = {
        "name": name,
        "kind": kind,
        "Class": name.title().replace("_", ""),
        "module": f"sentiboard_{name}",
        "distribution": f"sentiboard-{name.replace('_', '-').lower()}",
        "options": Template(_EXAMPLES[kind]).substitute(name=name),
    }
    layout = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"sentiboard_{name}.py": kind,
        f"tests/test_{name}.py": "test",
    }
    for target, template in layout.items():
        text = (files(__package__) / "templates" / f"{template}.txt").read_text(encoding="utf-8")
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / target).write_text(Template(text).substitute(words), encoding="utf-8")
    return (folder / "README.md").read_text(encoding="utf-8")
