import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support
from wcwidth import wcswidth

import sentiboard
from helpers import noisy, stored

NAME = "=a|b <i>*c* \x1b[31m"


@pytest.fixture
def board(run):
    return run(systems={NAME: "dice(3)", "007": "answer"}, seeds=3)


def test_the_table_shows_the_spread_of_the_ranking_metric(board):
    title, _, header, _, best, worst, *_ = board.render().splitlines()
    assert title == "numbered: scored on test, 30 examples"
    columns = "rank system macro-F1 ±95% SD variance min max accuracy seeds secs"
    assert header.split() == columns.split()
    assert worst.split()[1:3] == ["007", "0.167"]
    spread = board.rows[0]["macro_f1"]
    assert {f"{spread[part]:.3f}" for part in ("mean", "sd", "min", "max")} <= set(best.split())


def test_names_stay_text(board):
    assert r"=a|b <i>*c* \x1b[31m" in board.render("table")
    assert r"| =a\|b \<i\>\*c\* \\x1b\[31m " in board.render("markdown")
    assert next(csv.DictReader(io.StringIO(board.render("csv"))))["system"].startswith("'=a|b")
    assert "<i>" not in board._repr_html_()
    assert not any(raw in board.render("html") for raw in ("<i>", "\x1b"))
    assert "\x1b" not in board.render("table", per_class=True) + str(board.compare(NAME, "007"))
    assert board.rows[0]["system"] == NAME


def test_csv_and_frame_hold_the_same_numbers_as_json(board):
    expected = [row["macro_f1"]["variance"] for row in board.rows]
    table = csv.DictReader(io.StringIO(board.render("csv")))
    assert [float(row["macro_f1_variance"]) for row in table] == expected
    assert board.to_frame()["macro_f1_variance"].tolist() == expected
    assert expected[1] == 0


GOLD = np.arange(300) % 3


def test_scores_by_class_agree_with_scikit_learn():
    predictions = noisy(GOLD, 0.3, seeds=3)
    table = stored(GOLD, {"a": predictions}).render(per_class=True)
    expected = np.mean(
        [precision_recall_fscore_support(GOLD, p, average=None)[:3] for p in predictions], axis=0
    )
    lines = table.partition("by class, as means over seeds")[2].splitlines()[4:7]
    for line, scores in zip(lines, expected.T, strict=True):
        assert line.split()[-4:] == ["100", *(f"{score:.3f}" for score in scores)]


def test_several_datasets_make_one_table_that_fits_100_columns():
    names = ["short", "a rather long name " * 5, "非常に長い名前" * 8]
    for number in range(12):
        systems = {name: noisy(GOLD, 0.1 * (n + 1), 2, number) for n, name in enumerate(names)}
        stored(GOLD, systems, folder=f"f{number}", dataset=f"dataset-{number}")
    board = sentiboard.report(*(f"f{number}" for number in range(12)))
    assert max(map(wcswidth, board.render(per_class=True).splitlines())) <= 100
    names_of_datasets = [f"dataset-{n}" for n in range(12)]
    _, _, header, _, best, *_ = board.render("markdown").splitlines()
    assert header.replace("|", "").split() == ["system", *names_of_datasets, "overall"]
    assert (best.split()[1], best.count("±")) == ("short", 13)


def test_reports_are_the_same_in_any_process(cli):
    stored(GOLD, {name: noisy(GOLD, 0.3, 3, seed) for seed, name in enumerate("abcd")})
    for format in ("json", "html"):
        first, second = (
            cli("report", "--format", format, PYTHONHASHSEED=n, OPENBLAS_NUM_THREADS=n).stdout
            for n in "12"
        )
        assert first == second


LATEX_NAMES = ["a_b 5% & $x^2$ #1", "[x] {y} ~\\input z--w", "* <café> |"]


def test_latex_is_escaped():
    latex = stored(GOLD, {name: noisy(GOLD, 0.2, 2) for name in LATEX_NAMES}).render("latex")
    assert r"a\_b 5\% \& \$x\textasciicircum{}2\$ \#1 &" in latex
    assert r"{[}x{]} \{y\} \textasciitilde{}\textbackslash{}input z-{}-w &" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_latex_compiles():
    for dataset in ("one_1", "two%"):
        stored(GOLD, {n: noisy(GOLD, 0.2, 2) for n in LATEX_NAMES}, folder=dataset, dataset=dataset)
    body = sentiboard.report("one_1", "two%").render("latex", per_class=True)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_a_name_that_is_too_long_for_its_column_is_cut_at_a_hyphen():
    gold = np.array([0, 1] * 10)
    table = stored(gold, {"the-longest-unigram-regression-of-them-all": [gold]}).render("table")
    assert "the-longest-unigram-  " in table
