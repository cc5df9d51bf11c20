"""The notation for datasets and systems: Python's call syntax, parsed and never evaluated."""

import ast
import keyword
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from sentiboard.errors import InputError, located
from sentiboard.folders import anonymous

MAX_LENGTH = 10_000  # characters in one spec
MAX_EXPANSION = 10_000  # rows from one spec
_CONSTANTS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Call:
    """A component's name and arguments. Paths are relative to `folder`."""

    name: str
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    folder: Path = Path()
    pickled: bytes | None = None  # an object from Python, which `name` only describes

    def __str__(self) -> str:
        arguments = [*map(format_value, self.args)]
        arguments += [f"{name}={format_value(value)}" for name, value in self.kwargs.items()]
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name

    def with_values(self, values: dict[str, Any], parameters: Sequence[str]) -> "Call":
        """Arguments that were given by position get their names, if one of them is replaced."""
        named = dict(zip(parameters, self.args, strict=False))
        if not named.keys() & values or len(named) < len(self.args):
            return replace(self, kwargs=self.kwargs | values)
        return replace(self, args=(), kwargs=named | self.kwargs | values)


class Variant(NamedTuple):
    """One way to expand a spec: what was chosen from each list, and the result."""

    choices: tuple[str, ...]
    value: Any


def parse_spec(text: str, folder: Path = Path()) -> list[Variant]:
    """Expand `a(x=[1, 2]) + b` into its variants, whose values are tuples of `Call`s."""
    with located(f"cannot read {text[:200]!r}"):
        node, parts = _parse(text), []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            parts.append(node.right)
            node = node.left
        return _combine([_calls(part, folder) for part in [node, *reversed(parts)]])


def parse_value(text: str) -> Any:
    with located(f"cannot read {text[:200]!r}"):
        if isinstance(node := _parse(text), ast.Call) and len(calls := _calls(node, Path())) == 1:
            return calls[0].value
        return _value(node)


def map_values(value: Any, change: Callable[[Any], Any]) -> Any:
    """Apply `change` to each value in a call, innermost first, and then to the call itself."""
    if isinstance(value, tuple):
        return tuple(map_values(item, change) for item in value)
    if isinstance(value, Call):
        kwargs = {name: map_values(item, change) for name, item in value.kwargs.items()}
        value = replace(value, args=map_values(value.args, change), kwargs=kwargs)
    return change(value)


def values_in(call: Call) -> list[Any]:
    """All that `map_values` would meet, but for the call itself."""
    found: list[Any] = []

    def note(value: Any) -> Any:
        found.append(value)
        return value

    map_values(call, note)
    return found[:-1]


def name_in(value: Any) -> str | None:
    """The featurizer that an argument would name: a bare word is a call with no arguments."""
    return value.name if isinstance(value, Call) else value if isinstance(value, str) else None


def format_value(value: Any) -> str:
    if isinstance(value, Call):
        return str(value)
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return f"({', '.join(map(format_value, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, dict):
        pairs = (": ".join(map(format_value, pair)) for pair in value.items())
        return f"{{{', '.join(pairs)}}}"
    if not isinstance(value, str | Path):
        return repr(value)
    text = anonymous(str(value))
    reserved = keyword.iskeyword(text) or text.lower() in _CONSTANTS
    if re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) and not reserved:
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    # Doubling makes backslashes literal, as in Windows paths. Brackets let a spec span lines.
    text = text.encode(errors="backslashreplace").decode()  # a file name that is not UTF-8
    source = "(" + text.replace("\\", "\\\\") + "\n)"
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        raise InputError(f"{error.msg}; put quotes around any value but a word or number") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(str(error) or "it is nested too deeply") from None


def _calls(node: ast.expr, folder: Path) -> list[Variant]:
    if isinstance(node, ast.List):
        variants = [variant for item in _items(node) for variant in _calls(item, folder)]
        named = [Variant((call.name, *choices), call) for choices, call in variants]
        if len({variant.choices for variant in named}) == len(named):
            return named
        return [Variant((str(call),), call) for _, call in variants]
    if not isinstance(node, ast.Call):
        return [Variant((), Call(_word(node), folder=folder))]
    names = [argument.arg or "**" for argument in node.keywords]
    if "**" in names or len(set(names)) < len(names):
        raise InputError("give each parameter once, as name=value")
    values = [*node.args, *(argument.value for argument in node.keywords)]
    name, unnamed = _word(node.func), len(node.args)
    return [
        Variant(
            choices, Call(name, v[:unnamed], dict(zip(names, v[unnamed:], strict=True)), folder)
        )
        for choices, v in _combine([_values(value, folder) for value in values])
    ]


def _values(node: ast.expr, folder: Path) -> list[Variant]:
    if isinstance(node, ast.Call):
        return _calls(node, folder)
    if not isinstance(node, ast.List):
        return [Variant((), _value(node))]
    if any(isinstance(item, ast.List) for item in node.elts):
        raise InputError("a list cannot hold a list; write a tuple, as in [(1, 1), (1, 2)]")
    values = (value for item in _items(node) for _, value in _values(item, folder))
    return [Variant((v if isinstance(v, str) else format_value(v),), v) for v in values]


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=None | bool() | int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            names = [_value(key) if key else "" for key in keys]
            texts = [name if isinstance(name, str) else format_value(name) for name in names]
            if None in keys or len({*texts}) < len(texts):
                raise InputError("give each key of a mapping once, as key: value")
            return dict(zip(texts, map(_value, values), strict=True))
        case ast.Name() | ast.Attribute():
            return _CONSTANTS.get((word := _word(node)).lower(), word)
    raise InputError("a value is a number, word, tuple or mapping; put quotes around anything else")


def _word(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name):
        raise InputError("expected a name, as in featurizer(option=1) + model")
    return ".".join([node.id, *reversed(parts)])


def _items(node: ast.List) -> list[ast.expr]:
    if not node.elts:
        raise InputError("an empty list leaves nothing to run")
    return node.elts


def _combine(slots: list[list[Variant]]) -> list[Variant]:
    if math.prod(map(len, slots)) > MAX_EXPANSION:
        raise InputError(f"its lists expand to more than {MAX_EXPANSION:,} rows")
    return [
        Variant(tuple(c for one in picked for c in one.choices), tuple(one.value for one in picked))
        for picked in product(*slots)
    ]
