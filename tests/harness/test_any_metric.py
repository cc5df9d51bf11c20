"""Any metric ranks, stops, tunes and guards, whichever way it points."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, log_loss, matthews_corrcoef

import sentiboard
from helpers import noisy, predictions, rows, stored
from sentiboard import InputError

GOLD = np.arange(600) % 3
TOY = {"dataset": "toy(size=300)", "seeds": 2, "progress": False}
NETWORK = "learned(dim=8) + numpy_rnn(hidden=8, epochs=6, learning_rate=0.05, patience=6)"
METRICS = """
    from sklearn import metrics
    import sentiboard

    def neutrals(gold, predicted):
        return (predicted == 1).mean()

    def top(gold, y_proba, k):
        return (y_proba > y_proba[range(len(gold)), gold, None]).sum(axis=1) < k

    def fussy(gold, predicted):
        assert predicted.any(), "all alike"
        gold[:] = gold == predicted
        return gold.mean()

    @sentiboard.hookimpl
    def sentiboard_metrics():
        return {
            "top": top,
            "fussy": fussy,
            "mcc": metrics.accuracy_score,
            "total": sentiboard.Metric(lambda counts: counts.hits.sum(), from_counts=True),
            "kappa": metrics.cohen_kappa_score,
            "misses": metrics.zero_one_loss,
            "entropy": metrics.log_loss,
            "plain_f1": metrics.f1_score,
            "neutrals": sentiboard.Metric(neutrals, higher_is_better=True),
            "aimless": neutrals,
        }
    """


def believing(error_rate, confidence, seeds=3):
    """Probabilities that put `confidence` on a noisy answer."""
    return (
        np.eye(3)[noisy(GOLD, error_rate, seeds)] * (1.5 * confidence - 0.5) + (1 - confidence) / 2
    )


@pytest.fixture
def three_rows():
    """`rash` is right most often, but is far too sure. `mute` has no probabilities."""
    systems = {"rash": believing(0.2, 0.9999), "calm": believing(0.3, 0.7)}
    stored(GOLD, systems | {"mute": noisy(GOLD, 0.25, 3)})
    return systems


def test_a_report_ranks_by_a_metric_for_which_lower_is_better(three_rows):
    calm, rash, mute = sentiboard.report(metric="log_loss", show="recall(class0)").rows
    assert (calm["system"], calm["rank"], calm["beats"]) == ("calm", [1, 1], ["rash"])
    expected = [log_loss(GOLD, probabilities) for probabilities in three_rows["rash"]]
    assert rash["log_loss"]["values"] == pytest.approx(expected, rel=1e-5)
    assert rash["log_loss"]["high"] > rash["log_loss"]["mean"] > rash["log_loss"]["low"] > 1
    assert (mute["log_loss"]["mean"], mute["rank"]) == (None, None)
    assert mute["recall(class0)"].keys() == mute["macro_f1"].keys()


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "latex", "html", "svg"])
def test_every_format_takes_a_row_without_probabilities(three_rows, format):
    assert "brier" in sentiboard.report(metric="brier", show=["auc", "ece"]).render(format)


def test_a_comparison_knows_the_direction_too(three_rows, cli):
    options = ["--metric", "log_loss", "--show", "mcc", "--format", "json"]
    found = json.loads(cli("compare", "rash", "calm", *options).stdout)
    assert found["conclusion"].startswith("calm is better than rash")
    assert (found["difference"] > 0, found["chance_a_wins"]) == (True, 0)
    assert found["metrics"]["mcc"]["chance_a_wins"] == 1
    assert "mute has no log_loss" in cli("compare", "mute", "calm", *options, status=2).stderr


def test_calibration_error_gets_an_order_but_no_interval(three_rows):
    board = sentiboard.report(metric="ece")
    assert [row["system"] for row in board.rows] == ["calm", "rash", "mute"]
    assert {(row["ece"]["low"], row["rank"]) for row in board.rows} == {(None, None)}


@pytest.mark.parametrize(
    ("now", "reason"),
    [(0.7, "predictions unchanged"), (0.71, "a rise of over 0.05 is ruled out"), (0.999, "worse")],
)
def test_a_baseline_guards_probabilities_when_the_classes_stay_the_same(now, reason):
    stored(GOLD, {"row": believing(0.3, 0.7, seeds=10)}, folder="before")
    stored(GOLD, {"row": believing(0.3, now, seeds=10)}, folder="now")
    (ruling,) = sentiboard.report(
        "now", baseline="before", metric="log_loss", tolerance=0.05
    ).rulings
    assert ruling.reason.startswith(reason)


def test_another_metric_trains_nothing_and_says_what_was_stopped_otherwise(cli):
    trained = sentiboard.run(systems={"rnn": NETWORK, "words": "ngrams + logreg"}, **TOY)
    report = cli("report", "--metric", "mcc", "--show", "recall(negative)").stdout
    assert re.search(r"stopped by macro_f1, not by mcc, [^:]*:\s+rnn\.", report)
    gold = trained.results[0].first.scored.gold
    for row in sentiboard.report(metric="mcc").rows:
        expected = matthews_corrcoef(gold, predictions(trained)[row["system"], 0])
        assert row["mcc"]["values"][0] == pytest.approx(expected)


def test_a_network_keeps_the_epoch_with_the_least_loss():
    (row,) = sentiboard.run(systems=NETWORK, metric="log_loss", **TOY | {"seeds": 1}).rows
    system = sentiboard.fit(NETWORK, TOY["dataset"], metric="log_loss")
    dev = sentiboard.load(TOY["dataset"]).dev
    losses = [epoch["dev_loss"] for epoch in system.history]
    kept = log_loss(dev.labels, system.predict_proba(dev.texts), labels=system.classes)
    assert row["dev_score"] == pytest.approx(min(losses)) == pytest.approx(kept)
    assert max(losses) > 1.01 * min(losses)


def test_tuning_chooses_the_lowest_loss():
    board = sentiboard.run(systems="ngrams + logreg(C=tune(0.01, 1, 1e4))", metric="brier", **TOY)
    (row,) = board.rows
    assert row["chosen"] == f"ngrams + logreg({min(row['trials'], key=row['trials'].get)})"
    assert "chose C=1 on dev" in board.render()


def test_a_model_without_probabilities_cannot_be_tuned_by_them(run):
    with pytest.raises(InputError, match="cannot be tuned by auc, since it has no probabilities"):
        run("dice(sides=tune(1, 2))", metric="auc")


def test_a_row_whose_trials_have_no_score_fails_alone(run):
    def examples(name, labels):
        return sentiboard.Examples(texts=[f"{name} {n}" for n in range(30)], labels=labels)

    splits = [
        examples("train", "abc" * 10),
        examples("dev", "ab" * 15),
        examples("test", "abc" * 10),
    ]
    systems = {"tuned": "answer(tune(0, 1))", "plain": "answer(2)"}
    board = run(systems=systems, dataset=sentiboard.Dataset(*splits), metric="recall(c)")
    assert [row["status"] for row in board.rows] == ["ok", "failed"]
    assert "the trial answer.1=0 has no recall(c) to be chosen by" in board.render()


@pytest.fixture
def ratings():
    def save(labels):
        frame = pd.DataFrame({"text": [f"text {n}" for n in range(150)], "label": labels * 50})
        frame.to_csv("ratings.csv", index=False)

    return save


@pytest.mark.parametrize(
    ("labels", "order", "distance"),
    [
        ([1, 2, 5], "", 5 / 3),
        (["negative", "very negative", "very positive"], "", 4 / 3),
        (["fair", "good", "poor"], ", order=(good, poor, fair)", 1),
    ],
)
def test_mae_measures_along_the_order_of_the_classes(run, ratings, labels, order, distance):
    ratings(labels)
    (row,) = run("answer(0)", dataset=f"table(ratings.csv{order})", metric="mae").rows
    assert row["mae"]["mean"] == pytest.approx(distance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "qwk"}, "qwk: it needs ordered classes"),
        ({"show": "mae"}, "mae: it needs ordered classes"),
        ({"dataset": "numbered(order=(a, b))"}, "order should name each class once"),
        ({"show": "recall(d)"}, "name one of these classes in its brackets: a, b, c"),
        ({"metric": "plain_f1"}, "the metric plain_f1 failed: ValueError: Target is multiclass"),
        ({"metric": "aimless"}, "its direction is unknown"),
        ({"metric": "logreg"}, "logreg is a model, not a metric"),
    ],
    ids=str,
)
def test_a_metric_that_cannot_work_is_refused_before_training(run, write, probes, options, message):
    with pytest.raises(InputError, match=message):
        run("dice", plugins=[probes, write("mine.py", METRICS)], **options)
    assert not Path("sentiboard-results").exists()


def test_a_shown_metric_need_not_suit_every_dataset(run, ratings):
    ratings([1, 2, 3])
    stars, letters = run("answer", dataset=["ratings.csv", "numbered"], show="mae").rows
    assert (stars["mae"]["mean"], letters["mae"]["mean"]) == (1, None)


def test_scikit_learns_functions_are_metrics_as_they_stand(three_rows, write):
    plugin = write("mine.py", METRICS)
    show = ["kappa", "entropy", "log_loss", "plain_f1(average=macro)"]
    board = sentiboard.report(metric="misses", show=show, plugins=plugin)
    assert [row["system"] for row in board.rows] == ["rash", "mute", "calm"]
    rash = board.rows[0]
    expected = cohen_kappa_score(GOLD, three_rows["rash"][0].argmax(axis=1))
    assert rash["kappa"]["values"][0] == pytest.approx(expected)
    assert rash["entropy"]["values"] == pytest.approx(rash["log_loss"]["values"])
    assert rash["plain_f1(average=macro)"]["low"] == pytest.approx(
        rash["macro_f1"]["low"], abs=2e-3
    )
    assert "calm" in rash["beats"]


@pytest.mark.long
def test_a_plugins_metric_stops_a_network_and_its_edit_trains_only_that(write):
    plugin = write("mine.py", METRICS)
    systems = {"rnn": NETWORK, "words": "ngrams + logreg"}
    options = {"systems": systems, "metric": "neutrals", "plugins": plugin, **TOY}
    assert 0 < rows(sentiboard.run(**options))["rnn"]["dev_score"] < 1
    write("mine.py", METRICS.replace("(predicted == 1).mean()", "(predicted == 1).mean() + 7"))
    again = sentiboard.run(**options)
    assert again.runs == {"computed": 2, "reused": 2, "failed": 0}
    assert min(rows(again)["rnn"]["dev_score"], rows(again)["words"]["neutrals"]["mean"]) > 7
    with pytest.raises(InputError, match="needs --plugin"):
        sentiboard.report()
    assert sentiboard.report(metric="accuracy").rows[0]["status"] == "ok"


def test_an_edit_to_a_module_beside_a_metric_is_seen_in_the_same_process(three_rows, write):
    offer = "def sentiboard_metrics(): return {'hits': beside.hits}"
    plugin = write("mine.py", f"import sentiboard, beside\n@sentiboard.hookimpl\n{offer}")
    means = []
    for factor in (1, 2):
        write("beside.py", f"def hits(gold, predicted): return {factor} * (gold == predicted)")
        means.append(sentiboard.report(metric="hits", plugins=plugin).rows[0]["hits"]["mean"])
    assert means[1] == pytest.approx(2 * means[0])


def test_a_lone_number_reaches_a_metric_as_a_number(three_rows, write):
    best = sentiboard.report(metric="top(1)", plugins=write("mine.py", METRICS)).rows[0]
    assert best["top(1)"]["mean"] == pytest.approx(best["accuracy"]["mean"])


def test_a_metric_that_fails_on_one_row_still_scores_the_others(write, caplog):
    stored(GOLD, {"fair": noisy(GOLD, 0.2, 2), "lazy": [0 * GOLD] * 2})
    fair, lazy = sentiboard.report(metric="fussy", plugins=write("mine.py", METRICS)).rows
    assert fair["fussy"]["mean"] == pytest.approx(fair["accuracy"]["mean"])
    assert lazy["fussy"]["mean"] is None
    assert caplog.text.count("all alike") == 1


def test_a_metric_of_counts_must_score_many_at_once(three_rows, write):
    with pytest.raises(InputError, match="only the first axis"):
        sentiboard.report(metric="total", plugins=write("mine.py", METRICS))


def test_a_builtins_name_means_the_builtin(three_rows, write, caplog):
    row = sentiboard.report(show=["mcc", "mine.mcc"], plugins=write("mine.py", METRICS)).rows[0]
    assert row["mcc"]["mean"] < row["mine.mcc"]["mean"] == pytest.approx(row["accuracy"]["mean"])
    assert "write mine.mcc" in caplog.text


def test_rows_that_differ_only_in_probabilities_are_told_apart_by_them():
    gold = (np.arange(600) % 10 == 0).astype(int)
    rare = {"informed": 0.05 + 0.4 * gold, "misled": 0.45 - 0.4 * gold}
    stored(gold, {name: [np.column_stack([1 - p, p])] * 2 for name, p in rare.items()})
    informed, misled = sentiboard.report(metric="log_loss").rows
    assert informed["marks"] == ["deterministic", "one class"]
    assert misled["marks"] == ["deterministic", "one class", "below majority"]
    assert "predicts as misled" in rows(sentiboard.report())["informed"]["marks"]
