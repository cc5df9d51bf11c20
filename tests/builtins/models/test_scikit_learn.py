import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sentiboard_builtins.models.scikit_learn import sklearn


@pytest.mark.parametrize(
    ("classifier", "has_them"),
    [("MultinomialNB", True), ("GaussianNB", True), ("LinearSVC", False)],
)
def test_a_classifier_has_probabilities_only_if_scikit_learn_gives_it_them(classifier, has_them):
    assert hasattr(sklearn(classifier), "predict_proba") == has_them


def test_a_wrapper_gives_an_svm_probabilities():
    y = np.array([0, 1, 2] * 10)
    X = sparse.csr_matrix(np.eye(3)[y])
    model = sklearn("CalibratedClassifierCV", estimator="LinearSVC").fit(X, y)
    assert_array_equal(model.predict_proba(X).argmax(axis=1), y)
