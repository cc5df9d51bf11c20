"""Fingerprints of code: the source of local modules, and the versions of installed libraries."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from sentiboard.keys.digests import digest, stamp

_HARNESS = Path(__file__).parents[1]
_HARNESS_LIBRARIES = ("chardet", "numpy", "regex", "scikit-learn")
# What these decide is either written into the key or cannot change a prediction.
_OFF_THE_RUN_PATH = {
    "api",
    "authoring",
    "boards",
    "cleaning",
    "cli",
    "cluster",
    "inspection",
    "planning",
    "reports",
    "store",
    "testing",
    "verification",
}


@dataclass
class Code:
    """What some code consists of. It is not `complete` if a part of it could not be read."""

    sources: dict[str, str] = field(default_factory=dict)  # module → digest
    libraries: dict[str, str] = field(default_factory=dict)  # distribution → version
    stamps: dict[Path, str] = field(default_factory=dict)
    complete: bool = True

    def add_source(self, name: str, path: Path) -> None:
        self.stamps[path] = stamp(path)
        self.sources[name] = digest(path)

    def include(self, other: "Code") -> None:
        self.sources |= other.sources
        self.libraries |= other.libraries
        self.stamps |= other.stamps
        self.complete &= other.complete

    def add_library(self, name: str) -> None:
        """Add an installed distribution, and all that it requires."""
        name = re.sub(r"[-_.]+", "-", name).lower()
        if name not in self.libraries and name != "sentiboard" and (found := _distribution(name)):
            self.libraries[name], requirements = found
            for requirement in requirements:
                self.add_library(requirement)


def harness_code() -> Code:
    code = Code()
    for path in _HARNESS.rglob("*.py"):
        name = path.relative_to(_HARNESS).with_suffix("")
        if name.parts[0] not in _OFF_THE_RUN_PATH:
            code.add_source(name.as_posix(), path)
    for library in _HARNESS_LIBRARIES:
        code.add_library(library)
    return code


def module_code(own_module: str, *other_modules: str) -> Code:
    """Follow every import statement, wherever it stands, without running any.

    The package of `own_module` is read as source even when it is installed.
    """
    code, seen = Code(), set()
    own_package = own_module.partition(".")[0]
    pending = [own_module, *other_modules]
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if name in seen or package == "sentiboard":
            continue
        seen.add(name)
        if package != own_package and (libraries := _libraries_of(package)) is not None:
            for library in libraries:
                code.add_library(library)
            continue
        pending.append(name.rpartition(".")[0] or name)  # its package's __init__ runs too
        spec = _find(name)
        if spec and spec.has_location and spec.origin and Path(spec.origin).is_file():
            code.add_source(name, Path(spec.origin))
            imports = list(_imports(spec))
            code.complete &= None not in imports
            pending += filter(None, imports)
        elif name in sys.modules and not (spec and spec.submodule_search_locations):
            code.complete = False  # it runs but has no file, as in a notebook
    return code


def drop_stale_bytecode(modules: Iterable[str]) -> None:
    """Python checks bytecode by size and whole seconds, so it can miss an edit that we see."""
    for spec in map(_find, modules):
        if spec and spec.origin and spec.cached and spec.cached != spec.origin:
            with suppress(OSError):
                if Path(spec.origin).stat().st_ctime_ns > Path(spec.cached).stat().st_mtime_ns:
                    Path(spec.cached).unlink()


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
    moves_path = any(
        getattr(n, "attr", "") == "path" and ast.unparse(n) == "sys.path" for n in nodes
    )
    for name in _names_imported(nodes, spec.parent):
        # After a change to sys.path, a module that cannot be found now may be found then.
        yield None if name and moves_path and not _find(name.partition(".")[0]) else name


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
                    if called in ("import_module", "__import__"):
                        yield _literal_module(args)
                    elif called in ("spec_from_file_location", "run_path", "run_module", "exec"):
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
    if any(Path(place).parent.name in ("site-packages", "dist-packages") for place in places):
        providers = _providers(package)
        # The built-ins ship with the harness, whose version says nothing about their code.
        return None if providers and "sentiboard" in providers else providers
    return None


@cache
def _providers(package: str) -> list[str] | None:
    """`metadata.packages_distributions` takes a fifth of a second to say the same."""
    marks = [f"\n{package}{after}" for after in "/.\n"]
    return [d.name for d, files in _file_lists() if any(m in files for m in marks)] or None


@cache
def _file_lists() -> list[tuple[metadata.Distribution, str]]:
    return [
        (found, f"\n{found.read_text('top_level.txt') or found.read_text('RECORD')}\n")
        for found in metadata.distributions()
    ]


@cache
def _distribution(name: str) -> tuple[str, list[str]] | None:
    """The version and the requirements of an installed distribution."""
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    facts = found.metadata
    version = facts["Version"]
    if found.read_text("direct_url.json"):  # built from a folder or a commit: versions repeat
        record = (found.read_text("RECORD") or "").splitlines()
        hashes = [line for line in record if re.match(r"\w[^,]*\.(py|so|pyd),", line)]
        version += f" ({digest(sorted(hashes))[:8]})"
    required = [line for line in facts.get_all("Requires-Dist") or [] if "extra ==" not in line]
    return version, [re.split(r"[^\w.-]", line)[0] for line in required]
