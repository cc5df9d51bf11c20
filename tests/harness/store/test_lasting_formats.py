"""A fixture is never made again: every later version must open it as it is."""

import json
import shutil
from pathlib import Path

import pytest

import sentiboard

FIXTURES = Path(__file__).parents[2] / "fixtures"
METRICS = ("macro_f1", "accuracy", "log_loss", "mcc", "recall(negative)")


@pytest.fixture(autouse=True)
def copies():
    for name in ("format-1", "format-2"):
        shutil.copytree(FIXTURES / name / "results", name)
    shutil.copytree(FIXTURES / "format-1" / "on-the-examples-of-format-2", "earlier")


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_results_open_whole(name):
    board = sentiboard.report(name)
    expected = json.loads((FIXTURES / name / "rows.json").read_text())
    for row, known in zip(board.rows, expected, strict=True):
        for field, value in known.items():
            found = row[field]["values"] if field in METRICS else row[field]
            assert found == (pytest.approx(value) if field in (*METRICS, "seconds") else value)
    assert "seed one is cursed" in board.render("html")
    assert board.compare("tree", "words").disagreements[0]["text"]
    assert sentiboard.verify(name, sample=0).passed


def test_both_formats_share_a_table_under_any_metric():
    board = sentiboard.report("earlier", "format-2", metric="mcc", show="log_loss")
    rows = {row["system"]: row for row in board.rows}
    assert len(board.tables) == 1
    old, new = rows["words (earlier)"], rows["words (format-2)"]
    assert old["mcc"]["mean"] == new["mcc"]["mean"] > 0
    assert old["log_loss"]["mean"] is None
    assert new["log_loss"]["mean"] > 0
    assert board.compare("words (earlier)", "tree").p_value is not None


def test_format_1_guards_format_2():
    rulings = sentiboard.report("format-2", baseline="earlier").rulings
    assert {ruling.system: ruling.reason for ruling in rulings}["words"] == "predictions unchanged"


def test_a_changed_score_of_format_1_is_found():
    path = next(Path("format-1/runs").iterdir())
    path.write_text(path.read_text().replace('"accuracy":0.', '"accuracy":0.9'))
    (fault,) = sentiboard.verify("format-1", sample=0).wrong_scores
    assert fault.startswith(f"runs/{path.name} says")
