"""Fingerprints of a plugin's code: the source of local modules, and the versions of libraries."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from sentiboard.keys.digests import digest, stamp
from sentiboard.keys.libraries import providers_of, with_requirements
from sentiboard.keys.own_code import READING_NAMES, behaviour_of, reading_code

_IMPORTERS = ("import_module", "__import__")
_RUNNERS = ("spec_from_file_location", "run_path", "run_module", "exec")


@dataclass
class Code:
    """What some code consists of. It is not `complete` if a part of it could not be read."""

    sources: dict[str, str] = field(default_factory=dict)  # module → digest
    libraries: dict[str, str] = field(default_factory=dict)  # distribution → version
    stamps: dict[Path, str] = field(default_factory=dict)
    complete: bool = True

    def add_source(self, name: str, path: Path) -> None:
        """Another's module counts whole, since even a docstring may be a prompt."""
        self.stamps[path] = stamp(path)
        is_builtin = name.partition(".")[0] == "sentiboard_builtins"
        self.sources[name] = behaviour_of(path) if is_builtin else digest(path)

    def include(self, other: Code) -> None:
        self.sources |= other.sources
        self.libraries |= other.libraries
        self.stamps |= other.stamps
        self.complete &= other.complete


def module_code(own_module: str, *other_modules: str) -> Code:
    """Follow every import statement, wherever it stands, without running any.

    The package of `own_module` is read as source even when it is installed.
    """
    code, seen = Code(), set()
    own_package = own_module.partition(".")[0]
    pending = [own_module, *other_modules]
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        package, _, inside = name.partition(".")
        if package == "sentiboard":
            if inside in READING_NAMES:
                code.sources["sentiboard.data.readers"] = reading_code()
        elif package != own_package and (libraries := _libraries_of(package)) is not None:
            for library in libraries:
                with_requirements(library, code.libraries)
        else:
            pending.append(name.rpartition(".")[0] or name)  # its package's __init__ runs too
            pending += _add_module(name, code)
    return code


def drop_stale_bytecode(modules: Iterable[str]) -> None:
    """Python checks bytecode by size and whole seconds, so it can miss an edit that we see."""
    for spec in map(_find, modules):
        if spec and spec.origin and spec.cached and spec.cached != spec.origin:
            with suppress(OSError):
                if Path(spec.origin).stat().st_ctime_ns > Path(spec.cached).stat().st_mtime_ns:
                    Path(spec.cached).unlink()


def _add_module(name: str, code: Code) -> list[str]:
    """Returns the names that it imports."""
    spec = _find(name)
    if spec and spec.has_location and spec.origin and Path(spec.origin).is_file():
        code.add_source(name, Path(spec.origin))
        imports = list(_imports(spec))
        code.complete &= None not in imports
        return [imported for imported in imports if imported]
    is_namespace = spec and spec.submodule_search_locations
    if name in sys.modules and not is_namespace:
        code.complete = False  # it runs but has no file, as in a notebook
    return []


def _find(name: str) -> ModuleSpec | None:
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent, _, child = name.rpartition(".")
    if not parent:
        return find_spec(name)
    package = _find(parent)
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec(child, list(folders)) if folders else None
    if spec:
        spec.name = name
    return spec


def _imports(spec: ModuleSpec) -> Iterator[str | None]:
    """The names that a module may import. None stands for one that is worked out as it runs."""
    if not spec.origin or not spec.origin.endswith(".py"):
        return
    try:
        tree = ast.parse(Path(spec.origin).read_bytes())
    except SyntaxError:  # importing it will say so
        return
    nodes = list(ast.walk(tree))
    attributes = {
        (node.value.id, node.attr)
        for node in nodes
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    aliases = {
        n.asname or n.name for n in nodes if isinstance(n, ast.alias) and n.name == "sentiboard"
    }
    yield from (f"sentiboard.{name}" for owner, name in attributes if owner in aliases)
    for name in _names_imported(nodes, spec.parent):
        # After a change to sys.path, a module that cannot be found now may be found then.
        may_appear = name and ("sys", "path") in attributes and not _find(name.partition(".")[0])
        yield None if may_appear else name


def _names_imported(nodes: list[ast.AST], package: str | None) -> Iterator[str | None]:
    for node in nodes:
        with suppress(ImportError):  # a relative import outside any package
            match node:
                case ast.Import(names=names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module=module, names=names, level=level):
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called), args=args):
                    if called in _IMPORTERS:
                        yield _literal_module(args)
                    elif called in _RUNNERS:
                        yield None


def _literal_module(arguments: list[ast.expr]) -> str | None:
    match arguments:
        case [ast.Constant(value=str(name))] if name and not name.startswith("."):
            return name
    return None


def _libraries_of(package: str) -> list[str] | None:
    """The distributions that provide `package`, or None if it is local code."""
    if package in sys.stdlib_module_names:
        return []
    spec = _find(package)
    places = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    if not any(Path(place).parent.name in ("site-packages", "dist-packages") for place in places):
        return None
    providers = providers_of(package)
    # The built-ins ship with the harness, whose version says nothing about their code.
    return providers if providers and "sentiboard" not in providers else None
