import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from networks import EAGER
from sentiboard import score
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.torch_tree import TorchTree


@pytest.mark.parametrize("network", [NumpyRnn, TorchTree])
@pytest.mark.parametrize("metric", ["macro_f1", "accuracy"])
def test_early_stopping_keeps_the_best_epoch(treebank, network, metric):
    X, y = treebank.X, treebank.y
    model = network(epochs=200, patience=2, stop_metric=metric, **EAGER)
    model.fit(X[:200], y[:200], dev=(X[200:], y[200:]))
    scores = [epoch["dev_score"] for epoch in model.history_]
    assert len(scores) == model.best_epoch_ + 2 == np.argmax(scores) + 3
    assert score(metric, y[200:], model.predict(X[200:])) == max(scores)
    assert model.history_[0].keys() == {"epoch", "train_loss", "dev_loss", "dev_score", "seconds"}


def test_without_patience_dev_is_only_watched(treebank):
    X, y = treebank.X, treebank.y
    watched = NumpyRnn(epochs=6, patience=None, **EAGER).fit(X, y, dev=(X, (y + 1) % 3))
    assert len(watched.history_) == 6
    assert_array_equal(watched.predict_proba(X), clone(watched).fit(X, y).predict_proba(X))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error_not_a_score(treebank):
    with pytest.raises(FloatingPointError, match="diverged"):
        NumpyRnn(optimizer="sgd", learning_rate=1e38, clip=None).fit(treebank.X, treebank.y)
