"""The docs' code runs, and their lists are whole."""

import re
from pathlib import Path

import pytest

import sentiboard
from sentiboard.cli import main
from sentiboard.plugins.loading import Plugin, entries
from sentiboard.plugins.parameters import parameters_of, settable

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("command", main.commands.values(), ids=lambda command: command.name)
def test_every_command_and_option_is_documented(command):
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    names = [f"sentiboard {command.name}", *flags]
    assert [name for name in names if f"`{name}" not in page("usage.md")] == []


def test_every_built_in_and_parameter_is_documented():
    builtins = entries(Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin"))
    names = {name for e in builtins for name in [e.name, *settable(parameters_of(e.factory()))]}
    assert {name for name in names if f"`{name}`" not in page("components.md")} == set()


def test_the_plugin_example_runs(write):
    source = re.search(r"```python\n(.*?)```", page("plugins.md"), re.DOTALL)[1]
    board = sentiboard.run(
        dataset="toy", systems="hashed + svm(C=0.5)", seeds=2, plugins=write("mine.py", source)
    )
    assert board.rows[0]["accuracy"]["mean"] > 0.5
