"""Whatever a question offers can be pasted, and changes only the dataset that it is about."""

import json
import shlex
from pathlib import Path

import pytest

SYSTEMS = '[systems]\nplain = "majority"\n'


@pytest.fixture(autouse=True)
def files(write):
    """Two columns could be the label of each, and the two hold different classes."""
    lines = [f"the kettle lasted {n} days,{'ab'[n % 2]},{'xyz'[n % 3]}\n" for n in range(60)]
    for name in ("my data/one.csv", "my data/two.csv", "my data/ann's.csv"):
        write(name, "text,mood,tone\n" + "".join(lines))


def offers(cli, *arguments):
    """The sentence that asks, and the lines that follow it."""
    options = ["--seeds", 1, "--format", "json"]
    question, *answers = cli("run", *arguments, *options, status=2).stderr.splitlines()
    return question, [answer.strip() for answer in answers]


def pasted(cli, command):
    program, *arguments = shlex.split(command)
    assert program == "sentiboard"
    return json.loads(cli(*arguments).stdout)["rows"]


@pytest.mark.parametrize(
    "dataset", [["--dataset", "my data/one.csv"], ["--dataset=my data/one.csv"]]
)
def test_a_spec_on_the_command_line_is_rewritten_there(cli, dataset):
    _, commands = offers(cli, *dataset, "--system", "majority")
    (row,) = pasted(cli, commands[0])
    assert row["dataset"] == 'table("my data/one.csv", label=mood)'


def test_a_board_with_one_table_is_offered_set(cli, write):
    write("my data/b.toml", f'[datasets]\none = "one.csv"\ntoy = "toy(size=100)"\n{SYSTEMS}')
    _, commands = offers(cli, "my data/b.toml")
    assert commands[0].endswith("--set table.label=mood")
    assert [row["status"] for row in pasted(cli, commands[0])] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("component", "file"),
    [("table", "two.csv"), ("builtins.table", "two.csv"), ("table", "ann's.csv")],
)
@pytest.mark.long
def test_a_board_with_two_tables_is_offered_a_line_to_write(cli, write, component, file):
    first = f"""[datasets]\none = '{component}("one.csv", label=tone)'\n"""
    write("my data/b.toml", f'{first}two = "{file}"\n{SYSTEMS}')
    question, specs = offers(cli, "my data/b.toml")
    assert question.endswith(f"In {Path('my data/b.toml')}, line 3, write one of these:")
    assert not any("--set" in spec for spec in specs)

    write("my data/b.toml", f"{first}two = {specs[0]}\n{SYSTEMS}")
    rows = pasted(cli, "sentiboard run 'my data/b.toml' --seeds 1 --format json")
    assert [(row["dataset"], row["status"]) for row in rows] == [("one", "ok"), ("two", "ok")]
