import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from sentiboard_builtins.training.optimizers import Adam, AdamW, RowAdagrad, Sgd, clip


@pytest.mark.parametrize(
    ("ours", "stock"),
    [(Sgd, torch.optim.SGD), (Adam, torch.optim.Adam), (AdamW, torch.optim.AdamW)],
)
@pytest.mark.parametrize("array", [np.array, torch.tensor], ids=["numpy", "torch"])
def test_updates_match_torch_optim(ours, stock, array):
    rng = np.random.default_rng(0)
    start = rng.normal(size=(3, 4))
    weight = array(start)
    optimizer = ours(weight, 0.05, 0.01)
    parameter = torch.nn.Parameter(torch.tensor(start))
    reference = stock([parameter], 0.05, weight_decay=0.01)
    for gradient in rng.normal(size=(20, 3, 4)):
        clipped = array(gradient)
        clip([clipped], 3.0)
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
