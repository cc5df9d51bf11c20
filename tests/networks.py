"""What the tests of the networks share."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.cnn import Cnn
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.numpy_tree import NumpyTree
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.optimizers import assign

SEQUENCE_NETWORKS = [NumpyRnn, NumpyAttention, TorchRnn, TorchAttention, Cnn]
NETWORKS = [*SEQUENCE_NETWORKS, NumpyTree, TorchTree]
# Settings under which a network learns the toy treebank in a few epochs.
EAGER = {"learning_rate": 0.008, "batch_size": 16, "dropout": 0.1, "random_state": 0}


@pytest.fixture(autouse=True)
def one_torch_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def treebank():
    """300 toy trees with six-dimensional vectors."""
    dataset = toy(size=300, noise=0)
    corpus = dataset.train.corpus
    return SimpleNamespace(
        X=Learned(dim=6, scale=0.5, view="trees", random_state=0).fit_transform(corpus),
        y=dataset.train.class_indices(dataset.classes),
        node_labels=dataset.train.node_labels(dataset.classes),
    )


def batch_of(trees, every_node=False):
    return Batch.of(trees, np.arange(len(trees.heights)) if every_node else None)


class Case:
    """A network with random weights throughout, and a batch for it."""

    def __init__(self, model, treebank, every_node=False):
        rng = np.random.default_rng(0)
        self.examples = treebank.X[:7]
        self.batch = batch_of(self.examples, every_node)
        self.vectors = self.examples.vectors[self.batch.words]
        outputs = len(self.batch.nodes) if every_node else len(self.examples)
        self.targets = rng.integers(3, size=outputs)
        self.importance = rng.uniform(0.5, 2, outputs).astype(np.float32)
        self.net = model.build(6, 3, rng)
        for weight in self.net.weights:
            weight[...] = self.net.place(rng.normal(0, 0.4, weight.shape))

    def inputs(self):
        """The vectors of each example's tokens."""
        return np.split(self.examples.vectors[self.examples.ids], self.examples.offsets[1:-1])

    def logits(self):
        return self.net.logits(self.net.place(self.vectors), self.batch)

    def gradients(self):
        self.net.rng = np.random.default_rng(1)  # the same dropout every time
        vectors = self.net.place(self.vectors)
        return self.net.gradients(vectors, self.batch, self.targets, self.importance)

    def assert_matches(self, other, converted):
        """Take the other's weights, `converted` to this one's form, and get the same numbers."""
        assign(self.net.weights, converted(other.net.weights))
        assert_allclose(self.logits(), other.logits(), atol=1e-5)

        loss, gradients = self.gradients()
        other_loss, (*d_weights, d_vectors) = other.gradients()
        assert loss == pytest.approx(float(other_loss), rel=1e-5)
        for gradient, expected in zip(gradients, [*converted(d_weights), d_vectors], strict=True):
            assert_allclose(gradient, expected, atol=1e-4)


def assert_same_with_gradients(ours, theirs, inputs):
    """Two tensors are equal, and so are the gradients that they send to `inputs`."""
    assert_allclose(ours.detach(), theirs.detach(), atol=1e-5)
    our_gradients = torch.autograd.grad(ours.sin().sum(), inputs)
    their_gradients = torch.autograd.grad(theirs.sin().sum(), inputs)
    for one, other in zip(our_gradients, their_gradients, strict=True):
        assert_allclose(one, other, atol=1e-4)
