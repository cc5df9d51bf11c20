import numpy as np
from numpy.testing import assert_allclose

import plain
from networks import Case
from sentiboard_builtins.models.numpy_attention import NumpyAttention


def test_a_batch_matches_one_example_at_a_time(treebank):
    case = Case(NumpyAttention(hidden=5), treebank)
    W_xh, W_hh, w, W, b = case.net.weights
    means = [plain.attend(plain.rnn_states(inputs, W_xh, W_hh), w) for inputs in case.inputs()]
    assert_allclose(case.logits(), np.array(means) @ W + b, atol=1e-5)
