import numpy as np
import torch
from numpy.testing import assert_allclose

from networks import batch_of
from sentiboard_builtins.models.cnn import Cnn


def test_features_and_gradients_match_torchs_convolution(treebank):
    encoder = Cnn(widths=(1, 3, 6), filters=4).build(6, 3, np.random.default_rng(0)).encoder
    encoder.weights[-1][:] = np.linspace(-2, 1, 12)
    batch = batch_of(treebank.X[:9])
    vectors = 2 * treebank.X.vectors[batch.words]
    features, backward = encoder(vectors, batch)
    d_vectors, d_weights = backward(np.cos(features))

    inputs = [torch.tensor(array, requires_grad=True) for array in [vectors, *encoder.weights]]
    table, *banks, b = inputs

    def peaks(tokens):
        x = table[tokens].T
        convolved = [torch.conv1d(x, F.permute(2, 1, 0), padding=len(F)) for F in banks]
        return torch.cat([responses.max(dim=1).values for responses in convolved])

    texts = np.split(batch.tokens, batch.first_tokens[1:])
    expected = (torch.stack([peaks(tokens) for tokens in texts]) + b).relu()
    expected_gradients = torch.autograd.grad(expected.sin().sum(), inputs)
    assert_allclose(features, expected.detach(), atol=1e-5)
    for ours, theirs in zip([d_vectors, *d_weights], expected_gradients, strict=True):
        assert_allclose(ours, theirs, atol=1e-4)
