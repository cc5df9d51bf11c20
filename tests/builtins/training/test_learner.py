import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import f1_score

import sentiboard
from networks import EAGER
from sentiboard import score
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.training import learner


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


def test_a_board_can_stop_training_by_log_loss():
    system = "learned(dim=8) + numpy_rnn(epochs=200, patience=2, learning_rate=0.02)"
    model = sentiboard.fit(system, "toy(size=300)", metric="log_loss").model
    losses = [epoch["dev_loss"] for epoch in model.history_]
    assert len(losses) == model.best_epoch_ + 2 == np.argmin(losses) + 3
    assert_allclose([-epoch["dev_score"] for epoch in model.history_], losses)


@pytest.mark.parametrize("names", [[0, 1, 2], ["sad", "calm", "glad"]], ids=["indices", "names"])
@pytest.mark.parametrize("side_without_it", ["train", "dev"])
def test_dev_is_scored_rightly_when_one_side_lacks_a_class(treebank, names, side_without_it):
    y = np.array(names)[treebank.y]
    sides = {"train": (treebank.X, y), "dev": (treebank.X, y)}
    sides[side_without_it] = (treebank.X[treebank.y != 1], y[treebank.y != 1])
    model = NumpyRnn(epochs=1, **EAGER).fit(*sides["train"], dev=sides["dev"])
    dev_X, dev_y = sides["dev"]
    expected = f1_score(dev_y, model.predict(dev_X), labels=np.unique(dev_y), average="macro")
    assert model.history_[0]["dev_score"] == pytest.approx(expected)


def test_a_score_that_is_never_defined_keeps_the_last_epoch(treebank, monkeypatch):
    monkeypatch.setattr(learner, "score", lambda *_, **__: np.nan)
    X, y = treebank.X, treebank.y
    model = NumpyRnn(epochs=4, patience=1, **EAGER).fit(X, y, dev=(X, y))
    assert model.best_epoch_ == len(model.history_) == 4
