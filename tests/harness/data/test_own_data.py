import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sentiboard
from helpers import predictions, rows
from sentiboard_builtins.datasets.toy import toy

TOY = toy(size=400).train
FRAME = pd.DataFrame({"id": range(400), "review": TOY.texts, "sentiment": TOY.labels})


def save(name, frame=FRAME):
    Path(name).parent.mkdir(exist_ok=True)
    frame.to_csv(name, index=False)
    return name


def test_a_file_alone_runs_the_starter_systems_and_wins_over_a_name(cli):
    done = cli("run", "--dataset", save("sst3"), "--seeds", 2, "--format", "json")
    assert "text from column 'review', label from column 'sentiment'" in done.stderr
    board = json.loads(done.stdout)["rows"]
    assert [row["status"] for row in board] == ["ok"] * 5
    assert board[0]["macro_f1"]["mean"] > 0.6


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
@pytest.mark.long
def test_a_file_name_need_not_be_utf8(cli):
    name = save(os.fsdecode(b"caf\xe9.csv"))
    cli("run", "--dataset", name, "--system", "majority", "--seeds", 1)
    assert r"caf\udce9.csv: scored on test" in cli("report").stdout
    assert "1 of 1 runs trained again" in cli("verify").stdout


def test_a_data_frame_and_its_file_shuffled_give_the_same_predictions():
    options = {"systems": "lsa(dim=8) + logreg", "seeds": 1}
    shuffled = save("shuffled.csv", FRAME.sample(frac=1, random_state=0))
    ours, theirs = (sentiboard.run(dataset=source, **options) for source in (FRAME, shuffled))
    assert predictions(ours) == predictions(theirs)


def test_tree_models_need_parses_or_balanced_trees():
    save("a.csv", FRAME.assign(review=["", *TOY.texts[1:]]))
    with pytest.raises(sentiboard.InputError, match="trees=balanced"):
        sentiboard.run(dataset="a.csv", systems="learned + numpy_tree")
    system = sentiboard.fit("learned + numpy_tree(epochs=1)", "table(a.csv, trees=balanced)")
    assert set(system.predict(["(not) a tree", ""])) <= set(TOY.labels)
    (tree,) = sentiboard.Examples(texts=["a b c d e"]).with_balanced_trees().trees
    assert (tree[0].leaves(), tree.height()) == (["a", "b", "c"], 5)


def test_any_script_is_split_sensibly():
    family = "\N{MAN}\N{ZERO WIDTH JOINER}\N{GIRL}"
    tokens = ["很", "好", "iPhone", "。", "बहुत", "رائع", "café", family, "👍🏽"]
    assert sentiboard.tokenize(f"很好iPhone。बहुत رائع cafe\u0301{family}👍🏽") == tokens


def test_answers_made_elsewhere_are_matched_by_id_and_judged_as_one_file(cli):
    test = sentiboard.load(save("a.csv")).test
    answers = pd.DataFrame({"key": test.ids, "said": [label.title() for label in test.labels]})
    answers.loc[:3, "said"] = "I cannot tell"
    save("llm/1.csv", answers[::-1]), save("llm/2.csv", answers.assign(said=test.labels))
    save("texts.csv", pd.DataFrame({"text": test.texts, "answer": test.labels}))
    systems = {
        "one": 'predictions("llm/1.csv", id=key, label=said)',
        "two": "predictions(llm, id=key)",
        "texts": "predictions(texts.csv, text=text)",
        "majority": "majority",
    }
    board = sentiboard.run(dataset="a.csv", systems=systems, seeds=3)
    one, two, texts, _ = map(rows(board).get, systems)
    assert one["accuracy"]["values"] == [1 - 4 / len(test)]
    assert (one["no_class"], one["beats"]) == (4, ["majority"])
    assert two["accuracy"]["values"] == [1 - 4 / len(test), *texts["accuracy"]["values"]]
    assert f"4 of {len(test)} answers are no class" in str(board)
    assert "about its one file" in board.compare("one", "majority").conclusion
    assert "(no class)" in board.render("html")

    save("both.csv", answers.assign(label=test.labels))
    with pytest.raises(sentiboard.InputError, match="label= from: 'said', 'label'"):
        sentiboard.run(dataset="a.csv", systems="predictions(both.csv, id=key)")
    save("llm/1.csv", answers[2:])
    done = cli("run", "--dataset", "a.csv", "--system", systems["one"], status=2)
    assert f"no answer for 2 of the {len(test)} scored examples" in done.stderr


