import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import cross_val_score

from sentiboard_builtins.models.logreg import Logreg


@pytest.mark.parametrize("one_vs_rest", [False, True])
def test_it_works_under_cross_val_score(one_vs_rest):
    y = np.array([0, 0, 0, 1, 2] * 12)
    scores = cross_val_score(Logreg(one_vs_rest=one_vs_rest), np.eye(3)[y], y, cv=2)
    assert scores.tolist() == [1, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [0.01, 3])
def test_logreg_minimises_c_times_the_loss_plus_half_the_squared_weights(C):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X.argmax(axis=1)
    model = Logreg(C, balance=0).fit(X, y)
    d_loss = (model.predict_proba(X) - np.eye(3)[y]).T @ X
    assert_allclose(model.coef_, -C * d_loss, rtol=0.01, atol=0.02 * C)


@pytest.mark.parametrize("one_vs_rest", [False, True])
def test_balance_gives_a_rare_class_its_say(one_vs_rest):
    X, y = np.array([[0.0]] * 60 + [[1.0]] * 40), np.array([0] * 85 + [1] * 15)
    answers = [
        Logreg(balance=b, one_vs_rest=one_vs_rest).fit(X, y).predict([[1.0]])[0] for b in (0, 1)
    ]
    assert answers == [0, 1]


def test_merging_private_features_of_a_large_model_changes_no_probability(monkeypatch):
    X = sparse.random(300, 2000, density=0.003, format="csr", random_state=0)
    y = np.arange(200) % 5
    plain = Logreg(C=4).fit(X[:200], y)
    monkeypatch.setattr("sentiboard_builtins.models.logreg._MANY_WEIGHTS", 0)
    merged = Logreg(C=4).fit(X[:200], y)
    assert merged.coef_.size < plain.coef_.size / 4
    assert_allclose(merged.predict_proba(X), plain.predict_proba(X), atol=2e-3)
