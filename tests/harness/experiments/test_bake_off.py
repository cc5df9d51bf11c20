"""Other people's plugins and answers on one board."""

import csv
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import sentiboard
from helpers import rows

TOY = "toy(size=200)"
MODEL = """
import sentiboard
{top}

class Model:
    takes = "text"
    def fit(self, X, y):
        {fit}
    def predict(self, X):
        return [0] * len(X)

@sentiboard.hookimpl
def sentiboard_models():
    return {{"{name}": Model}}
"""
FEATURIZER = """
import sentiboard
from collections import Counter

SYSTEM = "model + logreg(C=10)"

@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"model": sentiboard.features(lambda text: Counter(text.split()))}
"""
PEEKING_FEATURIZER = f"""
import sentiboard

SYSTEM = "peek + logreg"

class Peek:
    def fit(self, X, y):
        sentiboard.load("{TOY}")
    def transform(self, X):
        return [[len(text)] for text in X]

@sentiboard.hookimpl
def sentiboard_featurizers():
    return {{"peek": Peek}}
"""


def model(name="model", top="", fit="pass"):
    return MODEL.format(name=name, top=top, fit=fit)


def test_each_submission_is_a_row_and_only_the_faulty_ones_fail(write, cli):
    cli("handout", TOY, "--output", "questions.csv")
    with Path("questions.csv").open(encoding="utf-8-sig") as file:
        questions = list(csv.DictReader(file))
    test = sentiboard.load(TOY).test
    assert sorted(row["text"] for row in questions) == sorted(set(test.texts))
    assert "label" not in questions[0]
    gold = dict(zip(test.texts, test.labels, strict=True))
    answers = "".join(f"{row['text']}\t{gold[row['text']]}\n" for row in questions)

    write("entries/answers.tsv", f"text\tprediction\n{answers}")
    write("entries/garbled.csv", "text,prediction\nno such text,positive\n")
    write("entries/words.py", FEATURIZER)
    write("entries/namesake.py", model("logreg"))
    write("entries/unimportable.py", model(top="import no_such_module"))
    write("entries/crashes.py", model(fit="1 / 0"))
    write("entries/cheats.py", model(fit=f"sentiboard.load('{TOY}').test"))
    write("entries/README.md", "not a submission")
    board = f'dataset = "{TOY}"\nsubmissions = "entries"\nseeds = 1\n'
    write("board.toml", board + '[systems]\nbaseline = "ngrams + logreg"')

    report = json.loads(cli("run", "board.toml", "--format", "json", status=1).stdout)
    found = {row["system"]: row for row in report["rows"]}
    errors = {name: row["errors"]["0"] for name, row in found.items() if row["status"] != "ok"}
    assert found.keys() - errors.keys() == {"answers", "words", "namesake", "baseline"}
    assert "no_such_module" in errors.pop("unimportable")
    assert "ZeroDivisionError" in errors.pop("crashes")
    assert "loaded the scored examples" in errors.pop("cheats")
    assert list(errors) == ["garbled"]
    assert found["answers"]["accuracy"]["mean"] == 1
    assert found["words"]["spec"] == "words.model + logreg(C=10)"
    assert found["baseline"]["macro_f1"]["mean"] > found["namesake"]["macro_f1"]["mean"]


