"""A factory with checked arguments: what it needs, what it depends on, and how to build it."""

import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from sentiboard.boards.notation import Call
from sentiboard.data.dataset import READS
from sentiboard.data.downloads import Download
from sentiboard.errors import InputError, RunError, located, unknown
from sentiboard.keys.code import Code, drop_stale_bytecode, module_code
from sentiboard.keys.digests import in_order, stamp
from sentiboard.plugins.loading import Entry, Plugin, factories, note_first_import, refuse_if_edited
from sentiboard.plugins.parameters import (
    SUPPLIED,
    Parameter,
    bind,
    choices_of,
    parameters_of,
    settable,
)
from sentiboard.plugins.pickled import fingerprint, may_read_text

VIEWS = ("matrix", "text", "sequences", "trees", "examples")
_METHODS = {"featurizer": ("fit", "transform"), "model": ("fit", "predict")}


@dataclass
class Component:
    entry: Entry
    call: Call
    arguments: Any  # as plain values, for the key; those equal to their defaults are left out
    code: Code
    supplied: list[str]  # which of the harness's own parameters its constructor names
    files: list[Path | Download] = field(default_factory=list)
    declares_files: bool = False
    may_name_files: bool = False  # so what it is depends on what is on disk
    views: tuple[str, ...] = ()  # what a featurizer offers, or a model takes
    reads: str = "text"
    seeded: bool = False
    wants_dev: bool = False
    has_probabilities: bool = False
    uses_node_labels: bool = False
    answer_sets: int = 0  # of a model that replays answers made elsewhere
    stamps: dict[Path, str] = field(default_factory=dict)  # of its code and files, when keyed
    parts: list[Entry] = field(default_factory=list)  # the featurizers that its arguments may name
    inner: dict[str, "Component"] = field(default_factory=dict)  # those that they do, by parameter

    @property
    def plugins(self) -> list[Plugin]:
        return [entry.plugin for entry in (self.entry, *self.parts)]

    @property
    def purpose(self) -> str:
        """The same for components that may share what a worker has read. The built-ins all may."""
        if all(plugin.builtin for plugin in self.plugins):
            return ""
        return repr([[entry.names for entry in (self.entry, *self.parts)], self.files])

    def check_unchanged(self) -> None:
        """Refuse a result if the code or files are no longer those that its key describes."""
        for path, expected in self.stamps.items():
            if stamp(path) != expected:
                raise RunError(f"{path.name} changed while the board was running; run it again")

    def build(self, **supplies: Any) -> Any:
        """A new instance, given those `supplies` that it asks for, at any depth for the seed."""
        wanted = {name: supplies[name] for name in self.supplied if name in supplies}
        factory = self.entry.factory()
        inner = {name: part.build(**supplies) for name, part in self.inner.items()}
        built = factory(**bind(self.call, parameters_of(factory)) | inner, **wanted)
        if nested := _seed_parameters(built):
            built.set_params(**dict.fromkeys(nested, supplies["random_state"]))
        return built


def examine(entry: Entry, call: Call, parts: Sequence[Entry] = ()) -> Component:
    """Check a call and learn about its component. Datasets are not loaded, nor models fitted."""
    note_first_import(entry.plugin)
    state, code, files = fingerprint(entry.pickled) if entry.pickled else (None, code_of(entry), [])
    refuse_if_edited(entry.plugin, code)
    drop_stale_bytecode(code.sources)

    factory = entry.factory()
    if entry.kind == "metric":  # its arguments can be checked only against a dataset's classes
        return Component(entry, call, call.name, code, supplied=[])
    parameters = parameters_of(factory)
    arguments = bind(call, parameters)
    calls = {name: value for name, value in arguments.items() if isinstance(value, Call)}
    # Sorted, because only its place in `files` ties a file to its parameter.
    inner = {name: _examine_part(calls[name], parts) for name in sorted(calls)}
    arguments = {name: value for name, value in arguments.items() if name not in inner}
    ordered = {name: in_order(value) for name, value in arguments.items()}
    plain = msgspec.to_builtins(ordered, enc_hook=_stand_in, order="deterministic")
    plain |= {n: [p.entry.plugin.target, p.entry.name, p.arguments] for n, p in inner.items()}
    component = Component(
        entry, call, state or plain, code, [n for n in SUPPLIED if n in parameters]
    )
    component.parts, component.inner = list(parts), inner
    built = factory if entry.kind == "dataset" else _examine_instance(component, factory)

    if hasattr(built, "pinned") and (pins := built.pinned()):
        pinned = examine(entry, call.with_values(pins, [*settable(parameters)]), parts)
        return replace(pinned, may_name_files=True)  # so that it is asked again next time

    declared = getattr(built, "depends_on", getattr(factory, "depends_on", None))
    names = list(_possible_files(parameters, arguments))
    component.files = [*files, *(Path(name).absolute() for name, exists in names if exists)]
    component.files += _declared_files(declared, entry)
    component.may_name_files = bool(names) or any(isinstance(f, Path) for f in component.files)
    component.declares_files = declared is not None or bool(component.files)
    for part in inner.values():
        code.include(part.code)
        component.files += part.files
        component.may_name_files |= part.may_name_files
        component.seeded |= part.seeded
    return component


