"""The docs' code runs, and their lists are whole."""

import re
import shlex
import subprocess
import sys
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
    names = {entry.name for entry in builtins}
    for entry in builtins:
        if entry.kind != "metric":
            names.update(settable(parameters_of(entry.factory())))
    pages = page("components.md") + page("data.md") + page("metrics.md")
    pages += page("language-models.md")
    assert {name for name in names if f"`{name}`" not in pages} == set()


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
def test_the_guide_to_a_papers_experiments_runs_and_prints_what_it_shows(write, cli, real_data):
    real_data("trees", "tweets", "nusax", "revised_imdb", "all_sentiment_shuffled.txt")
    guide = page("experiments.md")
    write("paper.toml", re.search(r"```toml\n(.*?)```", guide, re.DOTALL)[1])
    commands = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)).splitlines()
    printed = "".join(cli(*shlex.split(command)[1:]).stdout for command in commands)
    for shown in re.findall(r"\n\n```\n(.*?)```", guide, re.DOTALL):
        assert shown.splitlines()[0] in printed
    assert all(Path(name).stat().st_size for name in re.findall(r"--output (\S+)", guide))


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
