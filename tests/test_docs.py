"""The docs' code runs, and their lists are whole."""

import re
import shlex
import subprocess
import sys

import click
import pytest

import sentiboard
from doc_tables import BUILTINS, DOCS, filled, meanings_of
from guides import Step, faults_of, follow
from sentiboard.cli import main
from sentiboard.plugins.loading import Plugin, entries
from sentiboard.plugins.parameters import parameters_of, settable

GUIDES = ["classifier.md", "experiments.md", "tutorial.md", "bake-off.md", "tox.md", "machines.md"]


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def whole_manual():
    return "".join(page(path.name) for path in DOCS.glob("*.md"))


def test_the_tables_are_up_to_date():
    stale = [path.name for path in DOCS.glob("*.md") if filled(page(path.name)) != page(path.name)]
    assert stale == [], "run python tests/doc_tables.py"


@pytest.mark.parametrize("command", main.commands.values(), ids=lambda command: command.name)
def test_every_command_and_option_is_documented(command):
    assert f"<!-- options {command.name} -->" in page("commands.md")
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert [option.name for option in options if not option.help] == []


def test_every_built_in_and_parameter_is_documented():
    manual = whole_manual()
    builtins = entries(Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin"))
    assert [entry.name for entry in builtins if f"`{entry.name}`" not in manual] == []
    for name, entry in BUILTINS.items():
        meanings = meanings_of(name)
        assert meanings.keys() == settable(parameters_of(entry.factory())).keys(), name
        assert [meaning for meaning in meanings.values() if meaning not in manual] == [], name


def test_the_readme_lists_every_page():
    readme = page("../README.md")
    assert [path.name for path in DOCS.glob("*.md") if f"](docs/{path.name}) |" not in readme] == []


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="the guides are written for bash")
@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_runs_and_prints_what_it_shows(guide, tmp_path, monkeypatch):
    monkeypatch.undo()  # pip needs the network settings that other tests do without
    monkeypatch.setenv("SENTIBOARD_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))
    steps = follow(page(guide), tmp_path)
    assert any(step.shown for step in steps)
    faults = faults_of(steps)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("shown", "status", "is_faulty"),
    [
        ("1-2  words  0.812", 0, False),
        ("1-2 ... 0.812", 0, False),
        ("1-3  words  0.812", 0, True),
        ("1-2  word", 0, True),
        ("1-2  words  0.812", 1, True),
    ],
)
def test_a_guide_may_differ_from_the_output_only_in_layout_and_decimals(shown, status, is_faulty):
    step = Step("sentiboard report", [shown], "rank\n1-2    words   0.799\n", status)
    assert bool(faults_of([step])) == is_faulty


def test_the_plugin_example_runs(write):
    source = re.search(r"```python\n(.*?)```", page("plugins.md"), re.DOTALL)[1]
    board = sentiboard.run(
        dataset="toy", systems="hashed + svm(C=0.5)", seeds=2, plugins=write("mine.py", source)
    )
    assert board.rows[0]["accuracy"]["mean"] > 0.5


@pytest.mark.long
def test_the_metrics_page_runs(write, cli):
    plugin, scoring = re.findall(r"```python\n(.*?)```", page("metrics.md"), re.DOTALL)
    write("kappa.py", plugin)
    sentiboard.run(dataset="toy(size=100)", systems="ngrams + logreg", seeds=2)
    command = re.search(r"sentiboard (report --plugin .*)", page("metrics.md"))[1]
    assert "confident" in cli(*shlex.split(command)).stdout
    exec(scoring, {"sentiboard": sentiboard})


def test_the_tutorial_is_made_from_the_example():
    saved = re.findall(
        r"Save this as\s`example/(.*?)`:\n\n```\w+\n(.*?)```", page("tutorial.md"), re.S
    )
    example = DOCS.parent / "plugins" / "example"
    assert len(saved) == 5
    assert dict(saved) == {name: (example / name).read_text(encoding="utf-8") for name, _ in saved}


@pytest.mark.long
def test_the_notebooks_page_runs_on_synthetic_data(write):
    source = "".join(re.findall(r"```python\n(.*?)```", page("notebooks.md"), re.DOTALL))
    small = source.replace('"sst3", "reviews", "glove", 3', '*["toy(size=100)"] * 2, "lsa", 1')
    check = "assert [row['status'] for row in board.rows] == ['ok'] * 2\n"
    assert "FAILED" not in subprocess.check_output(
        [sys.executable, write("redo.py", small + check)], text=True
    )


@pytest.mark.long
def test_the_python_page_runs(write):
    source = "".join(re.findall(r"```python\n(.*?)```", page("python.md"), re.DOTALL))
    subprocess.run([sys.executable, write("redo.py", source)], check=True)


def test_every_link_between_pages_leads_somewhere():
    for path in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for target, anchor in re.findall(
            r"]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
        ):
            linked = path.parent / target if target else path
            assert linked.exists(), (
                path.name,
                target,
            )
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
