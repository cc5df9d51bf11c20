import csv
import io
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import sentiboard
from helpers import cued_table


def slices(board, column="shop"):
    return {one["value"]: one for one in board.rows[0]["by"][column]}


def tracked_by_git():
    subprocess.run(["git", "init", "-q"], check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard", "sentiboard-results"]
    paths = subprocess.check_output(command, text=True).splitlines()
    return b"".join(Path(path).read_bytes() for path in paths)


def test_each_value_has_its_count_score_and_interval(run):
    frame = pd.read_csv(cued_table("a.csv", cues=3))
    board = run("answer", dataset="table(a.csv, folds=3)", by="shop", metric="accuracy")
    found = slices(board)
    assert {value: one["examples"] for value, one in found.items()} == dict(
        frame["shop"].value_counts()
    )
    for value in ("north", "south"):
        expected = (frame[frame["shop"] == value]["label"] == "bad").mean()
        assert found[value]["low"] < found[value]["mean"] == pytest.approx(expected)
    assert found["east"] == {
        "value": "east",
        "examples": 8,
        "mean": None,
        "low": None,
        "high": None,
    }
    assert "fewer than 20 examples gets no score" in str(board)
    lines = list(csv.DictReader(io.StringIO(board.render("csv"))))
    assert [line["value"] for line in lines] == ["", "north", "south", "east"]
    assert all("north" in board.render(format) for format in ("markdown", "latex", "html"))


@pytest.mark.parametrize("dataset", ["a.csv", "table(a.csv, resample=0.5)"])
def test_a_column_that_all_share_scores_as_the_whole_does(run, dataset):
    pd.read_csv(cued_table("a.csv", cues=60)).assign(shop="one").to_csv("a.csv", index=False)
    board = run("hasty", dataset=dataset, by="shop", seeds=3, metric="brier")
    for part in ("mean", "low", "high"):
        assert slices(board)["one"][part] == pytest.approx(board.rows[0]["brier"][part])


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_only_a_column_that_run_was_asked_for_reaches_git(run):
    board = run("hasty", dataset=f"table({cued_table('a.csv')}, folds=2)")
    later = sentiboard.report(by="shop")
    assert not any(word in tracked_by_git() for word in (b"north", b"shop", b"secret", b"email"))
    assert not any("secret" in board.render(format) for format in ("html", "json", "csv"))

    asked = run("hasty", dataset="table(a.csv, folds=2)", by="shop")
    assert asked.runs["computed"] == 0
    assert b"north" in tracked_by_git()
    assert b"secret" not in tracked_by_git()
    shutil.rmtree("sentiboard-results/texts")
    assert slices(sentiboard.report()) == slices(later)
    with pytest.raises(sentiboard.InputError, match="run the board again with --by"):
        sentiboard.report(by="email")


def test_an_edited_column_changes_the_slices_and_trains_nothing(run):
    run("hasty", dataset=cued_table("a.csv"), by="shop")
    Path("a.csv").write_text(Path("a.csv").read_text().replace("north", "polar"))
    board = run("hasty", dataset="a.csv", by="shop")
    assert (board.runs["computed"], "polar" in slices(board)) == (0, True)


def test_columns_stay_with_their_examples_and_no_model_sees_them(run, write):
    test = sentiboard.load(cued_table("a.csv")).test
    assert [f"p{text.split('number')[1]}@secret" for text in test.texts] == [*test.columns["email"]]
    plugin = """
        import sentiboard

        class Prying:
            takes = "examples"
            def fit(self, X, y):
                assert not X.columns
            def predict(self, X):
                return [len(X.columns)] * len(X)

        @sentiboard.hookimpl
        def sentiboard_models():
            return {"prying": Prying}
        """
    board = run("prying", dataset="a.csv", by="shop", plugins=write("prying.py", plugin))
    assert set(board.results[0].first.classes) == {0}


def test_a_further_set_is_sliced_by_its_own_column(run):
    pd.read_csv(cued_table("a.csv"))[["text", "label"]].to_csv("a.csv", index=False)
    tests = cued_table("b.csv", name="other")
    home, further = run("hasty", dataset="table(a.csv, folds=2)", tests=tests, by="shop").rows
    assert "by" not in home
    assert [one["examples"] for one in further["by"]["shop"]] == [72, 40, 8]


def test_an_unknown_column_is_refused(run):
    with pytest.raises(sentiboard.InputError, match="unknown column 'shp'; did you mean 'shop'"):
        run("hasty", dataset=cued_table("a.csv"), by="shp")
    assert not Path("sentiboard-results").exists()
    with pytest.raises(sentiboard.InputError, match="no further columns"):
        run("hasty", by="shop")
    run("hasty", dataset="a.csv")
    with pytest.raises(sentiboard.InputError, match="did you mean 'shop'"):
        sentiboard.report(by="shp")
