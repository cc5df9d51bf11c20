import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import plain
from networks import Case
from sentiboard import Corpus
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.training import recurrent
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.time_steps import by_time_step

CELLS = ["rnn", "gru", "lstm"]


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
