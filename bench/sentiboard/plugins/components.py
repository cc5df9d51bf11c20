"""A factory with checked arguments: what it needs, what it depends on, and how to build it."""

import inspect
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sentiboard.boards.notation import Call, format_value
from sentiboard.data.dataset import READS
from sentiboard.data.downloads import Download
from sentiboard.errors import InputError, unknown
from sentiboard.keys.code import Code, drop_stale_bytecode, module_code
from sentiboard.plugins.loading import Entry, factories
from sentiboard.plugins.parameters import SUPPLIED, bind, describe, parameters_of, settable

VIEWS = ("matrix", "text", "sequences", "trees")
_METHODS = {"featurizer": ("fit", "transform"), "model": ("fit", "predict")}


@dataclass
class Component:
    entry: Entry
    arguments: dict[str, Any]
    code: Code
    supplied: list[str]  # which of the harness's own parameters its constructor names
    files: list[Path | Download] = field(default_factory=list)
    declares_files: bool = False
    views: tuple[str, ...] = ()  # what a featurizer offers, or a model takes
    reads: str = "text"
    seeded: bool = False
    wants_dev: bool = False
    uses_node_labels: bool = False
    stamps: dict[Path, str] = field(default_factory=dict)  # of its code and files, when keyed

    def build(self, **supplies: Any) -> Any:
        """A new instance, given those `supplies` that it asks for, at any depth for the seed."""
        wanted = {name: supplies[name] for name in self.supplied if name in supplies}
        built = self.entry.factory()(**self.arguments, **wanted)
        if nested := _seed_parameters(built):
            built.set_params(**dict.fromkeys(nested, supplies["random_state"]))
        return built


def examine(entry: Entry, call: Call) -> Component:
    """Check a call and learn about its component. Datasets are not loaded, nor models fitted."""
    offered = factories(entry.plugin)[entry.kind][entry.name]
    if isinstance(offered, str):
        home = offered.partition(":")[0]
    else:
        home = getattr(getattr(offered, "func", offered), "__module__", entry.plugin.module)
    code = module_code(entry.plugin.module, home)
    drop_stale_bytecode(code.sources)

    factory = entry.factory()
    parameters = parameters_of(factory)
    arguments = bind(call, parameters)
    component = Component(entry, arguments, code, [n for n in SUPPLIED if n in parameters])
    built = factory if entry.kind == "dataset" else _examine_instance(component, factory)

    declared = getattr(built, "depends_on", getattr(factory, "depends_on", None))
    defaults = {name: parameter.default for name, parameter in settable(parameters).items()}
    values = list((defaults | arguments).values())
    component.files = [*_files_among(values), *_declared_files(declared)]
    component.declares_files = declared is not None or bool(component.files)
    return component


def manual(entry: Entry) -> tuple[str, list[tuple[str, str, str]]]:
    """An entry's docstring, and the name, default and type of each parameter."""
    factory = entry.factory()
    rows = [
        (
            name,
            "(required)" if p.default is p.empty else format_value(p.default),
            describe(p.annotation),
        )
        for name, p in settable(parameters_of(factory)).items()
    ]
    return inspect.getdoc(factory) or "", rows


def _examine_instance(component: Component, factory: Any) -> Any:
    kind = component.entry.kind
    offers = getattr(factory, "offers", None)
    built = component.build(
        random_state=0,
        device="cpu",
        classes=("a", "b"),
        stop_metric="macro_f1",
        view=_names(offers)[0] if isinstance(offers, str | tuple | list) else "matrix",
    )
    for method in _METHODS[kind]:
        if not hasattr(built, method):
            raise InputError(f"a {kind} needs a {method} method")
    component.views = _names(getattr(built, "takes" if kind == "model" else "offers", "matrix"))
    component.reads = getattr(built, "reads", "text")
    if strange := set(component.views) - set(VIEWS):
        raise unknown("view", min(strange), VIEWS)
    if component.reads not in READS:
        raise unknown("value of reads", component.reads, READS)
    component.seeded = "random_state" in component.supplied or bool(_seed_parameters(built))
    component.wants_dev = "dev" in inspect.signature(built.fit).parameters
    component.uses_node_labels = bool(getattr(built, "uses_node_labels", False))
    return built


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _seed_parameters(built: Any) -> list[str]:
    names = built.get_params() if hasattr(built, "set_params") else []
    return [name for name in names if name.rpartition("__")[2] == "random_state"]


def _files_among(values: Iterable[Any]) -> Iterator[Path]:
    """Paths, and strings that name a file: a missing annotation must not cost a stale score."""
    for value in values:
        if isinstance(value, tuple | list):
            yield from _files_among(value)
        elif isinstance(value, Path) or (isinstance(value, str) and os.path.isfile(value)):  # noqa: PTH113
            yield Path(value).absolute()


def _declared_files(declared: Any) -> list[Path | Download]:
    if callable(declared):
        declared = declared()
    if isinstance(declared, str | Path | Download):
        declared = [declared]
    return [f if isinstance(f, Download) else Path(f).absolute() for f in declared or []]
