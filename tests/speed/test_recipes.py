"""A baseline that did not learn would prove nothing about speed."""

import pytest
import torch

import recipes
from sentiboard_builtins.datasets.toy import toy


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        (recipes.numpy_rnn, {}),
        (recipes.numpy_tree, {}),
        (recipes.torch_tree, {}),
        (recipes.torch_lstm, {}),
        (recipes.torch_attention, {}),
        (recipes.torch_attention, {"batch_size": 32, "sparse": True}),
    ],
)
def test_each_recipe_lowers_its_loss(recipe, options, monkeypatch):
    monkeypatch.setattr(recipes, "RATE", 0.005)  # at their own rate, some of them saturate
    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = toy(size=100, noise=0).train
    inputs = examples.trees if recipe.__name__.endswith("tree") else examples.tokens
    epoch = recipe(inputs, (examples.class_indices(sorted({*examples.labels})) > 0) * 1, **options)
    losses = [epoch() for _ in range(10)]
    assert losses[-1] < 0.85 * losses[0]
