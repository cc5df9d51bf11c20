"""`python tests/doc_tables.py` fills in the docs' tables of options and parameters from the code.

A table stands between a line such as `<!-- parameters ngrams -->` and the line `<!-- end -->`.
The opening line names one of the functions in `TABLES`, and then its arguments.
"""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from sentiboard import Dataset
from sentiboard.boards.notation import format_value
from sentiboard.cli import main
from sentiboard.plugins.loading import Plugin, entries
from sentiboard.plugins.parameters import SPLIT_PARAMETERS, choices_of, parameters_of, settable

DOCS = Path(__file__).parents[1] / "docs"
BUILTINS = {
    entry.name: entry
    for entry in entries(Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin"))
    if entry.kind != "metric"
}
_GENERATED = re.compile(r"^<!-- (?!end)([^\n]*) -->\n.*?^<!-- end -->$", re.DOTALL | re.MULTILINE)


def meanings_in(owner: object) -> dict[str, str]:
    """Each `name: meaning` under "Parameters:" in the docstring of a class or function."""
    section = inspect.cleandoc(owner.__doc__ or "").partition("\nParameters:\n")[2]
    items = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", section, re.MULTILINE)
    return {name: " ".join(meaning.split()) for name, meaning in items}


def meanings_of(component: str, classes: Sequence[str] = ()) -> dict[str, str]:
    """What a built-in and its base classes say of their parameters, or only these `classes`."""
    factory = BUILTINS[component].factory()
    meanings: dict[str, str] = {}
    for owner in reversed(getattr(factory, "__mro__", [factory])):
        if not classes or owner.__name__ in classes:
            meanings |= meanings_in(owner)
    return meanings


def parameters(component: str, *classes: str) -> str:
    """A built-in's parameters. `classes` keeps those that these of its classes describe."""
    meanings = meanings_of(component, classes)
    lines = [
        _parameter(name, parameter.annotation, parameter.default, meanings[name])
        for name, parameter in settable(parameters_of(BUILTINS[component].factory())).items()
        if name in meanings
    ]
    return _table(["Parameter", "Default", "Meaning"], lines)


def split_parameters() -> str:
    """The parameters that every dataset takes."""
    meanings = meanings_in(Dataset.using)
    lines = [
        _parameter(name, annotation, default, meanings[name])
        for name, (annotation, default) in SPLIT_PARAMETERS.items()
    ]
    return _table(["Parameter", "Default", "Meaning"], lines)


def commands() -> str:
    lines = [
        [f"[`{name}`](#sentiboard-{name})", (command.help or "").partition("\n")[0]]
        for name, command in main.commands.items()
    ]
    return _table(["Command", "What it does"], lines)


def options(name: str) -> str:
    """A command's usage, the rest of its help, and its options."""
    command = main.commands[name]
    context = click.Context(command)
    usage = " ".join(["sentiboard", name, *command.collect_usage_pieces(context)])
    lines = [
        [f"`{_spelling(option, context)}`", (option.help or "").replace("*", r"\*")]
        for option in command.params
        if isinstance(option, click.Option)
    ]
    details = inspect.cleandoc(command.help or "").split("\n\n")[1:]
    return "\n\n".join([f"    {usage}", *details, _table(["Option", "Meaning"], lines)])


def _spelling(option: click.Option, context: click.Context) -> str:
    flags = ", ".join([*option.opts, *option.secondary_opts])
    return flags if option.is_flag else f"{flags} {option.make_metavar(context).strip('[]')}"


def _parameter(name: str, annotation: object, default: object, meaning: str) -> list[str]:
    shown = "required" if default is inspect.Parameter.empty else _code(default)
    choices = choices_of(annotation)
    if any(_code(choice) not in meaning for choice in choices):
        meaning += f" One of {', '.join(map(_code, choices))}."
    return [f"`{name}`", shown, meaning]


def _code(value: object) -> str:
    return f"`{format_value(value)}`".replace("\n", r"\n")


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, lines)])


TABLES = {table.__name__: table for table in (parameters, split_parameters, commands, options)}


def filled(page: str) -> str:
    """The page with each of its tables made afresh."""

    def table(match: re.Match[str]) -> str:
        name, *arguments = match[1].split()
        return f"<!-- {match[1]} -->\n\n{TABLES[name](*arguments)}\n\n<!-- end -->"

    return _GENERATED.sub(table, page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
