"""`sentiboard predict`"""

import csv
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sentiboard
from sentiboard.data.readers.documents import Documents, Rows
from sentiboard.labelling.asking import ROWS_WORTH_WORKERS
from sentiboard.labelling.rows import Labelling

TEXTS = ["a great film", "", "a dull, dull film", "the film"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    rows = [(f"a {word} film {n}", word) for n in range(30) for word in ("great", "dull")]
    pd.DataFrame(rows, columns=["said", "label"]).to_csv(folder / "train.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SENTIBOARD_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        dataset = 'table("train.csv", text=said)'
        sentiboard.run(dataset=dataset, systems={"words": "ngrams + logreg"}, seeds=1)
        sentiboard.save("words", "model")
    return folder / "model"


def table_in(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_row_comes_back_with_the_models_answer(cli, saved):
    own = pd.DataFrame({"text": "not this one", "said": TEXTS, "prediction": "007"})
    own.to_csv("new.csv", index=False)
    done = cli("predict", saved, "new.csv", "--output", "out.csv")
    assert "Labelled 3 of 4 rows" in done.stderr
    assert "4/4" in done.stderr
    assert Path("out.csv").read_bytes().startswith(b"text,said,")
    found = pd.read_csv("out.csv", dtype={"prediction": str}).fillna({"said": ""})
    assert list(found)[3:] == ["prediction_2", "confidence", "p_dull", "p_great"]
    assert found[list(own)].equals(own)
    assert found.iloc[1, 3:].isna().all()
    filled = found.drop(1)
    model = sentiboard.restore(saved)
    assert filled.prediction_2.tolist() == model.predict(filled.said)
    assert np.allclose(filled[["p_dull", "p_great"]], model.predict_proba(filled.said), atol=1e-6)
    assert filled.confidence[[0, 2]].tolist() == [filled.p_great[0], filled.p_dull[2]]

    threshold = min(filled.confidence[[0, 2]])
    cli("predict", saved, "new.csv", "--output", "out.csv", "--min-confidence", threshold)
    doubted = pd.read_csv("out.csv")
    assert doubted.prediction_2.fillna("").tolist() == ["great", "", "dull", ""]
    assert doubted.confidence.equals(found.confidence)
    refusal = cli("predict", saved, "out.csv", "--output", "new.csv", status=2).stderr
    assert "not a table of earlier predictions" in refusal


def test_json_records_keep_their_own_values(cli, saved):
    records = [{"said": "great", "tags": {"a": [1, None]}}, {"said": None, "n": 10**20}]
    Path("new.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    lines = cli("predict", saved, "new.jsonl", "--format", "jsonl").stdout.splitlines()
    found = list(map(json.loads, lines))
    assert [dict(list(record.items())[:-4]) for record in found] == records
    assert [record["prediction"] for record in found] == ["great", None]


def test_json_records_with_different_keys_become_one_table(cli, saved, write):
    write("ragged.jsonl", f'{{"text": "good", "n": {10**40}}}\n{{"text": "bad", "note": "x"}}\n')
    lines = cli("predict", saved, "ragged.jsonl").stdout.splitlines()
    assert [line.split(",")[:3] for line in lines] == [
        ["text", "n", "note"],
        ["good", str(10**40), ""],
        ["bad", "", "x"],
    ]


def test_a_line_is_answered_before_the_next_arrives(saved):
    command = [sys.executable, "-m", "sentiboard", "predict", saved]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, encoding="utf-8", bufsize=1) as process:
        assert process.stdout.readline().startswith("text,prediction,confidence,")
        for text, start in [("great", "great,great,"), ("", ",,,,"), ("dull é", "dull é,dull,")]:
            process.stdin.write(f"{text}\n")
            assert process.stdout.readline().startswith(start)
    assert process.returncode == 0


def test_a_question_comes_with_commands_that_work(cli, saved, write):
    write("new.csv", "pros,cons\nit was a great film,it was a dull film\n")
    question = cli("predict", saved, "new.csv", status=2).stderr
    assert "choose with --text from: 'pros', 'cons'" in question
    answer = shlex.split(question.splitlines()[-1])
    assert table_in(cli(*answer[1:]).stdout)[0]["prediction"] == "dull"


def test_a_long_file_that_workers_share_comes_back_in_order(cli, saved):
    texts = [["great", "dull", ""][n % 7 % 3] for n in range(ROWS_WORTH_WORKERS)]
    Path("long.txt").write_text("".join(f"{text}\n" for text in texts))
    found = table_in(cli("predict", saved, "long.txt").stdout)
    assert [row["text"] for row in found] == [row["prediction"] for row in found] == texts


def test_a_model_without_probabilities_has_no_confidence():
    model = sentiboard.fit("ngrams + sklearn(RidgeClassifier)", "toy(size=100)")
    documents = Documents(["text"], [Rows([["great"]], ["great"])], 1)
    (batch,) = Labelling(model, documents, None, int).table().batches
    assert batch[1][0] in model.classes
    assert np.isnan(batch[2:]).all()
    with pytest.raises(sentiboard.InputError, match="gives no probabilities"):
        list(Labelling(model, documents, 0.5, int).table().batches)
