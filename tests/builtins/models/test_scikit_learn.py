import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import sentiboard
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


@pytest.mark.parametrize(("names", "heavy"), [(("bad", "good"), "good"), (("1", "2"), "1")])
def test_class_weights_go_by_the_names_of_the_classes(write, names, heavy):
    lines = [f"word{n % 7} number{n},{names[n % 2]}" for n in range(100)]
    dataset = write("weighed.csv", "\n".join(["text,label", *lines]))
    spec = f"ngrams + sklearn(LogisticRegression, class_weight={{{heavy}: 100}})"
    system = sentiboard.fit(spec, str(dataset))
    assert set(system.predict([f"word{n}" for n in range(7)])) == {heavy}


def test_a_weight_for_no_class_is_refused():
    spec = "ngrams + sklearn(LinearSVC, class_weight={0: 2})"
    with pytest.raises(sentiboard.InputError, match="0 is no class; the classes are negative, "):
        sentiboard.run(dataset="toy(size=100)", systems=spec, seeds=1)
