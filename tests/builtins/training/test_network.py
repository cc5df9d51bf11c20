"""What holds for every network over word vectors."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from networks import EAGER, NETWORKS, SEQUENCE_NETWORKS
from sentiboard import Corpus
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn


@pytest.mark.parametrize("network", NETWORKS)
def test_no_output_depends_on_its_batch(treebank, network):
    X = treebank.X
    model = network(epochs=2, random_state=0).fit(X, treebank.y)
    together = model.predict_proba(X)
    assert_allclose(together.sum(axis=1), 1)
    assert_allclose(model.predict_proba(X[::-1])[::-1], together, atol=1e-5)
    for row in range(5):
        assert_allclose(model.predict_proba(X[[row]].compacted())[0], together[row], atol=1e-5)


@pytest.mark.parametrize("network", NETWORKS)
def test_a_fit_depends_on_its_seed_alone_and_changes_nothing_else(treebank, network):
    X, y = treebank.X, treebank.y
    vectors, ids, generator = X.vectors.copy(), X.ids.copy(), torch.get_rng_state()
    model = network(epochs=2, random_state=3)
    first = model.fit(X, y).predict_proba(X)
    assert torch.equal(torch.get_rng_state(), generator)
    torch.rand(1)
    assert_array_equal(model.fit(X, y).predict_proba(X), first)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), first)
    assert (clone(model).set_params(random_state=4).fit(X, y).predict_proba(X) != first).any()
    assert_array_equal(X.vectors, vectors)
    assert_array_equal(X.ids, ids)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.long
def test_networks_learn_under_cross_val_score(network):
    examples = toy(size=2000, noise=0).train
    pipeline = make_pipeline(
        Learned(dim=16, view=network.takes, random_state=0), network(epochs=12, **EAGER)
    )
    assert cross_val_score(pipeline, examples.corpus, np.array(examples.labels), cv=2).mean() > 0.6


@pytest.mark.parametrize("network", [NumpyRnn, TorchRnn])
@pytest.mark.parametrize(
    ("options", "moves"),
    [({"train_vectors": False}, False), ({}, True), ({"vector_rate": None}, True)],
)
def test_vectors_are_frozen_or_trained(treebank, network, options, moves):
    model = network(epochs=1, center=False, **options).fit(treebank.X, treebank.y)
    assert (np.array(model.table_[:-1].tolist()) != treebank.X.vectors).any() == moves


def test_a_word_first_met_at_prediction_brings_its_own_vector(treebank):
    model = NumpyRnn(epochs=1, train_vectors=False).fit(treebank.X, treebank.y)
    renamed = replace(treebank.X, vocabulary=[f"new-{word}" for word in treebank.X.vocabulary])
    assert_array_equal(model.predict_proba(renamed), model.predict_proba(treebank.X))


@pytest.mark.parametrize("network", SEQUENCE_NETWORKS)
def test_empty_and_one_word_texts_get_predictions(network):
    featurizer = Learned(view="sequences", random_state=0)
    X = featurizer.fit_transform(Corpus.from_tokens([[], ["a"], [], ["b", "a"]]))
    model = network(epochs=1, batch_size=1).fit(X, [0, 1, 0, 1])
    for documents in ([[]], [["a"]], [[], ["unheard"], []]):
        probabilities = model.predict_proba(featurizer.transform(Corpus.from_tokens(documents)))
        assert_allclose(probabilities.sum(axis=1), [1] * len(documents))


def test_centred_networks_ignore_a_shift_of_all_the_vectors(treebank):
    def probabilities(shift, center):
        X = replace(treebank.X, vectors=treebank.X.vectors + shift)
        return NumpyRnn(epochs=1, center=center, random_state=0).fit(X, treebank.y).predict_proba(X)

    assert_allclose(probabilities(3, True), probabilities(0, True), atol=1e-4)
    assert abs(probabilities(3, False) - probabilities(0, False)).max() > 0.01


@pytest.mark.parametrize("network", [NumpyAttention, TorchAttention])
def test_attention_is_a_distribution_over_each_examples_tokens(treebank, network):
    X = treebank.X[:4]
    model = network(epochs=1).fit(treebank.X, treebank.y)
    weights = [said["attention"] for said in model.explain(X)]
    assert [len(own) for own in weights] == X.lengths.tolist()
    assert_allclose([own.sum() for own in weights], 1, atol=1e-6)
    assert_allclose(model.explain(X[[2]])[0]["attention"], weights[2], atol=1e-6)
