"""Checking a call against its factory, and learning what the component needs and offers."""

import inspect
from annotationlib import Format
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from sentiboard.boards.notation import Call
from sentiboard.data.examples import READS
from sentiboard.errors import InputError, located, unknown
from sentiboard.keys.code import Code, drop_stale_bytecode, module_code
from sentiboard.keys.digests import in_order
from sentiboard.plugins.components import Component, seed_parameters
from sentiboard.plugins.input_files import declared_files, existing_files, possible_files
from sentiboard.plugins.loading import Entry, factories, note_first_import, refuse_if_edited
from sentiboard.plugins.parameters import (
    SPLIT_PARAMETERS,
    SUPPLIED,
    bind,
    parameters_of,
    settable,
)
from sentiboard.plugins.pickled import fingerprint, may_read_text

VIEWS = ("matrix", "text", "sequences", "trees", "examples")
_METHODS = {"featurizer": ("fit", "transform"), "model": ("fit", "predict")}


def examine(entry: Entry, call: Call, parts: Sequence[Entry] = ()) -> Component:
    """Check a call and learn about its component. Datasets are not loaded, nor models fitted."""
    note_first_import(entry.plugin)
    if entry.pickled:
        state, code, files = fingerprint(entry.pickled)
    else:
        state = None
        code = code_of(entry)
        files = []
    refuse_if_edited(entry.plugin, code)
    drop_stale_bytecode(code.sources)

    factory = entry.factory()
    if entry.kind == "metric":  # its arguments can be checked only against a dataset's classes
        return Component(entry, call, call.name, code, supplied=[])
    parameters = parameters_of(factory)
    arguments = bind(call, parameters, SPLIT_PARAMETERS if entry.kind == "dataset" else ())
    calls = {name: value for name, value in arguments.items() if isinstance(value, Call)}
    # Sorted, because only its place in `files` ties a file to its parameter.
    inner = {name: _examine_part(calls[name], parts) for name in sorted(calls)}
    arguments = {name: value for name, value in arguments.items() if name not in inner}
    plain_arguments = _for_the_key(arguments, inner)
    component = Component(
        entry,
        call,
        state or plain_arguments,
        code,
        supplied=[name for name in SUPPLIED if name in parameters],
        parts=list(parts),
        inner=inner,
    )
    built = factory if entry.kind == "dataset" else _examine_instance(component, factory)

    # A component may ask for an argument to be made exact, such as a commit in place of a branch.
    pins = built.pinned() if hasattr(built, "pinned") else None
    if pins:
        pinned = examine(entry, call.with_values(pins, list(settable(parameters))), parts)
        return replace(pinned, may_name_files=True)  # so that it is asked again next time

    declared = getattr(built, "depends_on", getattr(factory, "depends_on", None))
    possible = possible_files(parameters, arguments)
    defaults = {name: parameter.default for name, parameter in settable(parameters).items()}
    needed = declared_files(declared, entry, defaults | arguments)
    component.files = [*files, *existing_files(possible), *needed]
    has_paths = any(isinstance(file, Path) for file in component.files)
    component.may_name_files = bool(possible) or has_paths
    component.declares_files = declared is not None or bool(component.files)
    for part in inner.values():
        code.include(part.code)
        component.files += part.files
        component.may_name_files |= part.may_name_files
        component.seeded |= part.seeded
        component.memory_per_byte = max(component.memory_per_byte, part.memory_per_byte)
    return component


def _for_the_key(arguments: dict[str, Any], inner: dict[str, Component]) -> Any:
    """The arguments as plain values, of which a digest can be taken."""
    ordered = {name: in_order(value) for name, value in arguments.items()}
    plain = msgspec.to_builtins(ordered, enc_hook=_stand_in, order="deterministic")
    for name, part in inner.items():
        plain[name] = [part.entry.plugin.target, part.entry.name, part.arguments]
    return plain


def _examine_part(call: Call, parts: Sequence[Entry]) -> Component:
    for entry in parts:
        if call.name in entry.names:
            with located(call.name):
                return examine(entry, call, parts)
    raise InputError(f"{call.name} is not a featurizer; `sentiboard list` names them")


def parameter_names(entry: Entry) -> list[str]:
    """The names of the parameters that a spec may give, in order."""
    return list(settable(parameters_of(entry.factory())))


def code_of(entry: Entry) -> Code:
    """The code that an entry depends on: its plugin's module, its own, and what they import."""
    offered = factories(entry.plugin)[entry.kind][entry.name]
    if isinstance(offered, str):
        home = offered.partition(":")[0]
    else:
        function = getattr(offered, "function", offered)  # of a Metric
        function = getattr(function, "func", function)  # of a partial
        home = getattr(function, "__module__", entry.plugin.module)
    code = module_code(entry.plugin.module, home)
    if entry.plugin.builtin:  # that module only lists names, and grows with every new one
        del code.sources[entry.plugin.module]
    return code


def _examine_instance(component: Component, factory: Any) -> Any:
    """Build a trial featurizer or model, note in `component` what it declares, and return it."""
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
    if kind == "featurizer":
        views = getattr(built, "offers", "matrix")
    elif component.entry.pickled and may_read_text(built):
        views = getattr(built, "takes", ("matrix", "text"))
    else:
        views = getattr(built, "takes", "matrix")
    component.views = _names(views)
    component.reads = getattr(built, "reads", "text")
    if strange := set(component.views) - set(VIEWS):
        raise unknown("view", min(strange), VIEWS)
    if component.reads not in READS:
        raise unknown("value of reads", component.reads, READS)
    takes_a_seed = "random_state" in component.supplied or bool(seed_parameters(built))
    component.seeded = takes_a_seed and bool(getattr(built, "uses_seed", True))
    of_fit = inspect.signature(built.fit, annotation_format=Format.FORWARDREF)
    component.wants_dev = "dev" in of_fit.parameters
    component.has_probabilities = hasattr(built, "predict_proba")
    component.uses_node_labels = bool(getattr(built, "uses_node_labels", False))
    component.gains_from_gpu = bool(getattr(built, "gains_from_gpu", True))
    component.memory_per_byte = float(getattr(built, "memory_per_byte", 0))
    component.sends_requests = bool(getattr(built, "sends_requests", False))
    component.answer_sets = int(getattr(built, "answer_sets", 0))
    return built


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _stand_in(value: object) -> str:
    if isinstance(value, Path):
        return "a file"  # its content is in the key, and its name is not
    raise InputError(f"{value!r} is not a number, word, string or tuple")
