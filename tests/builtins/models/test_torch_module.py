import numpy as np
import pytest
from torch import nn

from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.torch_module import torch_model


class Awkward(nn.Module):
    """It has running statistics, its own dropout, and weights that are frozen or unused."""

    def __init__(self, dim, classes, rate=0.2):
        super().__init__()
        self.frozen, self.unused = nn.Linear(dim, dim).requires_grad_(False), nn.Linear(1, 1)
        self.top = nn.Sequential(nn.BatchNorm1d(dim), nn.Dropout(rate), nn.Linear(dim, classes))

    def forward(self, vectors, lengths):
        return self.top(self.frozen(vectors.sum(1) / lengths[:, None]))


@pytest.fixture
def data():
    train = toy(size=400).train
    X = Learned(view="sequences", random_state=0).fit(train.corpus).transform(train.corpus)
    y = np.array(train.labels)
    return X[:300], y[:300], (X[300:], y[300:])


def test_the_best_epoch_is_kept_whole_and_repeats(data):
    factory = torch_model(Awkward, learning_rate=0.03)
    stopped = factory(rate=0.1, patience=2, random_state=1).fit(*data)
    again = factory(rate=0.1, epochs=stopped.best_epoch_, patience=None, random_state=1).fit(*data)
    assert len(stopped.history_) > stopped.best_epoch_
    assert np.array_equal(stopped.predict_proba(data[0]), again.predict_proba(data[0]))


def test_a_misspelt_default_is_refused():
    with pytest.raises(TypeError, match="learning_rat"):
        torch_model(Awkward, learning_rat=0.03)
