"""The files that a component reads, whose contents become part of the key of each of its fits."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sentiboard.data.downloads import Download
from sentiboard.errors import InputError
from sentiboard.plugins.loading import Entry
from sentiboard.plugins.parameters import Parameter, choices_of, settable


class PossibleFile(NamedTuple):
    name: str | Path
    exists: bool


def possible_files(
    parameters: dict[str, Parameter], arguments: dict[str, Any]
) -> list[PossibleFile]:
    """Every path or string, among a component's arguments and defaults, that could name a file.

    Strings count because an author may not have annotated a parameter as a `Path`, and an edit to
    its file must still train the component again. This is wider than `folders.names_a_file`: a
    bare word that the user wrote in a spec, such as `vectors`, counts even if it names a folder.
    """
    named = settable(parameters)
    defaults = {name: parameter.default for name, parameter in named.items()}
    found = []
    for name, value in (defaults | arguments).items():
        has_fixed_choices = name in named and bool(choices_of(named[name].annotation))
        # A folder that shares its name with a default, such as "content", is a coincidence.
        exists = os.path.exists if name in arguments else os.path.isfile
        for item in _leaves(value):
            if isinstance(item, Path):
                found.append(PossibleFile(item, exists=True))
            elif not has_fixed_choices and _could_be_a_name(item):
                found.append(PossibleFile(item, exists(item)))
    return found


def existing_files(possible: list[PossibleFile]) -> list[Path]:
    return [Path(file.name).absolute() for file in possible if file.exists]


def _could_be_a_name(value: object) -> bool:
    """A string with no letter or digit, such as "." or "/", is likelier to be a separator."""
    return isinstance(value, str) and any(character.isalnum() for character in value)


def _leaves(value: Any) -> Iterator[Any]:
    """Every value inside nested containers, in an order that does not depend on hashing."""
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, tuple | list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def declared_files(
    declared: Any, entry: Entry, arguments: dict[str, Any]
) -> Iterator[Path | Download]:
    """The files that a component's `depends_on` names: one, several, or a function giving them.

    A relative path may mean the working folder or the plugin's own. If both have it, both count.
    """
    if callable(declared):
        declared = declared()
    if isinstance(declared, str | Path | Download):
        declared = [declared]
    module = sys.modules.get(entry.plugin.module)
    plugin_folder = Path(getattr(module, "__file__", None) or "").parent
    for file in declared or []:
        if isinstance(file, Download):
            yield file
            continue
        if callable(file):  # given to the decorator, for files that vary with the arguments
            yield from declared_files(file(**arguments), entry, arguments)
            continue
        candidates = dict.fromkeys([Path.cwd() / file, plugin_folder / file])
        found = [path for path in candidates if path.exists()]
        if not found:
            raise InputError(f"it depends on {file}, which does not exist")
        yield from found
