import pytest
import torch
from numpy.testing import assert_array_equal

from networks import Case, assert_same_with_gradients
from sentiboard import Examples
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.numpy_tree import NumpyTree
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.training.tree_levels import by_height


def as_in_numpy(arrays):
    """Torch keeps the softmax's matrix transposed."""
    *composition, W, b = arrays
    return [*composition, W.T, b]


def by_plain_autograd(encoder, vectors, batch):
    """The states of the outputs, from a table that grows by a level at a time."""
    forest = by_height(batch)
    h = vectors
    for level in forest.levels:
        pairs = h[forest.child_rows[level]].flatten(1)
        h = torch.cat([h, torch.tanh(pairs @ encoder.W + encoder.b)])
    return h[forest.output_rows]


@pytest.mark.parametrize("every_node", [False, True])
def test_it_matches_numpy_on_the_same_weights(treebank, every_node):
    numpy_case = Case(NumpyTree(dropout=0), treebank, every_node)
    torch_case = Case(TorchTree(dropout=0, device="cpu"), treebank, every_node)
    numpy_case.assert_matches(torch_case, as_in_numpy)


@pytest.mark.parametrize("every_node", [False, True])
def test_its_written_gradients_match_autograd(treebank, every_node):
    case = Case(TorchTree(device="cpu"), treebank, every_node)
    encoder = case.net.encoder
    vectors = torch.tensor(case.vectors, requires_grad=True)
    expected = by_plain_autograd(encoder, vectors, case.batch)
    inputs = [vectors, *encoder.parameters()]
    assert_same_with_gradients(encoder(vectors, case.batch), expected, inputs)


def test_on_the_cpu_no_tensor_of_its_encoder_passes_through_numpy(treebank, monkeypatch):
    case = Case(TorchTree(device="cpu"), treebank)
    vectors = torch.tensor(case.vectors, requires_grad=True)
    for way_out in ("numpy", "__array__"):
        monkeypatch.setattr(torch.Tensor, way_out, lambda *_: pytest.fail("it left torch"))
    case.net.encoder(vectors, case.batch).sum().backward()
    assert vectors.grad.any()


def test_a_batch_may_have_no_parent_at_all():
    examples = Examples(trees=["(a x)", "(b y)"] * 10)
    X = Learned(dim=4, view="trees", random_state=0).fit_transform(examples.corpus)
    y = examples.class_indices("ab")
    model = TorchTree(learning_rate=0.1, dropout=0, random_state=0).fit(X, y)
    assert_array_equal(model.predict(X), y)
