"""Each metric gives scikit-learn's value where there is one, and a worked-out value elsewhere."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from sentiboard.plugins.metrics import bare_name, builtin_metrics, load_metric
from sentiboard.scoring.prediction import Prediction

pytestmark = pytest.mark.filterwarnings("error", "ignore::UserWarning:sklearn")
few = settings(max_examples=40)


def builtin(name, classes):
    names = list(map(str, range(classes)))
    return load_metric(builtin_metrics()[bare_name(name)], name, names)


def of_answers(name, classes, gold, predicted):
    return builtin(name, classes).score(np.array(gold), Prediction(np.array(predicted)))


def of_probabilities(name, gold, probabilities):
    probabilities = np.array(probabilities)
    prediction = Prediction(probabilities.argmax(axis=1), probabilities)
    return builtin(name, probabilities.shape[1]).score(np.array(gold), prediction)


@st.composite
def answers(draw, may_be_no_class=True):
    """Lists this short often lack a class on one side."""
    classes = draw(st.integers(2, 5))
    last_answer = classes if may_be_no_class else classes - 1
    pair = st.tuples(st.integers(0, classes - 1), st.integers(0, last_answer))
    gold, predicted = np.array(draw(st.lists(pair, min_size=1, max_size=30))).T
    return classes, gold, predicted


@st.composite
def forecasts(draw):
    """Probabilities in coarse steps, so with many ties, zeros and ones."""
    classes = draw(st.integers(2, 5))
    weights = st.lists(st.integers(0, 3), min_size=classes, max_size=classes).filter(any)
    examples = draw(st.lists(st.tuples(st.integers(0, classes - 1), weights), min_size=2))
    gold = np.array([label for label, _ in examples])
    table = np.array([row for _, row in examples])
    return gold, table / table.sum(axis=1, keepdims=True)


def macro_f1_over_gold(gold, predicted):
    return sk.f1_score(gold, predicted, labels=np.unique(gold), average="macro")


OF_ANSWERS = {
    "accuracy": sk.accuracy_score,
    "macro_f1": macro_f1_over_gold,
    "weighted_f1": partial(sk.f1_score, average="weighted"),
    "macro_recall": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
}


@pytest.mark.parametrize("name", OF_ANSWERS)
@few
@given(answers())
def test_metrics_of_answers(name, case):
    _, gold, predicted = case
    assert of_answers(name, *case) == pytest.approx(OF_ANSWERS[name](gold, predicted))


@few
@given(answers())
def test_metrics_of_one_class(case):
    _, gold, predicted = case
    label = gold[0]
    *expected, _ = sk.precision_recall_fscore_support(gold, predicted, labels=[label], average=None)
    found = [of_answers(f"{name}({label})", *case) for name in ("precision", "recall", "f1")]
    assert found == pytest.approx(np.ravel(expected))


@pytest.mark.parametrize("name", ["precision(2)", "recall(2)", "f1(2)"])
def test_a_class_that_gold_lacks_has_no_score(name):
    assert np.isnan(of_answers(name, 3, [0, 1], [0, 2]))


@few
@given(answers(may_be_no_class=False))
def test_metrics_of_ordered_classes(case):
    classes, gold, predicted = case
    assume(len({*gold, *predicted}) > 1)
    kappa = sk.cohen_kappa_score(gold, predicted, labels=range(classes), weights="quadratic")
    assert of_answers("qwk", *case) == pytest.approx(kappa)
    assert of_answers("mae", *case) == pytest.approx(sk.mean_absolute_error(gold, predicted))


@pytest.mark.parametrize("name", ["mae", "qwk"])
def test_an_answer_that_is_no_class_is_the_farthest_one(name):
    gold = [0, 1, 3, 4, 2]
    assert of_answers(name, 5, gold, [5, 5, 5, 4, 2]) == of_answers(name, 5, gold, [4, 4, 0, 4, 2])


@few
@given(forecasts())
def test_log_loss(case):
    gold, probabilities = case
    expected = sk.log_loss(gold, probabilities, labels=range(probabilities.shape[1]))
    assert of_probabilities("log_loss", *case) == pytest.approx(expected)


@few
@given(forecasts())
def test_brier_sums_the_classes_errors_but_counts_two_classes_as_one(case):
    gold, probabilities = case
    by_class = [
        sk.brier_score_loss(gold == label, column, pos_label=True)
        for label, column in enumerate(probabilities.T)
    ]
    expected = by_class[1] if len(by_class) == 2 else sum(by_class)
    assert of_probabilities("brier", *case) == pytest.approx(expected)


@few
@given(forecasts())
def test_auc_averages_the_classes_that_gold_has(case):
    gold, probabilities = case
    assume(len(set(gold)) > 1)
    # Scoring makes each row sum to 1 again, and that may break a tie in the last digit.
    columns = (probabilities / probabilities.sum(axis=1, keepdims=True)).T
    areas = [sk.roc_auc_score(gold == label, columns[label]) for label in set(gold)]
    assert of_probabilities("auc", *case) == pytest.approx(np.mean(areas))


def test_auc_of_one_class_is_no_number():
    assert np.isnan(of_probabilities("auc", [1, 1], [[0.2, 0.8], [0.6, 0.4]]))


def test_ece_of_a_worked_case():
    probabilities = [[0.9, 0.1], [0.08, 0.92], [0.55, 0.45], [0.42, 0.58], [1.0, 0.0]]
    # Up to 14/15, one of two is right at a mean confidence of 0.91. Up to 9/15, both are right at
    # 0.565. The sure answer has a bin to itself, and is right.
    expected = 2 / 5 * (0.91 - 0.5) + 2 / 5 * (1 - 0.565)
    assert of_probabilities("ece", [0, 0, 0, 1, 0], probabilities) == pytest.approx(expected)
