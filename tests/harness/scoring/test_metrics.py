import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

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
