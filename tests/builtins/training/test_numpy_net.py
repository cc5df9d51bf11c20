import numpy as np
import pytest

from networks import Case
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.numpy_tree import NumpyTree


@pytest.mark.parametrize(
    ("model", "every_node"),
    [(NumpyRnn, False), (NumpyAttention, False), (NumpyTree, False), (NumpyTree, True)],
)
def test_written_gradients_match_finite_differences(treebank, model, every_node):
    case = Case(model(dropout=0.2), treebank, every_node)
    encoder = case.net.encoder
    encoder.weights[:] = [weight.astype(float) for weight in encoder.weights]
    if hasattr(encoder, "recurrence"):
        encoder.recurrence.weights = encoder.weights[:2]
    case.net.head[:] = [weight.astype(float) for weight in case.net.head]
    case.vectors = case.vectors.astype(float)
    rng = np.random.default_rng(0)

    arrays = [*case.net.weights, case.vectors]
    _, gradients = case.gradients()
    for array, gradient in zip(arrays, gradients, strict=True):
        for _ in range(3):
            step = 1e-7 * rng.normal(size=array.shape)
            array += step
            above = case.gradients()[0]
            array -= 2 * step
            below = case.gradients()[0]
            array += step
            assert (above - below) / 2 == pytest.approx((gradient * step).sum(), rel=1e-4)
