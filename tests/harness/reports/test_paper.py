"""Tables and figures that go into a paper."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import sentiboard
from helpers import cued_table, noisy, stored
from sentiboard.reports.figures import figure_of

GOLD = np.arange(300) % 3


def two_datasets(**options):
    for number, rates in enumerate([(0.3, 0.1, 0.11), (0.1, 0.2, 0.5)]):
        names = ["$a$", "_b", "c"]
        systems = {name: noisy(GOLD, rate, 5, 7) for name, rate in zip(names, rates, strict=True)}
        texts = [f"text {number} {n}" for n in range(len(GOLD))]
        stored(GOLD, systems, folder=f"f{number}", dataset=f"d{number}", texts=texts)
    return sentiboard.report("f0", "f1", **options)


@pytest.mark.parametrize("against", [None, "c"])
def test_latex_has_labels_the_overall_column_and_the_unseparated_in_bold(against):
    latex = two_datasets(against=against).render("latex")
    labels = re.findall(r"\\label\{tab:(.*?)\}", latex)
    suffix = "-against-c" if against else ""
    assert labels == [name + suffix for name in ("datasets", "d0", "d1", "overall")]
    assert r"system & d0 & d1 & overall \\" in latex
    first_dataset = latex.split(r"\label")[2]
    assert re.findall(r"(\S+) & \\textbf", first_dataset) == [r"\_b", "c"]


def test_no_caption_label_or_figure_has_a_path(run):
    cued_table("private/folder/reviews.csv")
    tests = [cued_table(f"private/{name}/held.csv", name=name) for name in ("one", "two")]
    dataset = "table('private/folder/reviews.csv', folds=2)"
    board = run("faulty", "hasty", dataset=dataset, tests=tests, by="shop")
    latex = board.render("latex", per_class=True)
    assert r"\caption{reviews: scored on one held" in latex
    assert "faulty has no result for seed 1" in latex
    for text in (latex, board.render("svg")):
        assert not re.search(r"private|\.csv|logs/", text)


def test_every_format_has_the_difference_from_the_reference_and_its_p_value():
    board = two_datasets(against="c")
    row = next(row for row in board.rows if (row["dataset"], row["system"]) == ("d0", "_b"))
    reference = next(row for row in board.rows if row["system"] == "c")
    assert row["difference"] == pytest.approx(
        row["macro_f1"]["mean"] - reference["macro_f1"]["mean"]
    )
    assert 0.001 < row["p_value"] == board.compare("_b", "c", dataset="d0").p_value
    for format in ("table", "markdown", "latex", "html", "svg"):
        text = re.sub(r"<[^>]*>", " ", board.render(format))
        assert re.search(rf"\+{row['difference']:.3f}[ |&,p=]+{row['p_value']:.3f}", text), format
    line = next(csv.DictReader(io.StringIO(board.render("csv"))))
    assert (line["against"], float(line["p_value"])) == ("c", row["p_value"])


def test_every_panel_has_the_systems_in_the_overall_order():
    board = two_datasets()
    order = [row["system"] for row in board.overall]
    panels = figure_of(board._report()).axes
    assert [[label.get_text() for label in axes.get_yticklabels()] for axes in panels[:1]] == [
        order
    ]
    for axes, dataset in zip(panels, ["d0", "d1"], strict=False):
        means = {r["system"]: r["macro_f1"]["mean"] for r in board.rows if r["dataset"] == dataset}
        upright = [line for line in axes.lines if line.get_linewidth() == 1.2]
        drawn = {round(np.mean(line.get_ydata())): line.get_xdata()[0] for line in upright}
        assert [drawn[place] for place in range(3)] == [means[system] for system in order]
    texts = [node.text for node in ElementTree.fromstring(board.render("svg")).iter()]
    assert {"$a$", "_b"} <= set(texts)


@pytest.mark.parametrize(
    ("suffix", "magic"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?x")]
)
def test_a_figure_replaces_only_an_earlier_figure(suffix, magic):
    from click.testing import CliRunner
    from matplotlib.figure import Figure

    from sentiboard.cli import main

    def write_to(path):
        return CliRunner().invoke(main, ["report", "f0", "--output", path]).exit_code

    two_datasets()
    assert write_to(f"ours.{suffix}") == 0
    first = Path(f"ours.{suffix}").read_bytes()
    assert first.startswith(magic)
    assert write_to(f"ours.{suffix}") == 0
    assert Path(f"ours.{suffix}").read_bytes() == first
    Figure().savefig(f"theirs.{suffix}")
    assert write_to(f"theirs.{suffix}") == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_a_paper_with_every_experiment_compiles_within_its_margins(run, cli):
    datasets = {f"dataset-{n}": cued_table(f"{n}.csv", name=f"own{n}") for n in range(4)}
    datasets["curve"] = "table('0.csv', folds=2, train_size=[10, 20])"
    tests = {"far_1": cued_table("far.csv", name="far")}
    board = run("hasty", "dice", dataset=datasets, tests=tests, by="shop", seeds=1, against="dice")
    Path("figure.pdf").write_bytes(board.render("pdf"))
    body = board.render("latex").replace(r"\end{table}", r"\end{table}\clearpage")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        rf"\noindent\includegraphics[width=0.4\linewidth]{{figure.pdf}}{chr(10)}{body}\end{{document}}",
        encoding="utf-8",
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert not re.search(r"Overfull \\hbox \(\d\d|multiply defined", log)
    cli("report", "--output", "paper.pdf", status=2)