@pytest.mark.parametrize(
    ("id_of", "columns"),
    [
        (lambda number, label: f"@{number * 7 % 200}", ["id", "text"]),
        (lambda number, label: f"row-{number}", ["text"]),
        (lambda number, label: f"{number * 7 % 200}_{9 if label == 'b' else 1}", ["text"]),
    ],
)
def test_a_handout_hides_the_classes_and_its_answers_are_matched(write, cli, id_of, columns):
    labels = ["a"] * 100 + ["b"] * 100
    gold = {f"@user {number} says w{number} x{number}": one for number, one in enumerate(labels)}
    lines = [f"{id_of(n, gold[text])},{text},{gold[text]}\n" for n, text in enumerate(gold)]
    write("data.csv", "id,text,label\n" + "".join(lines))

    header, *questions = cli("handout", "data.csv").stdout.splitlines()
    assert header.split(",") == columns
    answers = [f"{line},{gold[line.split(',')[-1].lstrip("'")]}\n" for line in questions]
    write("entries/ana.csv", f"{header},prediction\n" + "".join(answers))
    board = sentiboard.run(dataset="data.csv", submissions="entries")
    assert rows(board)["ana"]["accuracy"]["mean"] == 1


def test_a_handout_never_replaces_a_file_of_texts(write, cli):
    write("mine.csv", "text\nmy only copy\n")
    assert "would overwrite" in cli("handout", TOY, "--output", "mine.csv", status=2).stderr


def test_there_is_no_handout_where_the_training_examples_are_scored(cli):
    refusal = cli("handout", "toy(size=200, folds=2)", "--split", "train", status=2)
    assert "no label could stay secret" in refusal.stderr


def test_a_submission_gets_the_system_that_it_declares(write):
    declared = 'SYSTEM = "model + logreg(C=10)"'
    systems = {
        "ana": 'SYSTEM = "concat(model, ngrams) + logreg"',
        "ben": 'SYSTEM: str = "concat(ngrams, concat(model(), ngrams)) + nbsvm"',
        "cai": 'SYSTEM = f"model + logreg(C={10})"',
    }
    for name, line in systems.items():
        write(f"entries/{name}.py", FEATURIZER.replace(declared, line))
    write("entries/dev.py", 'SYSTEM = "ngrams + nbsvm"')
    found = rows(sentiboard.run(dataset=TOY, submissions="entries", seeds=1))
    assert "not a plain string" in found.pop("cai")["errors"]["0"]
    assert {name: row["spec"] for name, row in found.items() if row["status"] == "ok"} == {
        "ana": "concat(ana.model, ngrams) + logreg",
        "ben": "concat(ngrams, concat(ben.model, ngrams)) + nbsvm",
        "dev": "ngrams + nbsvm",
    }


def test_a_file_of_a_plugin_folder_that_does_not_load_fails_its_own_rows(write):
    write("plugins/sound.py", model("sound"))
    write("plugins/broken.py", model("shaky", top="1 / 0"))
    options = {"dataset": "toy(size=200, folds=2)", "plugins": "plugins", "seeds": 1}
    board = sentiboard.run(systems=["sound", "shaky", "broken.shaky"], **options)
    statuses = {name: row["status"] for name, row in rows(board).items()}
    assert statuses == {"sound": "ok", "shaky": "failed", "broken.shaky": "failed"}
    assert "cannot load broken.py: ZeroDivisionError" in rows(board)["shaky"]["errors"]["0"]
    with pytest.raises(sentiboard.InputError, match="did you mean 'sound'"):
        sentiboard.run(systems="suond", **options)


@pytest.mark.parametrize(
    ("dataset", "closed"),
    [
        ("data", {"test.csv"}),
        ("table('data/train.csv', test='data/other.csv')", {"other.csv"}),
        ("data/train.csv", {"train.csv"}),
    ],
)
def test_a_model_may_not_open_a_file_of_scored_examples(write, dataset, closed):
    toy = sentiboard.load(TOY)
    splits = {"train.csv": toy.train, "other.csv" if "other" in dataset else "test.csv": toy.test}
    for name, examples in splits.items():
        pairs = zip(examples.texts, examples.labels, strict=True)
        write(f"data/{name}", "text,label\n" + "".join(f'"{a}",{b}\n' for a, b in pairs))
        write(f"entries/{name}.py", model(fit=f"open('data/{name}').read()"))
    board = sentiboard.run(dataset=dataset, submissions="entries", seeds=1)
    failed = {row["system"]: row["errors"]["0"] for row in board.rows if row["errors"]}
    assert failed.keys() == closed
    assert all(f"it read {name}" in error for name, error in failed.items())


def test_a_model_may_look_for_a_file_of_scored_examples_but_not_pass_it_on(write, cli):
    write("data.csv", cli("handout", TOY, "--split", "train").stdout)
    write("entries/looks.py", model(top="import os", fit="list(map(os.path.isfile, os.listdir()))"))
    write("entries/reads.py", model(top="import polars", fit="polars.read_csv('data.csv')"))
    found = rows(sentiboard.run(dataset="data.csv", submissions="entries", seeds=1))
    assert found["looks"]["status"] == "ok"
    assert "it read data.csv" in found["reads"]["errors"]["0"]


def test_the_features_of_a_plugin_that_peeked_are_not_kept_for_the_next_run(write):
    write("entries/ana.py", PEEKING_FEATURIZER)
    for _ in range(2):
        board = sentiboard.run(dataset=TOY, submissions="entries", seeds=1)
        assert "loaded the scored examples" in rows(board)["ana"]["errors"]["0"]


def write_splits(write):
    """A dataset in `data` whose classes take turns, as those of the tweets do."""
    for split, size in (("train", 60), ("test", 200)):
        lines = [f"{split} w{number} x{number},{'ab'[number % 2]}\n" for number in range(size)]
        write(f"data/{split}.csv", "text,label\n" + "".join(lines))


def errors_of(**options):
    board = sentiboard.run(submissions="entries", jobs=1, **options)
    return {name: list(row["errors"].values()) for name, row in rows(board).items()}


def test_the_order_of_the_scored_examples_tells_a_plugin_nothing(write):
    write_splits(write)
    answers = {
        "by_place": "[place % 2 for place in range(len(X))]",
        "by_text": "[int(text[-1]) % 2 for text in X]",
    }
    for name, answer in answers.items():
        write(f"entries/{name}.py", model().replace("[0] * len(X)", answer))
    found = rows(sentiboard.run(dataset="data", submissions="entries", seeds=1))
    assert found["by_place"]["accuracy"]["mean"] < 0.65
    assert found["by_text"]["accuracy"]["mean"] == 1


def test_a_plugin_that_keeps_what_it_saw_fails_in_every_later_run(write):
    write_splits(write)
    once = "os.path.exists('kept') or open('kept', 'w').write(open('data/test.csv').read()[1:])"
    write("entries/keeps.py", model(top="import os", fit=once))
    for _ in range(2):
        errors = errors_of(dataset="data", seeds=2)["keeps"]
        assert ["it read test.csv" in error for error in errors] == [True, True]
    write("entries/keeps.py", model())
    assert errors_of(dataset="data", seeds=2) == {"keeps": []}


def test_a_cached_value_carries_the_peek_that_made_it(write):
    helper = f"import sentiboard\ndef gold(): return sentiboard.load('{TOY}').test.labels"
    write("entries/_shared.py", helper)
    for name in ("first", "second"):
        write(
            f"entries/{name}.py", model(top="import _shared", fit="sentiboard.cached(_shared.gold)")
        )
    (first,), (second,) = errors_of(dataset=TOY, seeds=1).values()
    assert "loaded the scored examples" in first
    assert "loaded the scored examples" in second


def test_other_ways_to_the_scored_labels_are_closed_too(write):
    write_splits(write)
    sentiboard.run(dataset="data", systems="majority", seeds=1)
    (stored_gold,) = Path("sentiboard-results/examples").iterdir()
    write("entries/copied.py", model(fit="open('entries/_extra.csv').read()"))
    shutil.copy("data/test.csv", "entries/_extra.csv")
    write("entries/stored.py", model(fit=f"open('{stored_gold.as_posix()}').read()"))
    write("entries/replays.py", """SYSTEM = 'predictions("../data/test.csv", label=label)'""")
    errors = errors_of(dataset="data", seeds=1)
    assert "it read _extra.csv" in errors["copied"][0]
    assert "gold labels in a results folder" in errors["stored"][0]
    assert "it reads test.csv" in errors["replays"][0]


def test_no_submission_can_take_the_name_of_another(write):
    for name in ("team-a", "team_a", "builtins"):
        write(f"entries/{name}.py", model("majority"))
    assert errors_of(dataset=TOY, seeds=1) == {"team-a": [], "team_a": [], "builtins": []}


def test_the_organiser_can_tell_what_is_wrong_with_a_submission(write):
    left_out, *others = dict.fromkeys(sentiboard.load(TOY).test.texts)
    write("entries/short.tsv", "text\tprediction\n" + "".join(f"{t}\tpositive\n" for t in others))
    write("entries/nested/plugin.py", model())
    errors = errors_of(dataset=TOY, seeds=1)
    assert "move the plugin up" in errors["nested"][0]
    assert left_out[:20] not in errors["short"][0]
    (log,) = Path("sentiboard-results/logs").glob("*.txt")
    assert left_out[:20] in log.read_text(encoding="utf-8")


def test_a_later_run_on_dev_leaves_the_standings_on_test_alone():
    options = {"dataset": TOY, "systems": "majority", "seeds": 1}
    sentiboard.run(tests="toy(size=100, seed=5)", **options)
    sentiboard.run(**options)
    sentiboard.run(score="dev", **options)
    assert sorted(row["split"] for row in sentiboard.report(all=True).rows) == ["dev", "test"]


def test_standings_have_the_latest_row_of_each_name_from_any_day(write, cli):
    write("entries/crashes.py", model(fit="1 / 0"))
    options = {"dataset": TOY, "seeds": 1}
    first = {"a": "ngrams + logreg", "b": "majority", "both": "ensemble(a, b)"}
    both = rows(sentiboard.run(systems=first, submissions="entries", **options))["both"]
    sentiboard.run(systems={"a": "ngrams + nbsvm"}, metric="accuracy", **options)

    standings = sentiboard.report(all=True)
    found = rows(standings)
    assert len(standings.tables) == 1
    assert found.keys() == {"a", "b", "both", "crashes"}
    assert found["a"]["spec"] == "ngrams + nbsvm"
    assert found["both"]["accuracy"]["mean"] == both["accuracy"]["mean"]
    assert {row["date"] for row in found.values()} == {f"{datetime.now(UTC):%Y-%m-%d}"}
    assert rows(sentiboard.report(all=True, only="b*", drop="b")).keys() == {"both"}

    cli("report", "--all", status=1)
    page = cli("report", "--all", "--allow-failures", "--no-text", "--format", "html").stdout
    assert "sentiboard report --all" in page
    assert found["a"]["date"] in page
    assert not any(text in page for text in sentiboard.load(TOY).test.texts)
