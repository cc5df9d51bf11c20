import numpy as np
import pytest
from sklearn import metrics as sk

from helpers import noisy
from sentiboard.plugins.metrics import bare_name, builtin_metrics, load_metric
from sentiboard.scoring import resampling
from sentiboard.scoring.prediction import Prediction
from sentiboard.scoring.small_counts import allowance


def builtin(name, classes):
    return load_metric(builtin_metrics()[bare_name(name)], name, list(map(str, range(classes))))


def averaged(function, labels, average="macro"):
    def score(gold, predicted, sample_weight):
        options = {"labels": labels, "average": average, "zero_division": 0}
        return function(gold, predicted, sample_weight=sample_weight, **options)

    return score


WITH_WEIGHTS = {
    "accuracy": sk.accuracy_score,
    "macro_f1": averaged(sk.f1_score, [0, 1, 3]),
    "weighted_f1": averaged(sk.f1_score, [0, 1, 3], "weighted"),
    "macro_recall": averaged(sk.recall_score, [0, 1, 3]),
    "mcc": sk.matthews_corrcoef,
    "mae": sk.mean_absolute_error,
    "precision(1)": averaged(sk.precision_score, [1]),
    "recall(3)": averaged(sk.recall_score, [3]),
    "f1(0)": averaged(sk.f1_score, [0]),
}


@pytest.mark.parametrize("name", WITH_WEIGHTS)
def test_the_bootstrap_agrees_with_scikit_learn_and_keeps_every_gold_class(name):
    gold, groups = np.array([0] * 20 + [1] * 19 + [3]), np.arange(40)
    answers = noisy(gold, 0.4, seeds=3)
    systems = [answers[:1], answers[1:]]
    weights = resampling.draw(groups, 12, np.random.default_rng(0))
    assert (weights[-1] == 0).any(), "some resample should lack the rare class"
    runs = [list(map(Prediction, system)) for system in systems]
    found = resampling.bootstrap([builtin(name, 4)], gold, groups, runs, weights)
    for (system, resample), score in np.ndenumerate(found[name].scores):
        expected = [
            WITH_WEIGHTS[name](gold, predicted, sample_weight=weights[:, resample])
            for predicted in systems[system]
        ]
        assert score == pytest.approx(np.mean(expected))


def test_whole_groups_are_drawn():
    weights = resampling.draw(np.array([0, 1, 0, 2]), 50, np.random.default_rng(0))
    assert (weights[0] == weights[2]).all()
    assert (weights[[0, 1, 3]].sum(axis=0) == 3).all()


@pytest.mark.parametrize("name", ["macro_f1", "accuracy"])
def test_the_allowance_matters_only_for_small_counts(name):
    def margin(confusion):
        gold, predicted = np.repeat([0, 0, 1, 1], confusion), np.repeat([0, 1, 0, 1], confusion)
        return 2 * allowance(builtin(name, 2), [(gold, Prediction(predicted))], 1) ** 0.5

    assert margin([5, 0, 0, 5]) > 0.1
    assert margin([400, 100, 100, 400]) < 0.002


@pytest.mark.parametrize(
    ("name", "freedom"), [("recall(1)", 9), ("f1(2)", 4), ("macro_f1", np.inf), ("mcc", np.inf)]
)
def test_a_score_of_one_class_rests_on_the_groups_of_that_class(name, freedom):
    gold = np.repeat([0, 1, 2], [100, 20, 2])
    groups = np.arange(len(gold)) // 2
    found = resampling.bootstrap([builtin(name, 3)], gold, groups, [[Prediction(gold)]])
    assert found[name].freedom == pytest.approx(freedom)


def test_a_rare_class_widens_a_mean_over_classes_but_not_a_mean_over_examples():
    def margin(name, sizes):
        gold = np.repeat([0, 1, 2], sizes)
        return 2 * allowance(builtin(name, 3), [(gold, Prediction.confident(gold, 3))], 1) ** 0.5

    balanced, skewed = [100, 100, 100], [150, 148, 2]
    assert margin("auc", skewed) > 10 * margin("auc", balanced)
    assert margin("brier", skewed) == pytest.approx(margin("brier", balanced))
