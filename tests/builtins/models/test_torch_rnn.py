import pytest

from networks import Case
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn


def as_in_numpy(arrays):
    """Torch keeps its layers' matrices transposed, and gives an RNN two biases."""
    W_xh, W_hh, _b_ih, _b_hh, *attention, W, b = arrays
    return [W_xh.T, W_hh.T, *(w[0] for w in attention), W.T, b]


@pytest.mark.parametrize(
    ("in_numpy", "in_torch"), [(NumpyRnn, TorchRnn), (NumpyAttention, TorchAttention)]
)
def test_a_plain_cell_matches_numpy_on_the_same_weights(treebank, in_numpy, in_torch):
    numpy_case = Case(in_numpy(hidden=5, dropout=0), treebank)
    model = in_torch(cell="rnn", hidden=5, bidirectional=False, dropout=0, device="cpu")
    torch_case = Case(model, treebank)
    for bias in torch_case.net.weights[2:4]:
        bias[...] = 0
    numpy_case.assert_matches(torch_case, as_in_numpy)
