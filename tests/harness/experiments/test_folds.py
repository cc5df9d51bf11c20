import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sentiboard
from helpers import cued_table, predictions, rows, sightings, untimed


def test_every_example_is_scored_once_by_a_model_that_never_met_it(run):
    board = run("learner", "hasty", dataset=f"table('{cued_table('a.csv')}', folds=4)")
    every_text = sorted(pd.read_csv("a.csv")["text"])
    fits = sightings("learner")
    folds = {tuple(fit["scored"]) for fit in fits}
    assert (len(fits), len(folds)) == (2 * 2 * 4, 4), "the folds are the same for all"
    assert sorted(text for fold in folds for text in fold) == every_text
    for fit in fits:
        assert sorted(fit["train"] + (fit["stop"] or []) + fit["scored"]) == every_text
    assert [(r["split"], r["examples"], r["seeds"], r["folds"]) for r in board.rows] == [
        ("folds", 120, [0, 1], 4)
    ] * 2
    assert board.runs == {"computed": 16, "reused": 0, "failed": 0}


def test_the_score_is_that_of_the_pooled_answers(run):
    board = run("hasty", dataset=f"table('{cued_table('a.csv', cues=80)}', folds=5)", seeds=1)
    gold, answers = [], []
    for fit in sightings("learner"):
        known = {text.split()[0] for text in fit["train"]}
        for cue in (text.split()[0] for text in fit["scored"]):
            gold.append(int(cue[3:]) % 2)
            answers.append(gold[-1] if cue in known else 0)
    assert board.rows[0]["macro_f1"]["mean"] == pytest.approx(
        f1_score(gold, answers, average="macro")
    )
    assert 0 < sentiboard.report(metric="log_loss").rows[0]["log_loss"]["low"] < 2


def test_with_given_splits_only_train_is_used(run):
    assert run("learner", dataset="numbered(folds=3)", seeds=1).rows[0]["examples"] == 90
    shown = [t for fit in sightings("learner") for t in fit["train"] + fit["stop"] + fit["scored"]]
    assert all(text.startswith("train") for text in shown)


def test_answers_that_learn_nothing_get_a_narrower_interval_than_the_same_from_a_model(run, write):
    texts = pd.read_csv(cued_table("a.csv"))["text"]
    write("given.csv", "text,answer\n" + "".join(f"{text},bad\n" for text in texts))
    systems = {"model": "answer", "file": "predictions('given.csv', label=answer)"}
    found = rows(run(systems=systems, dataset="table('a.csv', folds=3)"))
    widths = {name: row["accuracy"]["high"] - row["accuracy"]["low"] for name, row in found.items()}
    assert widths["model"] / widths["file"] == pytest.approx(2**0.5, rel=0.02)


