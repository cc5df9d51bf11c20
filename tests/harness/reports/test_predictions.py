"""`sentiboard export` and `Leaderboard.predictions`."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sentiboard
from helpers import cued_table, rows, stored

GOLD = np.array([0, 1, 1])
SURE = np.array([[0.9, 0.1], [0.3, 0.7], [0.6, 0.4]], np.float32)


def accuracy(frame, system):
    return (frame[system] == frame.gold).mean()


def test_a_line_has_each_systems_answer_and_confidence(cli):
    systems = {"sure": [SURE, SURE[::-1]], "text": [np.array([1, 2, 1])] * 2}
    board = stored(GOLD, systems, texts=["=1+1", "-3", "é"])
    assert cli("export").stdout.splitlines() == [
        "dataset,split,seed,id,text,gold,sure,sure_confidence,text_2,text_2_confidence",
        "made-up,test,0,test-1,'=1+1,class0,class0,0.9,class1,",
        "made-up,test,0,test-2,-3,class1,class1,0.7,(no class),",
        "made-up,test,0,test-3,é,class1,class0,0.6,class1,",
    ]
    frame = board.predictions(seed="all")
    assert frame.seed.tolist() == [0, 0, 0, 1, 1, 1]
    assert frame.text[0] == "=1+1"
    assert board.predictions(seed=1).sure_confidence.tolist() == [0.6, 0.7, 0.9]
    with pytest.raises(sentiboard.InputError, match="unknown seed 7"):
        board.predictions(seed=7)


def test_an_export_replaces_only_an_export(cli):
    stored(GOLD, {"sure": [SURE]})
    sentiboard.report().predictions().to_csv("all.csv", index=False)
    cli("export", "--output", "all.csv")
    pd.read_csv("all.csv").assign(my_notes="x").to_csv("all.csv", index=False)
    assert "not an earlier export" in cli("export", "--output", "all.csv", status=2).stderr


def test_the_lines_add_up_to_the_boards_scores_however_the_data_is_divided():
    cued_table("a.csv", cues=50)
    cued_table("b.csv", size=30, name="other")
    board = sentiboard.run(
        dataset={"folded": "table(a.csv, folds=3)", "drawn": "table(a.csv, resample=0.25)"},
        tests={"other": "b.csv"},
        systems={"a": "ngrams + logreg", "b": "ngrams(n=2) + logreg", "both": "ensemble(a, b)"},
        seeds=2,
        progress=False,
    )
    frame = board.predictions(seed="all")
    assert len(board.rows) == 12
    for row in board.rows:
        own = frame[(frame.dataset == row["dataset"]) & (frame.split == row["split"])]
        by_seed = [accuracy(lines, row["system"]) for _, lines in own.groupby("seed")]
        assert by_seed == pytest.approx(row["accuracy"]["values"])
    agreed = frame[frame.a == frame.b]
    assert np.allclose(agreed.both_confidence, (agreed.a_confidence + agreed.b_confidence) / 2)

    folded = board.predictions(dataset="folded")
    assert (len(folded), folded.text.nunique(), set(folded.fold)) == (120, 120, {1, 2, 3})
    further = board.predictions(dataset="folded → other")
    assert further.groupby("id").text.agg(["nunique", "size"]).values.tolist() == [[1, 3]] * 30
    assert set(board.predictions(dataset="drawn").seed) == {0, 1}


def test_a_failed_row_has_blank_columns_and_is_named(run, cli):
    board = run("majority", "faulty", seeds=[1])
    assert rows(board)["faulty"]["status"] == "failed"
    done = cli("export", status=1)
    frame = pd.read_csv(io.StringIO(done.stdout))
    assert frame.faulty.isna().all()
    assert frame.majority.notna().all()
    assert "faulty has no answers" in done.stderr


def test_results_of_format_1_are_exported_with_or_without_their_texts(caplog):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/format-1/results", "old")
    board = sentiboard.report("old")
    frame = board.predictions(seed="all")
    assert frame.text.notna().all()
    assert frame.filter(like="_confidence").isna().all(axis=None)
    shutil.rmtree("old/texts")
    bare = sentiboard.report("old").predictions(seed="all")
    assert bare.text.isna().all()
    assert bare.drop(columns="text").equals(frame.drop(columns="text"))
    assert "does not hold the texts" in caplog.text