def _examine_part(call: Call, parts: Sequence[Entry]) -> Component:
    if not (entry := next((part for part in parts if call.name in part.names), None)):
        raise InputError(f"{call.name} is not a featurizer; `sentiboard list` names them")
    with located(call.name):
        return examine(entry, call, parts)


def parameter_names(entry: Entry) -> list[str]:
    """Those that a spec may give, in order."""
    return list(settable(parameters_of(entry.factory())))


def code_of(entry: Entry) -> Code:
    offered = factories(entry.plugin)[entry.kind][entry.name]
    if isinstance(offered, str):
        home = offered.partition(":")[0]
    else:
        function = getattr(offered, "function", offered)  # of a Metric
        home = getattr(getattr(function, "func", function), "__module__", entry.plugin.module)
    code = module_code(entry.plugin.module, home)
    if entry.plugin.builtin:  # that module only lists names, and grows with every new one
        del code.sources[entry.plugin.module]
    return code


def _examine_instance(component: Component, factory: Any) -> Any:
    kind = component.entry.kind
    offers = getattr(factory, "offers", None)
    built = component.build(
        random_state=0,
        device="cpu",
        classes=("a", "b"),
        renamed_labels={},
        stop_metric="macro_f1",
        view=_names(offers)[0] if isinstance(offers, str | tuple | list) else "matrix",
    )
    for method in _METHODS[kind]:
        if not hasattr(built, method):
            raise InputError(f"a {kind} needs a {method} method")
    unsure = kind == "model" and component.entry.pickled and may_read_text(built)
    usual = ("matrix", "text") if unsure else "matrix"
    component.views = _names(getattr(built, "takes" if kind == "model" else "offers", usual))
    component.reads = getattr(built, "reads", "text")
    if strange := set(component.views) - set(VIEWS):
        raise unknown("view", min(strange), VIEWS)
    if component.reads not in READS:
        raise unknown("value of reads", component.reads, READS)
    component.seeded = "random_state" in component.supplied or bool(_seed_parameters(built))
    component.wants_dev = "dev" in inspect.signature(built.fit).parameters
    component.has_probabilities = hasattr(built, "predict_proba")
    component.uses_node_labels = bool(getattr(built, "uses_node_labels", False))
    component.answer_sets = int(getattr(built, "answer_sets", 0))
    return built


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _seed_parameters(built: Any) -> list[str]:
    names = built.get_params() if hasattr(built, "set_params") else []
    return [name for name in names if name.rpartition("__")[2] == "random_state"]


def _stand_in(value: object) -> str:
    if isinstance(value, Path):
        return "a file"  # its content is in the key, and its name is not
    raise InputError(f"{value!r} is not a number, word, string or tuple")


def _possible_files(
    parameters: dict[str, Parameter], arguments: dict[str, Any]
) -> Iterator[tuple[str | Path, bool]]:
    """Paths and strings, and whether each exists: a missing annotation must not cost a score."""
    named = settable(parameters)
    for name, value in ({n: p.default for n, p in named.items()} | arguments).items():
        may_be_path = name not in named or not choices_of(named[name].annotation)
        # A folder that shares its name with a default, such as "content", is a coincidence.
        exists = os.path.exists if name in arguments else os.path.isfile
        for item in _leaves(value):
            # Not "." or "/", which are likelier to be separators.
            is_name = may_be_path and isinstance(item, str) and any(map(str.isalnum, item))
            if isinstance(item, Path) or is_name:
                yield item, isinstance(item, Path) or exists(item)


def _leaves(value: Any) -> Iterator[Any]:
    """Every value inside nested containers, in an order that does not depend on hashing."""
    if isinstance(value, dict):
        value = [*value.values()]
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, tuple | list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _declared_files(declared: Any, entry: Entry) -> Iterator[Path | Download]:
    """A relative path may mean the working folder or the plugin's own. Both count."""
    if callable(declared):
        declared = declared()
    home = Path(getattr(sys.modules.get(entry.plugin.module), "__file__", None) or "").parent
    for file in [declared] if isinstance(declared, str | Path | Download) else declared or []:
        if isinstance(file, Download):
            yield file
        elif found := [path for folder in (Path.cwd(), home) if (path := folder / file).exists()]:
            yield from dict.fromkeys(found)
        else:
            raise InputError(f"it depends on {file}, which does not exist")
