"""A function that can only be called gets about the interval of its built-in twin."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from helpers import stored
from sentiboard import Metric
from sentiboard.plugins.metrics import builtin_metrics, load_metric
from sentiboard.reports.verdicts import Table

pytestmark = pytest.mark.filterwarnings("error")

TWINS = {
    "accuracy": sk.accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "macro_f1": partial(sk.f1_score, average="macro"),
    "macro_recall": sk.balanced_accuracy_score,
    "log_loss": sk.log_loss,
    "auc": partial(sk.roc_auc_score, multi_class="ovr"),
}


def forecasts(gold, skill):
    logits = np.random.default_rng(0).normal(size=(len(gold), gold.max() + 1))
    logits[np.arange(len(gold)), gold] += skill
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def estimates(name, gold, probabilities, **columns):
    """By the built-in metric, and by scikit-learn's function."""
    (result,) = stored(gold, {"a": [probabilities] * 2}, **columns).results
    classes = result.first.scored.classes
    builtin = load_metric(builtin_metrics()[name], name, classes)
    plugin = Metric(TWINS[name]).for_classes("plugin", classes)
    ours, theirs = (Table([result], [metric]).estimate(result) for metric in (builtin, plugin))
    assert theirs.value == pytest.approx(ours.value, abs=1e-5)
    return ours, theirs


@pytest.mark.parametrize("classes", [2, 3, 8])
@pytest.mark.parametrize("name", TWINS)
def test_on_ordinary_predictions(name, classes):
    gold = np.arange(600) % classes
    ours, theirs = estimates(name, gold, forecasts(gold, 1.5))
    is_by_block = classes > 6 or name in ("log_loss", "auc")  # whose margin is good to a quarter
    assert theirs.margin == pytest.approx(ours.margin, rel=0.3 if is_by_block else 0.06)


@pytest.mark.parametrize("name", ["mcc", "log_loss"])
def test_on_groups_of_copies(name):
    groups = np.arange(1000) // 5
    gold = np.arange(200) % 3
    probabilities = forecasts(gold, 1.5)
    ours, theirs = estimates(name, gold[groups], probabilities[groups], groups=groups.tolist())
    assert theirs.margin == pytest.approx(ours.margin, rel=0.3)


BALANCED = np.arange(150) % 3
LONE = np.array([0, 1] * 75 + [2])
HARD_CASES = {
    "perfect": (BALANCED, np.eye(3)[BALANCED]),
    "one class": (BALANCED, np.tile([0.5, 0.25, 0.25], (150, 1))),
    "lone example found": (LONE, forecasts(LONE, 3)),
    "lone example missed": (LONE, np.vstack([forecasts(LONE, 3)[:-1], [0.8, 0.199, 0.001]])),
}


@pytest.mark.parametrize("case", HARD_CASES)
@pytest.mark.parametrize("name", TWINS)
def test_where_counts_are_small(name, case):
    ours, theirs = estimates(name, *HARD_CASES[case])
    assert ours.margin > 0
    # Here the margins are mostly allowance, which is found in a different way for each.
    assert ours.margin / 2 < theirs.margin < ours.margin * 2.5


def test_scikit_learns_log_loss_scores_a_set_that_lacks_a_class():
    gold = np.array([0, 2] * 30)
    estimates("log_loss", gold, forecasts(gold, 1))


@pytest.mark.parametrize("classes", [3, 6, 7, 20])
def test_a_function_is_called_a_few_dozen_times_for_each_run(classes):
    calls = []

    def counted(gold, predicted):
        calls.append(1)
        return np.mean(gold == predicted)

    gold = np.arange(600) % classes
    seeds = np.random.default_rng(0).integers(classes, size=(10, 600))
    (result,) = stored(gold, {"a": seeds}).results
    metric = Metric(counted).for_classes("counted", result.first.scored.classes)
    table = Table([result], [metric])
    assert table.estimate(result)
    runs = 20  # with those of the majority row that the table imagines
    assert len(calls) <= 36 * runs
