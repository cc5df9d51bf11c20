"""Importing one plugin and calling its hooks. This is where third-party code first runs."""

import pkgutil
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, Literal, get_args

import pluggy

from sentiboard.errors import InputError, unknown
from sentiboard.keys.code import Code
from sentiboard.plugins import hooks
lazy from sentiboard.plugins.pickled import factory_of

Kind = Literal["dataset", "featurizer", "model", "metric"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Plugin:
    """Where a plugin comes from: an entry point's "module:attribute", or a file."""

    name: str
    origin: str  # a distribution's name, or the file as the user gave it
    target: str
    file: Path | None = None

    @property
    def builtin(self) -> bool:
        return self.file is None and self.origin == "sentiboard"

    @property
    def module(self) -> str:
        return self.target.partition(":")[0]

    @property
    def package(self) -> str:
        return self.module.partition(".")[0] or "__main__"


OBJECTS = Plugin("python", "Python", "")  # stands for whatever is given as an object
_first_imports: dict[Plugin, int] = {}  # when each was first imported, in nanoseconds
added_folders: set[str] = set()  # those that are on sys.path only for a plugin file's sake


@dataclass(frozen=True)
class Entry:
    """One name that a plugin offers."""

    plugin: Plugin
    kind: Kind
    name: str
    pickled: bytes | None = None  # an object from Python

    @property
    def names(self) -> tuple[str, str]:
        """Its bare name, and its full one, such as ("logreg", "builtins.logreg")."""
        return self.name, f"{self.plugin.name}.{self.name}"

    def factory(self) -> Callable[..., Any]:
        if self.pickled:
            return factory_of(self.pickled)
        offered = factories(self.plugin)[self.kind][self.name]
        factory: Callable[..., Any]
        factory = pkgutil.resolve_name(offered) if isinstance(offered, str) else offered
        return factory


def entries(plugin: Plugin) -> list[Entry]:
    return [Entry(plugin, kind, name) for kind in KINDS for name in factories(plugin)[kind]]


def note_first_import(plugin: Plugin) -> None:
    _first_imports.setdefault(plugin, time.time_ns())


def refuse_if_edited(plugin: Plugin, code: Code) -> None:
    """Refuse a module that was edited after its import, since `code` describes the new text."""
    loaded = {getattr(sys.modules.get(name), "__file__", None) for name in code.sources}
    for path in code.stamps:
        if str(path) not in loaded:
            continue
        # A time in the future comes from another machine's clock, and not from an edit.
        if _first_imports[plugin] < path.stat().st_ctime_ns <= time.time_ns():
            raise InputError(f"{path.name} changed while the board was running; run it again")


def forget_plugins() -> None:
    """Make the next invocation in this process call each plugin's hooks again."""
    factories.cache_clear()
    _first_imports.clear()


@cache
def factories(plugin: Plugin) -> dict[Kind, hooks.Factories]:
    """Import a plugin, call its hooks, and check what they offer."""
    note_first_import(plugin)
    # A manager for each plugin, so that every name and every fault is traced to its owner.
    manager = pluggy.PluginManager("sentiboard")
    manager.add_hookspecs(hooks)
    module = _import(plugin)
    manager.register(module, plugin.name)
    known = [f"sentiboard_{kind}s" for kind in KINDS]
    if misspelt := vars(manager.hook).keys() - known:
        raise unknown("hook", min(misspelt), known)
    offered: dict[Kind, hooks.Factories] = {}
    for kind, hook in zip(KINDS, known, strict=True):
        answers = getattr(manager.hook, hook)()  # empty if the plugin lacks this hook
        (offer,) = answers or [{}]
        _check_offer(offer, kind, hook)
        offered[kind] = offer
    # A submission to a bake-off may just name a system of built-ins.
    if not (any(offered.values()) or hasattr(module, "SYSTEM")):
        raise InputError("it offers nothing; are its hooks marked with @sentiboard.hookimpl?")
    return offered


def _check_offer(offer: object, kind: Kind, hook: str) -> None:
    if not isinstance(offer, Mapping):
        raise InputError(f"{hook} should return a mapping from names to factories")
    for name, factory in offer.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{hook}: the name {name!r} is not an identifier")
        if not (callable(factory) or isinstance(factory, str) or kind == "metric"):
            raise InputError(f"{hook}: {name!r} should map to a class or function")


def import_afresh_if_changed(plugin: Plugin, code: Code) -> None:
    """Import a plugin file, unless this process already has the version that `code` describes.

    A notebook may have imported the file before it was edited. So each import is marked with the
    digests of its sources, and a stale one is dropped along with the modules beside it.
    """
    assert plugin.file is not None
    module: object = sys.modules.get(plugin.module)
    imported = getattr(module, "__sentiboard_sources__", code.sources)
    is_stale = any(imported.get(name, digest) != digest for name, digest in code.sources.items())
    if is_stale:
        for name in imported:
            file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
            if file.is_relative_to(plugin.file.parent) and not file.is_relative_to(sys.prefix):
                del sys.modules[name]
    if is_stale or module is None:
        module = _import(plugin)
    vars(module)["__sentiboard_sources__"] = imported | code.sources


def _import(plugin: Plugin) -> object:
    if plugin.file is None:
        return pkgutil.resolve_name(plugin.target)
    folder = str(plugin.file.parent)
    if folder not in sys.path:
        added_folders.add(folder)
        sys.path.append(folder)  # for the modules beside it
    loader = SourceFileLoader(plugin.module, str(plugin.file))
    spec = spec_from_file_location(plugin.module, plugin.file, loader=loader)  # type: ignore[arg-type]
    assert spec is not None
    module = sys.modules[plugin.module] = module_from_spec(spec)
    # From source, because cached bytecode can outlive a quick edit.
    exec(compile(plugin.file.read_bytes(), plugin.file, "exec"), vars(module))
    return module
