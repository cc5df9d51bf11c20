"""Each network's numbers, against an independent way of getting them."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import plain
from sentiboard import Corpus
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.numpy_tree import NumpyTree
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.training import recurrent
from sentiboard_builtins.training.batches import Batch, by_time_step
from sentiboard_builtins.training.optimizers import Adam, RowAdagrad, Sgd, clip

CELLS = ["rnn", "gru", "lstm"]


class Case:
    """A network with random weights throughout, and a batch for it."""

    def __init__(self, model, treebank, every_node=False):
        rng = np.random.default_rng(0)
        self.examples = treebank.X[:7]
        nodes = np.arange(len(self.examples.heights)) if every_node else None
        self.batch = Batch.of(self.examples, nodes)
        self.vectors = self.examples.vectors[self.batch.words]
        self.targets = rng.integers(3, size=7 if nodes is None else len(nodes))
        self.importance = rng.uniform(0.5, 2, len(self.targets)).astype(np.float32)
        self.net = model.build(6, 3, rng)
        for weight in self.net.weights:
            weight[...] = self.net.place(rng.normal(0, 0.4, weight.shape))

    def inputs(self):
        return np.split(self.examples.vectors[self.examples.ids], self.examples.offsets[1:-1])

    def logits(self):
        return self.net.logits(self.net.place(self.vectors), self.batch)

    def gradients(self):
        self.net.rng = np.random.default_rng(1)  # the same dropout every time
        vectors = self.net.place(self.vectors)
        return self.net.gradients(vectors, self.batch, self.targets, self.importance)


@pytest.mark.parametrize(
    ("model", "every_node"),
    [(NumpyRnn, False), (NumpyAttention, False), (NumpyTree, False), (NumpyTree, True)],
)
def test_written_gradients_match_finite_differences(treebank, model, every_node):
    case = Case(model(dropout=0.2), treebank, every_node)
    net, encoder = case.net, case.net.encoder
    encoder.weights[:] = [weight.astype(float) for weight in encoder.weights]
    if hasattr(encoder, "recurrence"):
        encoder.recurrence.weights = encoder.weights[:2]
    net.head[:], case.vectors = [w.astype(float) for w in net.head], case.vectors.astype(float)
    rng = np.random.default_rng(0)

    for array, gradient in zip([*net.weights, case.vectors], case.gradients()[1], strict=True):
        for _ in range(3):
            step = 1e-7 * rng.normal(size=array.shape)
            array += step
            above = case.gradients()[0]
            array -= 2 * step
            below = case.gradients()[0]
            array += step
            assert (above - below) / 2 == pytest.approx((gradient * step).sum(), rel=1e-4)


@pytest.mark.parametrize("model", [NumpyRnn, NumpyAttention])
def test_numpy_sequences_match_one_example_at_a_time(treebank, model):
    case = Case(model(hidden=5), treebank)
    *encoder, W, b = case.net.weights
    states = [plain.rnn_states(inputs, *encoder[:2]) for inputs in case.inputs()]
    features = [s[-1] if model is NumpyRnn else plain.attend(s, encoder[2]) for s in states]
    assert_allclose(case.logits(), np.array(features) @ W + b, atol=1e-5)


@pytest.mark.parametrize("every_node", [False, True])
def test_numpy_trees_match_recursion(treebank, every_node):
    case = Case(NumpyTree(), treebank, every_node)
    *composition, W, b = case.net.weights
    vectors = dict(zip(case.examples.vocabulary, case.examples.vectors, strict=True))
    states = [plain.compose(tree, vectors.get, *composition) for tree in case.examples.to_nltk()]
    features = np.concatenate(states) if every_node else np.array([nodes[-1] for nodes in states])
    assert_allclose(case.logits(), features @ W + b, atol=1e-5)


@pytest.mark.parametrize("model", [TorchRnn, TorchAttention])
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("bidirectional", "layers"), [(False, 1), (True, 2)])
def test_torch_sequences_match_one_example_at_a_time(treebank, model, cell, bidirectional, layers):
    shape = {"cell": cell, "hidden": 5, "bidirectional": bidirectional, "layers": layers}
    case = Case(model(**shape, dropout=0, device="cpu"), treebank)
    encoder, features = case.net.encoder, []
    for inputs in case.inputs():
        states = plain.stock_states(encoder.recurrent.layers, inputs)
        if model is TorchRnn:
            features.append(torch.cat([states[-1, 0], *states[0, 1:]]))
        else:
            features.append(encoder.score(states.flatten(1))[:, 0].softmax(0) @ states.flatten(1))
    logits = case.net.head(torch.stack(features))
    assert_allclose(case.logits(), logits.detach(), atol=1e-5)

    losses = torch.nn.functional.cross_entropy(logits, torch.tensor(case.targets), reduction="none")
    expected = torch.autograd.grad(losses @ torch.tensor(case.importance), case.net.parameters())
    for gradient, right in zip(case.gradients()[1][:-1], expected, strict=True):
        assert_allclose(gradient, right, atol=1e-4)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("scale", [1, 30], ids=["ordinary", "saturated"])
@pytest.mark.parametrize("outputs", [237, 9], ids=["every token", "a few"])
def test_the_compiled_time_loop_matches_the_path_that_cuda_takes(cell, scale, outputs):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    documents = [rng.choice(list("abcdefg"), length) for length in (1, 200, 17, 17, 2)]
    batch = Batch.of(Corpus.from_tokens(documents))
    (layer,) = recurrent.Recurrent(cell, 4, 19, True, 1, 0).layers
    wanted = rng.permutation(237)[:outputs], rng.permutation(237)[:outputs]
    inputs, d_states = (scale * torch.randn(7, 4)).requires_grad_(), torch.randn(outputs, 2 * 19)

    def through(run):
        states = run(layer, inputs, batch.tokens, by_time_step(batch.examples), wanted)
        return [
            states.detach(),
            *torch.autograd.grad(states, [inputs, *layer.parameters()], d_states),
        ]

    for ours, stock in zip(
        through(recurrent.run_compiled), through(recurrent.run_stock), strict=True
    ):
        assert_allclose(ours, stock, atol=3e-5 * max(1, float(stock.abs().max())))


@pytest.mark.parametrize(
    ("in_numpy", "in_torch", "every_node"),
    [
        (NumpyRnn(hidden=5), TorchRnn(cell="rnn", hidden=5), False),
        (
            NumpyAttention(hidden=5),
            TorchAttention(cell="rnn", hidden=5, bidirectional=False),
            False,
        ),
        (NumpyTree(), TorchTree(), False),
        (NumpyTree(), TorchTree(), True),
    ],
    ids=["rnn", "attention", "tree", "subtrees"],
)
def test_numpy_matches_torch_on_the_same_weights(treebank, in_numpy, in_torch, every_node):
    ours = Case(in_numpy.set_params(dropout=0), treebank, every_node)
    theirs = Case(in_torch.set_params(dropout=0, device="cpu"), treebank, every_node)
    is_tree = isinstance(in_torch, TorchTree)

    def as_in_numpy(tensors):
        """torch keeps its layers' matrices transposed, and gives an RNN two biases."""
        *encoder, W, b = tensors
        if not is_tree:
            W_xh, W_hh, _, _, *attention = encoder
            encoder = [W_xh.T, W_hh.T, *(w[0] for w in attention)]
        return [*encoder, W.T, b]

    if not is_tree:
        for bias in theirs.net.weights[2:4]:
            bias[...] = 0
    for weight, value in zip(ours.net.weights, as_in_numpy(theirs.net.weights), strict=True):
        weight[...] = value
    assert_allclose(ours.logits(), theirs.logits(), atol=1e-5)
    (loss, gradients), (their_loss, (*of_weights, of_vectors)) = (
        ours.gradients(),
        theirs.gradients(),
    )
    assert loss == pytest.approx(float(their_loss), rel=1e-5)
    for gradient, expected in zip(gradients, [*as_in_numpy(of_weights), of_vectors], strict=True):
        assert_allclose(gradient, expected, atol=1e-4)