def test_answers_to_another_split_with_the_same_ids_are_refused():
    parts = {"train": FRAME[:300], "dev": FRAME[300:350], "test": FRAME[350:]}
    for name, part in parts.items():
        save(f"glue/{name}.csv", part.assign(id=[f"{n:03}" for n in range(len(part))]))
    answers = parts["test"].assign(id=range(50)).rename(columns={"review": "text"})
    options = {"dataset": "glue", "systems": "predictions(llm.csv, label=sentiment)"}
    save("llm.csv", answers)
    assert sentiboard.run(**options).rows[0]["accuracy"]["mean"] == 1
    for file in (answers, FRAME[:51].drop(columns="review")):
        save("llm.csv", file)
        with pytest.raises(sentiboard.InputError, match="may answer another split"):
            sentiboard.run(**options, score="dev")


def test_tokenised_copies_in_one_file_stay_on_one_side():
    save("a.csv", pd.concat(FRAME.assign(review=FRAME.review + end) for end in (".", " .")))
    splits = sentiboard.load("a.csv").splits.values()
    assert sum(len({text.rstrip(" .") for text in split.texts}) for split in splits) == 400


def test_groups_that_cross_a_given_split_are_refused():
    save("a.csv", FRAME.assign(author=FRAME.id % 30, split=["train"] * 300 + ["test"] * 100))
    (fault,) = sentiboard.inspect("table(a.csv, group=author)").faults
    assert fault.startswith("100 of the 100 test examples share a group with train")


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (
            FRAME.assign(review=FRAME.review + "."),
            FRAME.assign(review=FRAME.review + " ."),
            "400 of",
        ),
        (FRAME[:300], FRAME[300:].replace("negative", "neg"), "never has, such as 'neg'"),
        (FRAME, FRAME[300:], "100 of the 100 test examples are also in train"),
        (FRAME[:300], FRAME[300:].assign(sentiment=-1), "100 test examples have the label -1"),
        (FRAME[:300], FRAME[300:].assign(sentiment=""), "100 test rows of test.csv have no label"),
        (FRAME[:300], FRAME[300:][["id", "review"]], "If it has no labels"),
        (FRAME[:300].assign(sentiment="good"), FRAME[300:], "every training example has the label"),
        (FRAME[:300].assign(sentiment=range(300)), FRAME[300:], "identifiers"),
    ],
    ids=[
        "tokenised",
        "respelt",
        "leak",
        "minus one",
        "blank",
        "no column",
        "one class",
        "identifiers",
    ],
)
def test_data_that_would_give_a_wrong_score_is_refused(train, test, message):
    save("own/train.csv", train), save("own/test.csv", test)
    with pytest.raises(sentiboard.InputError, match=message):
        sentiboard.run(dataset="own", systems="majority")


def test_inspect_counts_what_matters_even_in_data_that_is_refused(cli, write):
    write("own/train.csv", "text,label\ngood,a\nGood ,b\nbad film,b\n,a\n")
    write("own/dev.csv", "text,label\ngood,a\nnew,b\n")
    write("words.txt", "good 1 2\nbad 3 4\n")
    options = ["inspect", "own", "--vectors", "vectors(words.txt)"]
    found = json.loads(cli(*options, "--format", "json", status=1).stdout)
    assert list(found["splits"]["train"].values()) == [4, 4, 0, 1, 2, 1, 1, 1]
    assert found["classes"]["b"] == {"train": 2, "dev": 1}
    assert (found["overlaps"], [*found["coverage"].values()]) == ({"dev in train": 1}, [0.75])
    assert "REFUSED: 1 of the 2 dev examples" in cli(*options, status=1).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("long.csv", b"text,label\n" + b"a" * 3_000_000 + b",x\n", "line 2: over 1,000,000"),
        ("deep.txt", b"(1 " * 50_000 + b"a" + b")" * 50_000, "10,000 levels deep"),
        ("wide.txt", b"(1 " + b"(1 a)" * 50_000 + b")", "10,000 levels deep"),
        (
            "many.csv",
            b"".join(b"a b %d,%d\n" % (n, n % 1001) for n in range(9000)),
            "1,001 classes",
        ),
        ("bomb.csv.gz", gzip.compress(b"a" * 10**7) * 500, "over 200 times its size"),
        ("a.toml", f"seeds=99999\nsystems.a='x(y={[*range(99)]})'".encode(), "1,000,000 runs"),
    ],
    ids=["line", "depth", "width", "classes", "unpacked", "board"],
)
@pytest.mark.long
def test_input_past_a_limit_is_refused_under_caps_on_memory_and_time(name, content, message):
    Path(name).write_bytes(content)
    source = [name] if name.endswith("toml") else ["--dataset", name, "--system", "majority"]
    capped = ["bash", "-c", 'ulimit -v 1500000 -t 30; exec "$@"', "-", sys.executable, "-m"]
    done = subprocess.run([*capped, "sentiboard", "run", *source], capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