@pytest.mark.parametrize(("division", "choices"), [("folds=3", 3), ("resample=0.3", 2)])
def test_each_fold_is_tuned_without_its_scored_examples(run, probes, division, choices):
    dataset = f"table('{cued_table('a.csv', cues=100)}', {division})"
    board = run("hasty(value=tune(0, 1))", dataset=dataset)
    fits = sightings("learner")
    trials, finals = fits[: len(fits) * 2 // 3], fits[len(fits) * 2 // 3 :]
    for final in finals:
        own = [t for t in trials if sorted(t["train"] + t["scored"]) == sorted(final["train"])]
        assert {trial["value"] for trial in own} == {0, 1}
    (row,) = board.rows
    assert (row["status"], row["seeds"], len(row["chosen_by_fold"])) == ("ok", [0, 1], choices)
    assert "was tuned anew for each" in str(board)
    again = run("hasty(value=tune(0, 1))", dataset=dataset)
    assert again.runs == {"computed": 0, "reused": len(fits), "failed": 0}
    assert sentiboard.verify(plugins=probes, progress=False).passed


def test_a_seed_with_a_missing_fold_has_no_score_until_that_fold_is_trained(run):
    whole = run("dice", dataset="numbered(folds=3)")
    Path(f"sentiboard-results/runs/{whole.rows[0]['keys'][4]}.json").unlink()
    (row,) = sentiboard.report().rows
    assert (row["seeds"], row["unfinished_seeds"], row["rank"]) == ([0], [1], None)
    (forecast,) = run("dice", dataset="numbered(folds=3)", dry_run=True).rows
    assert (forecast.stored, forecast.to_train) == (5, 1)
    assert run("dice", dataset="numbered(folds=3)").runs["computed"] == 1
    assert predictions(sentiboard.report()) == predictions(whole)


@pytest.mark.long
def test_shards_of_every_experiment_at_once_merge_into_the_whole(run):
    options = {
        "systems": {"tuned": "learner(value=tune(0, 1))", "dice": "dice"},
        "dataset": f"table('{cued_table('a.csv', cues=40)}', folds=2, train_size=[10, 40])",
        "tests": cued_table("b.csv", name="other"),
        "by": "shop",
    }
    whole = run(**options)
    for shard in (1, 2, 3):
        own = run(**options, shard=f"{shard}/3", results=f"shards/{shard}")
        assert {row["status"] for row in own.rows} <= {"ok"}
    for ours, theirs in zip(whole.rows, sentiboard.report("shards").rows, strict=True):
        assert untimed(ours) == untimed(theirs)


def test_a_small_scored_set_prints_a_command_that_scores_them_all(cli):
    path = cued_table("a folder with a very long name/" * 3 + "small.csv")
    printed = cli("run", "--dataset", path, "--system", "majority", "--seeds", 1).stdout
    (command,) = [line for line in printed.splitlines() if "folds=5" in line]
    again = cli(*shlex.split(command)[1:]).stdout
    assert "5 folds in turn, 120 examples" in " ".join(again.split())
    assert "folds=5" not in again + cli("report").stdout


def test_the_starters_report_ends_by_naming_the_strong_board(run):
    board = run(dataset=cued_table("a.csv"), only="majority", plugins=[], seeds=1)
    assert str(board).splitlines()[-1].strip() == "sentiboard run strong --dataset a.csv"
    assert "strong" not in str(run("answer", dataset="a.csv"))


def test_a_dataset_object_takes_folds_too(run):
    dataset = sentiboard.table(pd.read_csv(cued_table("a.csv")))
    assert "using(folds=5)" in str(run("hasty", dataset=dataset))
    board = run("hasty", dataset=dataset.using(folds=3, train_size=[20, 80]))
    assert [(row["examples"], row["train_size"]) for row in board.rows] == [(120, 20), (120, 80)]


def test_a_plugin_keeps_a_parameter_of_its_own_that_is_called_folds(run, write):
    plugin = """
        import sentiboard

        def own(folds: str = "none"):
            toy = sentiboard.Examples(texts=[f"t{n}" for n in range(50)], labels="ab" * 25)
            return sentiboard.Dataset(toy, note=folds)

        @sentiboard.hookimpl
        def sentiboard_datasets():
            return {"own": own}
        """
    (row,) = run("majority", dataset="own(folds=odd)", plugins=write("own.py", plugin)).rows
    assert (row["split"], row["dataset_note"]) == ("test", "odd")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("folds=4, group=shop", "folds=4 is more than the 3 groups"),
        ("folds=121", "more than the 120 distinct texts"),
        ("folds=1", "at least 2"),
        ("folds=3, resample=0.2", "give only one"),
        ("folds=2, labels={good: bad}", "every training example has the label"),
        ("train_size=[10, 87]", "train_size=87 is more than the 86 examples"),
        ("folds=2, train_size=56", "more than the 54 examples .* once 6 are set aside"),
        ("train_size=1", "at least 2"),
    ],
)
def test_an_impossible_division_is_refused_before_training(run, parameters, message):
    with pytest.raises(sentiboard.InputError, match=message):
        run("learner", dataset=f"table('{cued_table('a.csv')}', {parameters})")
    assert not sightings("learner")


def test_a_fold_that_would_train_on_one_class_is_refused(run):
    texts = [f"text {n}" for n in range(30)]
    dataset = sentiboard.Dataset(sentiboard.Examples(texts=texts, labels="a" * 29 + "b"))
    with pytest.raises(sentiboard.InputError, match="one fold would train on a single class"):
        run("learner", dataset=dataset.using(folds=3))


def test_pooling_does_not_flatter_models_that_each_predict_one_class(run):
    """With 61 of each class, the folds disagree about which is the commonest."""
    tests = cued_table("b.csv", name="other")
    dataset = f"table({cued_table('a.csv', size=122)}, folds=5)"
    board = run("majority", dataset=dataset, tests=tests, show="auc")
    assert len(set(board.results[0].first.classes)) == 2
    for row in board.rows:
        assert row["macro_f1"]["mean"] == pytest.approx(1 / 3, abs=0.01)
        assert row["auc"]["mean"] == pytest.approx(0.5)
        assert "one class" in row["marks"]


def test_the_suggested_command_leaves_other_datasets_alone(run):
    board = run("majority", dataset=[cued_table("a.csv"), "numbered"])
    (command,) = [line for line in str(board).splitlines() if "folds=5" in line]
    assert shlex.split(command)[-2:] == ["--dataset", 'table("a.csv", folds=5)']
    assert command.count("--dataset") == 1
