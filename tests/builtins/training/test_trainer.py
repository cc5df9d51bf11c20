import pytest
from numpy.testing import assert_array_equal

from networks import EAGER
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.numpy_tree import NumpyTree


def test_averaging_leaves_the_mean_of_the_epochs_weights(treebank):
    def bias(**options):
        fixed = {"optimizer": "sgd", "dropout": 0, "balance": 0, "random_state": 0}
        X, y = treebank.X[[0] * 6], [0] * 5 + [1]
        return NumpyRnn(**fixed, **options).fit(X, y).net_.weights[-1]

    # In one step there is nothing to average; over many the mean lags behind the last.
    assert_array_equal(bias(epochs=3, averaging=True), bias(epochs=3, averaging=False))
    lagging, last = (bias(epochs=1, batch_size=1, averaging=flag) for flag in (True, False))
    assert 0 < lagging[0] < last[0]


def test_adversarial_training_learns_from_a_harder_copy(treebank):
    def loss(**options):
        fixed = {"epochs": 30, "train_vectors": False, "dropout": 0, "averaging": False}
        model = NumpyTree(**{**EAGER, **fixed, **options}).fit(treebank.X, treebank.y)
        return model.history_[-1]["train_loss"]

    assert loss(adversarial=1e-9) == pytest.approx(loss(), rel=0.05)
    assert loss(adversarial=0.5) > 1.2 * loss()
