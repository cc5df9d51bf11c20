import numpy as np
from sklearn.model_selection import cross_val_score

from sentiboard_builtins.models.majority import Majority


def test_it_works_under_cross_val_score():
    y = np.array([0, 0, 0, 1, 2] * 12)
    assert cross_val_score(Majority(), np.eye(3)[y], y, cv=2).tolist() == [0.6, 0.6]


def test_its_probabilities_are_the_shares_of_the_classes():
    model = Majority().fit(["a text"] * 4, ["good", "bad", "good", "good"])
    assert model.predict_proba(["one", "two"]).tolist() == [[0.25, 0.75]] * 2
