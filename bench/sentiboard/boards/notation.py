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
        arguments = [format_value(value) for value in self.args]
        arguments += [f"{name}={format_value(value)}" for name, value in self.kwargs.items()]
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name

    def with_values(self, values: dict[str, Any], parameters: Sequence[str]) -> Call:
        """The call with `values` set. `parameters` are the component's, in order.

        If a value replaces an argument that was given by position, all of those get their names.
        """
        named = dict(zip(parameters, self.args, strict=False))
        replaces_one = any(name in values for name in named)
        if not replaces_one or len(named) < len(self.args):
            return replace(self, kwargs=self.kwargs | values)
        return replace(self, args=(), kwargs=named | self.kwargs | values)


class Variant(NamedTuple):
    """One way to expand a spec: what was chosen from each list, and the result."""

    choices: tuple[str, ...]
    value: Any


def parse_spec(text: str, folder: Path = Path()) -> list[Variant]:
    """Expand `a(x=[1, 2]) + b` into its variants, whose values are tuples of `Call`s."""
    with located(f"cannot read {text[:200]!r}"):
        # Python reads a + b + c as (a + b) + c, so the parts come off from the right.
        node = _parse(text)
        parts = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            parts.append(node.right)
            node = node.left
        return _combine([_calls(part, folder) for part in [node, *reversed(parts)]])


@dataclass(frozen=True, repr=False)
class _Verbatim:
    text: str

    def __repr__(self) -> str:
        return self.text


def with_lists_of(written: str, call: Call) -> Call:
    """One of the calls that a spec expands to, with the spec's lists put back, for a message."""
    node = _parse(written)
    if not isinstance(node, ast.Call):
        return call
    lists = {}
    for argument in node.keywords:
        values = [format_value(variant.value) for variant in _values(argument.value, call.folder)]
        if len(values) > 1:
            lists[str(argument.arg)] = _Verbatim(f"[{', '.join(values)}]")
    return replace(call, kwargs=call.kwargs | lists)


def parse_value(text: str) -> Any:
    """One value, as `--set` gives it. It may be a call, such as `tune(1, 10)`."""
    with located(f"cannot read {text[:200]!r}"):
        node = _parse(text)
        if isinstance(node, ast.List):
            raise InputError("a list makes several rows, so it belongs in the spec itself")
        if isinstance(node, ast.Call):
            variants = _calls(node, Path())
            if len(variants) == 1:
                return variants[0].value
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
    """Every value among the arguments of a call, at any depth."""
    found: list[Any] = []

    def note(value: Any) -> Any:
        found.append(value)
        return value

    map_values(call, note)
    return found[:-1]  # the last is the call itself


def name_in(value: Any) -> str | None:
    """The featurizer that an argument may name: a bare word is a call with no arguments."""
    if isinstance(value, Call):
        return value.name
    return value if isinstance(value, str) else None


def names_in(call: Call) -> set[str]:
    """Every word among the arguments of a call that may be the name of a featurizer."""
    names = [name_in(value) for value in values_in(call)]
    return {name for name in names if name}


def format_value(value: Any) -> str:
    """A value as the notation writes it."""
    if isinstance(value, Call):
        return str(value)
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        items = ", ".join(map(format_value, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, dict):
        pairs = [f"{format_value(key)}: {format_value(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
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
    text = text.encode(errors="backslashreplace").decode()  # a file name may not be UTF-8
    # Doubling makes backslashes literal, as in Windows paths. Brackets let a spec span lines.
    source = "(" + text.replace("\\", "\\\\") + "\n)"
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        raise InputError(f"{error.msg}; put quotes around any value but a word or number") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(str(error) or "it is nested too deeply") from None


def _calls(node: ast.expr, folder: Path) -> list[Variant]:
    """The calls that a name, a call or a list of them stands for."""
    if isinstance(node, ast.List):
        variants = [variant for item in _items(node) for variant in _calls(item, folder)]
        named = [Variant((call.name, *choices), call) for choices, call in variants]
        if len({variant.choices for variant in named}) == len(named):
            return named
        # Their names do not tell them apart, so each goes by its whole spec.
        return [Variant((str(call),), call) for _, call in variants]
    if not isinstance(node, ast.Call):
        return [Variant((), Call(_word(node), folder=folder))]
    names = [argument.arg or "**" for argument in node.keywords]
    if "**" in names or len(set(names)) < len(names):
        raise InputError("give each parameter once, as name=value")
    values = [*node.args, *(argument.value for argument in node.keywords)]
    name = _word(node.func)
    positional = len(node.args)
    calls = []
    for choices, picked in _combine([_values(value, folder) for value in values]):
        kwargs = dict(zip(names, picked[positional:], strict=True))
        calls.append(Variant(choices, Call(name, picked[:positional], kwargs, folder)))
    return calls


def _values(node: ast.expr, folder: Path) -> list[Variant]:
    """The values that one argument stands for. There are several if it holds a list."""
    if isinstance(node, ast.Call):
        return _calls(node, folder)
    if not isinstance(node, ast.List):
        return [Variant((), _value(node))]
    if any(isinstance(item, ast.List) for item in node.elts):
        raise InputError("a list cannot hold a list; write a tuple, as in [(1, 1), (1, 2)]")
    values = [variant.value for item in _items(node) for variant in _values(item, folder)]
    return [Variant((_unquoted(value),), value) for value in values]


def _unquoted(value: Any) -> str:
    return value if isinstance(value, str) else format_value(value)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=None | bool() | int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            texts = [_unquoted(_value(key)) for key in keys if key]  # `**other` has no key
            if len(set(texts)) < len(keys):
                raise InputError("give each key of a mapping once, as key: value")
            return dict(zip(texts, map(_value, values), strict=True))
        case ast.Name() | ast.Attribute():
            word = _word(node)
            return _CONSTANTS.get(word.lower(), word)
    raise InputError("a value is a number, word, tuple or mapping; put quotes around anything else")


def _word(node: ast.expr) -> str:
    """A name, which may have dots in it, as in `builtins.table` or `reviews.csv`."""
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
    """Every way to pick one variant from each slot. Its value is the tuple of their values."""
    if math.prod(map(len, slots)) > MAX_EXPANSION:
        raise InputError(f"its lists expand to more than {MAX_EXPANSION:,} rows")
    combined = []
    for picked in product(*slots):
        choices = tuple(choice for variant in picked for choice in variant.choices)
        combined.append(Variant(choices, tuple(variant.value for variant in picked)))
    return combined
