import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB

from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.ngrams import Ngrams
from sentiboard_builtins.models.nbsvm import Nbsvm


def test_nbsvm_without_its_svm_is_naive_bayes_on_presence():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.5, (80, 60)), np.arange(80) % 2
    bayes = MultinomialNB(fit_prior=False).fit(X > 0, y)
    assert (Nbsvm(beta=0).fit(X, y).predict(X) == bayes.predict(X > 0)).all()
    assert Nbsvm(beta=1, C=10).fit(X, y).score(X, y) > bayes.score(X > 0, y)


@pytest.mark.parametrize("names", [["no", "yes"], ["c", "a", "b"]])
def test_the_likeliest_class_is_the_prediction(names):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.5, (160, 60))
    model = Nbsvm(random_state=0).fit(X[:80], rng.choice(names, 80))
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))


@pytest.mark.parametrize("settings", [{}, {"beta": 0}, {"beta": 1}, {"C": 0.01}], ids=repr)
def test_probabilities_beat_a_guess_whatever_the_scale_of_the_scores(settings):
    train = toy(size=1000).train
    unseen = toy(size=300, seed=1).train
    ngrams = Ngrams(n=2)
    X = ngrams.fit_transform(train.corpus)
    model = Nbsvm(random_state=0, **settings).fit(X, train.labels)
    probabilities = model.predict_proba(ngrams.transform(unseen.corpus))
    assert log_loss(unseen.labels, probabilities) < 0.95 * np.log(3)


def test_features_that_say_nothing_give_even_probabilities():
    X = sparse.csr_matrix((6, 4))
    model = Nbsvm(beta=0).fit(X, [0, 1, 2] * 2)
    assert_allclose(model.predict_proba(X), 1 / 3)
