import numpy as np
from numpy.testing import assert_allclose

import plain
from networks import Case
from sentiboard_builtins.models.numpy_rnn import NumpyRnn


def test_a_batch_matches_one_example_at_a_time(treebank):
    case = Case(NumpyRnn(hidden=5), treebank)
    W_xh, W_hh, W, b = case.net.weights
    last_states = [plain.rnn_states(inputs, W_xh, W_hh)[-1] for inputs in case.inputs()]
    assert_allclose(case.logits(), np.array(last_states) @ W + b, atol=1e-5)
