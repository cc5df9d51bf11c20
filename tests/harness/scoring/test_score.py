import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, log_loss

from sentiboard import InputError, score


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    gold, predicted = zip(*pairs, strict=True)
    macro = f1_score(gold, predicted, labels=sorted(set(gold)), average="macro", zero_division=0)
    assert score("macro_f1", gold, predicted) == pytest.approx(macro)
    assert score("accuracy", gold, predicted) == pytest.approx(accuracy_score(gold, predicted))


@pytest.mark.parametrize("form", [list, tuple, pd.Series, pd.Categorical])
@pytest.mark.parametrize(
    "labels", [("bad", "good", ""), (0, 1, -1), (-1, 1, 0), (0.0, 1.0, 2.0), (7, 10**12, 0)]
)
def test_labels_score_the_same_in_any_form(labels, form):
    bad, good, neither = labels
    gold, predicted = form([bad, bad, good, good]), form([bad, neither, good, bad])
    assert score("accuracy", gold, predicted) == 0.5
    assert score("macro_f1", gold, predicted) == pytest.approx((1 / 2 + 2 / 3) / 2)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ([0, 1], [0], "2 gold labels but 1 predictions"),
        ([], [], "one or more labels"),
        ([0, 1], [[0], [1]], "one for each example"),
        (["0", "1"], [0, 1], "mix names and class indices"),
        (["a", "b"], ["a", 1], "mix names and class indices"),
        (["a", None], ["a", "b"], r"gold\[1\] is None"),
        ([0, 1], [0.2, 0.9], r"predicted\[0\] is 0.2"),
    ],
)
def test_labels_that_cannot_be_compared_are_refused(metric, gold, predicted, message):
    with pytest.raises(InputError, match=message):
        score(metric, gold, predicted)


GOLD = np.array([0, 1, 2, 2])
NAMES = np.array(["negative", "neutral", "positive"])
PROBABILITIES = np.array([[0.7, 0.2, 0.1], [0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.6, 0.1, 0.3]])


@pytest.mark.parametrize("metric", ["macro_f1", "mcc", "mae", "qwk", "log_loss", "brier", "auc"])
def test_named_columns_may_come_in_any_order(metric):
    order = [2, 0, 1]
    by_name = score(metric, NAMES[GOLD], PROBABILITIES[:, order], classes=NAMES[order])
    assert by_name == pytest.approx(score(metric, GOLD, PROBABILITIES))


def test_probabilities_answer_with_their_likeliest_class():
    assert score("macro_f1", GOLD, PROBABILITIES) == score("macro_f1", GOLD, [0, 0, 2, 0])


def test_one_class_is_picked_by_its_name_or_index():
    assert score("recall(2)", GOLD, [0, 0, 2, 0]) == 0.5
    assert score("recall(positive)", NAMES[GOLD], NAMES[[0, 0, 2, 0]]) == 0.5


def test_a_class_without_a_column_has_probability_zero():
    found = score("log_loss", ["a", "b", "c"], [[0.5, 0.5]] * 3, classes=["a", "c"])
    assert found == pytest.approx(log_loss([0, 1, 2], [[0.5, 0, 0.5]] * 3))


def test_two_columns_are_two_classes_whatever_their_numbers():
    found = score("brier", [1, 2], [[0.9, 0.1], [0.3, 0.7]], classes=[1, 2])
    assert found == pytest.approx((0.1**2 + 0.3**2) / 2)


@pytest.mark.parametrize(
    ("metric", "gold", "predicted", "classes", "message"),
    [
        ("log_loss", GOLD, GOLD, None, "needs probabilities"),
        ("auc", GOLD, np.log(PROBABILITIES), None, "needs probabilities"),
        ("accuracy", GOLD, PROBABILITIES, [0, 1], "2 classes were named for 3 columns"),
        ("brier", NAMES[GOLD], PROBABILITIES, None, "give each column's name"),
        ("recall(glad)", NAMES, NAMES, None, "negative, neutral, positive"),
        ("mae", ["a", "b", "c"], ["a", "b", "c"], None, "no known order"),
        ("mmc", GOLD, GOLD, None, "did you mean 'mcc'"),
    ],
)
def test_what_a_metric_cannot_score_is_refused(metric, gold, predicted, classes, message):
    with pytest.raises(InputError, match=message):
        score(metric, gold, predicted, classes=classes)


def test_labels_that_count_from_one_need_their_columns_named():
    with pytest.raises(InputError, match="no column is for class 2"):
        score("accuracy", [1, 2], [[0.9, 0.1], [0.2, 0.8]])
