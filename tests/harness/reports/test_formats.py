import csv
import io

import pytest

NAME = "=a|b <i>*c* \x1b[31m"


@pytest.fixture
def board(run):
    return run(systems={NAME: "dice(3)", "007": "answer"}, seeds=3)


def test_the_table_shows_the_spread_of_the_ranking_metric(board):
    title, _, header, _, best, worst, *_ = board.render().splitlines()
    assert title == "numbered: scored on test, 30 examples"
    assert header.split()[:2] == ["system", "macro-F1"]
    assert {"SD", "variance", "min", "max", "accuracy", "seeds", "seconds"} <= set(header.split())
    assert worst.split()[:2] == ["007", "0.1667"]
    spread = board.rows[0]["macro_f1"]
    assert {f"{spread[part]:.4f}" for part in ("mean", "sd", "min", "max")} <= set(best.split())


def test_names_stay_text(board):
    assert r"=a|b <i>*c* \x1b[31m" in board.render("table")
    assert r"| =a\|b \<i\>\*c\* \\x1b\[31m " in board.render("markdown")
    assert next(csv.DictReader(io.StringIO(board.render("csv"))))["system"].startswith("'=a|b")
    assert "<i>" not in board._repr_html_()
    assert board.rows[0]["system"] == NAME


def test_csv_and_frame_hold_the_same_numbers_as_json(board):
    expected = [row["macro_f1"]["variance"] for row in board.rows]
    table = csv.DictReader(io.StringIO(board.render("csv")))
    assert [float(row["macro_f1_variance"]) for row in table] == expected
    assert board.to_frame()["macro_f1_variance"].tolist() == expected
    assert expected[1] == 0
