"""--output loses no file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sentiboard
from helpers import noisy, sightings, stored
from sentiboard import InputError
from sentiboard.cli.output import checked_output
from sentiboard.reports.formats import COMPARISON_FORMATS, FORMATS

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes or limits")


def leaderboard(**options):
    gold = np.arange(60) % 2
    return stored(gold, {"a": noisy(gold, 0.1, 2), "b": noisy(gold, 0.3, 2)}, **options)


def every_file():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "run b.toml --output data.csv",
        "run b.toml --dry-run --format json --output b.toml",
        "run --dataset reviews --output reviews/good/../good/one.md",
        "report --output data.csv",
        "compare a b --format table --output data.csv",
    ],
)
def test_an_input_is_never_overwritten(cli, write, command):
    write("data.csv", "".join(f"text number {n},{n % 2}\n" for n in range(60)))
    write("b.toml", "dataset = 'data.csv'\nsystems.m = 'majority'")
    write("reviews/good/one.md", "### A film: scored on merit\n\nIt is fine.\n")
    leaderboard()
    before = every_file()
    assert "not a Sentiboard report" in cli(*command.split(), status=2).stderr
    assert every_file() == before


@posix
def test_stored_results_and_links_to_inputs_are_refused(write):
    report = leaderboard().render("markdown")
    write("README.md", f"# Ours\n\n{report}")
    Path("soft.csv").symlink_to(write("data.csv", "text,label\n"))
    Path("hard.csv").hardlink_to("data.csv")
    for path in every_file():
        with pytest.raises(InputError, match="not a Sentiboard report"):
            checked_output("json", path, FORMATS)


@pytest.mark.long
def test_every_kind_of_report_can_be_replaced(run):
    one = leaderboard(folder="one", dataset="a long name " * 7)
    leaderboard(folder="two")
    kinds = [
        (one, FORMATS),
        (sentiboard.report("one", "two"), FORMATS),
        (run("answer(99)", seeds=1), FORMATS),
        (one.compare("a", "b"), COMPARISON_FORMATS),
        (run("answer", dry_run=True), ("table", "json")),
    ]
    path = Path("report")
    path.touch()
    for report, formats in kinds:
        for format in formats:
            checked_output(format, path, formats).write(report.render)
            rendered = report.render(format)
            is_text = isinstance(rendered, str)
            assert path.read_bytes() == (f"{rendered}\n".encode() if is_text else rendered)
    checked_output(None, path, FORMATS)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("x", "table"),
        ("x.txt", "table"),
        ("x.htm", "html"),
        ("X.MD", "markdown"),
        ("x.tex", "latex"),
    ],
)
def test_the_suffix_sets_the_format(name, format):
    assert checked_output(None, Path(name), FORMATS).format == format
    assert checked_output("csv", Path("x.pdf"), FORMATS).format == "csv"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output x.docx", "add --format with one of: table, markdown"),
        ("--output x.html --dry-run", "cannot write html"),
        ("--output file/x.html", "is not a folder"),
    ],
)
def test_what_cannot_be_written_is_refused_before_training(cli, probes, options, message):
    Path("file").touch()
    command = ["run", "--plugin", probes, "--dataset", "numbered", "--system", "dice"]
    assert message in cli(*command, *options.split(), status=2).stderr
    assert not sightings("dice")
    assert list(every_file()) == [Path("file")]


@posix
def test_a_full_disk_leaves_the_earlier_report_whole():
    import resource

    checked_output(None, Path("x.html"), FORMATS).write(leaderboard().render)
    before = every_file()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "sentiboard", "report", "--output", "x.html"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, every_file()) == (2, before)
    assert "cannot write to" in done.stderr


@posix
def test_links_pipes_and_open_files_are_written_through(write):
    def send(path):
        checked_output(None, Path(path), FORMATS).write(lambda format: "news")

    target = write("private/report", "")
    target.chmod(0o600)
    Path("link").symlink_to(target)
    send("link")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("news\n", 0o600)

    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        send("pipe")
        assert pipe.read() == "news\n"

    with write("log", "earlier\n").open("a") as log:
        send(f"/dev/fd/{log.fileno()}")
    assert Path("log").read_text() == "earlier\nnews\n"
