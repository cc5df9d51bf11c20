"""Results of `sentiboard.fit` that the released commit pickled. tests/released.py made them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from released import assert_predicts_the_same, small_systems

PICKLES = Path(__file__).parents[2] / "fixtures" / "pickles"


@pytest.mark.parametrize("name", small_systems())
def test_a_released_pickle_predicts_the_same(name):
    assert_predicts_the_same(PICKLES / f"{name}.pickle")


def test_a_released_nbsvm_gains_probabilities():
    model = pickle.loads((PICKLES / "nbsvm.pickle").read_bytes()).model
    X = np.random.default_rng(0).poisson(0.1, (30, model.coef_.shape[1]))
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X))


def test_once_loaded_it_is_pickled_under_todays_names():
    fitted = pickle.loads((PICKLES / "torch_attention.pickle").read_bytes())
    again = pickle.dumps(fitted)
    assert b"sentiboard.runs" not in again
    assert pickle.loads(again).predict(["not dull"]) == fitted.predict(["not dull"])