@pytest.mark.parametrize(("ours", "stock"), [(Sgd, torch.optim.SGD), (Adam, torch.optim.Adam)])
@pytest.mark.parametrize("array", [np.array, torch.tensor], ids=["numpy", "torch"])
def test_updates_match_torch_optim(ours, stock, array):
    rng = np.random.default_rng(0)
    start = rng.normal(size=(3, 4))
    weight, parameter = array(start), torch.nn.Parameter(torch.tensor(start))
    optimizer, reference = ours(weight, 0.05, 0.01), stock([parameter], 0.05, weight_decay=0.01)
    for gradient in rng.normal(size=(20, 3, 4)):
        clip([clipped := array(gradient)], 3.0)
        optimizer.step(clipped)
        parameter.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_(parameter, 3.0)
        reference.step()
    assert_allclose(weight, parameter.detach(), atol=1e-9)


def test_row_adagrad_moves_only_the_given_rows_by_shrinking_steps():
    table = np.zeros((3, 2))
    optimizer = RowAdagrad(table, 0.1)
    for _ in range(2):
        optimizer.step(np.array([1]), np.array([[5.0, -5.0]]))
    moved = 0.1 + 0.1 / 2**0.5
    assert_allclose(table, [[0, 0], [-moved, moved], [0, 0]], atol=1e-7)
