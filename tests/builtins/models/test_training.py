import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sentiboard import Corpus, Examples, score
from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.logreg import Logreg
from sentiboard_builtins.models.majority import Majority
from sentiboard_builtins.models.numpy_attention import NumpyAttention
from sentiboard_builtins.models.numpy_rnn import NumpyRnn
from sentiboard_builtins.models.numpy_tree import NumpyTree
from sentiboard_builtins.models.torch_attention import TorchAttention
from sentiboard_builtins.models.torch_rnn import TorchRnn
from sentiboard_builtins.models.torch_tree import TorchTree
from sentiboard_builtins.training.batches import shuffled

SEQUENCE_NETWORKS = [NumpyRnn, NumpyAttention, TorchRnn, TorchAttention]
NETWORKS = [*SEQUENCE_NETWORKS, NumpyTree, TorchTree]
EAGER = {
    "learning_rate": 0.008,
    "batch_size": 16,
    "dropout": 0.1,
    "random_state": 0,
}


@pytest.fixture(autouse=True)
def one_torch_thread():
    torch.set_num_threads(1)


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
def test_networks_learn_under_cross_val_score(network):
    examples = toy(size=2000, noise=0).train
    pipeline = make_pipeline(
        Learned(dim=16, view=network.takes, random_state=0), network(epochs=12, **EAGER)
    )
    assert cross_val_score(pipeline, examples.corpus, np.array(examples.labels), cv=2).mean() > 0.6


@pytest.mark.parametrize("model", [Majority(), Logreg(), Logreg(one_vs_rest=True)], ids=repr)
def test_baselines_work_under_cross_val_score(model):
    y = np.array([0, 0, 0, 1, 2] * 12)
    scores = cross_val_score(model, np.eye(3)[y], y, cv=2)
    assert scores.tolist() == ([0.6, 0.6] if isinstance(model, Majority) else [1, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [0.01, 3])
def test_logreg_minimises_c_times_the_loss_plus_half_the_squared_weights(C):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X.argmax(axis=1)
    model = Logreg(C, balance=0).fit(X, y)
    d_loss = (model.predict_proba(X) - np.eye(3)[y]).T @ X
    assert_allclose(model.model_.coef_, -C * d_loss, rtol=0.01, atol=0.02 * C)


@pytest.mark.parametrize("one_vs_rest", [False, True])
def test_balance_gives_a_rare_class_its_say(one_vs_rest):
    X, y = np.array([[0.0]] * 60 + [[1.0]] * 40), np.array([0] * 85 + [1] * 15)
    answers = [
        Logreg(balance=b, one_vs_rest=one_vs_rest).fit(X, y).predict([[1.0]])[0] for b in (0, 1)
    ]
    assert answers == [0, 1]


@pytest.mark.parametrize("network", [NumpyRnn, TorchTree])
@pytest.mark.parametrize("metric", ["macro_f1", "accuracy"])
def test_early_stopping_keeps_the_best_epoch(treebank, network, metric):
    X, y = treebank.X, treebank.y
    model = network(epochs=200, patience=2, stop_metric=metric, **EAGER)
    model.fit(X[:200], y[:200], dev=(X[200:], y[200:]))
    scores = [epoch["dev_score"] for epoch in model.history_]
    assert len(scores) == model.best_epoch_ + 2 == np.argmax(scores) + 3
    assert score(metric, y[200:], model.predict(X[200:])) == max(scores)
    assert model.history_[0].keys() == {"epoch", "train_loss", "dev_loss", "dev_score", "seconds"}


def test_without_patience_dev_is_only_watched(treebank):
    X, y = treebank.X, treebank.y
    watched = NumpyRnn(epochs=6, patience=None, **EAGER).fit(X, y, dev=(X, (y + 1) % 3))
    assert len(watched.history_) == 6
    assert_array_equal(watched.predict_proba(X), clone(watched).fit(X, y).predict_proba(X))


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


@pytest.mark.parametrize("network", [NumpyTree, TorchTree])
def test_subtrees_learn_what_only_phrase_labels_say(network):
    examples = Examples(trees=["(a (b x) (none y))", "(b (none y) (a z))", "(a w)"] * 20)
    featurizer = Learned(dim=8, view="trees", random_state=0)
    X, y = featurizer.fit_transform(examples.corpus), examples.class_indices("ab")
    model = network(subtrees=True, batch_size=1, epochs=5, learning_rate=0.02, random_state=0)
    model.fit(X, y, node_labels=examples.node_labels("ab"))
    words = featurizer.transform(Examples(trees=["(? x)", "(? z)"]).corpus)
    assert model.predict(words).tolist() == [1, 0]
    assert model.predict(X[:3]).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="needs fit"):
        model.fit(X, y)


def test_node_labels_follow_the_folds_of_cross_val_score(treebank):
    model, extras = (
        NumpyTree(subtrees=True, epochs=15, **EAGER),
        {"node_labels": treebank.node_labels},
    )
    assert cross_val_score(model, treebank.X, treebank.y, params=extras, cv=2).mean() > 0.5


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error_not_a_score(treebank):
    with pytest.raises(FloatingPointError, match="diverged"):
        NumpyRnn(optimizer="sgd", learning_rate=1e38, clip=None).fit(treebank.X, treebank.y)


def test_centred_networks_ignore_a_shift_of_all_the_vectors(treebank):
    def probabilities(shift, center):
        X = replace(treebank.X, vectors=treebank.X.vectors + shift)
        return NumpyRnn(epochs=1, center=center, random_state=0).fit(X, treebank.y).predict_proba(X)

    assert_allclose(probabilities(3, True), probabilities(0, True), atol=1e-4)
    assert abs(probabilities(3, False) - probabilities(0, False)).max() > 0.01


def test_buckets_keep_every_example_and_even_out_lengths():
    lengths = np.random.default_rng(0).integers(1, 99, size=1001)

    def spread(bucket):
        batches = shuffled(lengths, 10, bucket, np.random.default_rng(1))
        assert sorted(np.concatenate(batches)) == list(range(1001))
        return np.mean([np.ptp(lengths[rows]) for rows in batches])

    assert spread(8) < spread(1) / 4


@pytest.mark.parametrize("network", [NumpyAttention, TorchAttention])
def test_attention_is_a_distribution_over_each_examples_tokens(treebank, network):
    X = treebank.X[:4]
    model = network(epochs=1).fit(treebank.X, treebank.y)
    weights = [said["attention"] for said in model.explain(X)]
    assert [len(own) for own in weights] == X.lengths.tolist()
    assert_allclose([own.sum() for own in weights], 1, atol=1e-6)
    assert_allclose(model.explain(X[[2]])[0]["attention"], weights[2], atol=1e-6)


@pytest.mark.parametrize("network", [NumpyTree, TorchTree])
def test_the_last_node_that_a_tree_explains_is_its_prediction(treebank, network):
    model = network(epochs=3, **EAGER).fit(treebank.X, treebank.y)
    nodes = [said["node_classes"] for said in model.explain(treebank.X)]
    assert [len(own) for own in nodes] == (2 * treebank.X.lengths - 1).tolist()
    assert_array_equal([own[-1] for own in nodes], model.predict(treebank.X))


def test_averaging_leaves_the_mean_of_the_epochs_weights(treebank):
    def bias(**options):
        fixed = {"optimizer": "sgd", "dropout": 0, "balance": 0, "random_state": 0}
        X, y = treebank.X[[0] * 6], [0] * 5 + [1]
        return NumpyRnn(**fixed, **options).fit(X, y).net_.weights[-1]

    # In one step there is nothing to average; over many the mean lags behind the last.
    assert_array_equal(bias(epochs=3, averaging=True), bias(epochs=3, averaging=False))
    lagging, last = (bias(epochs=1, batch_size=1, averaging=flag) for flag in (True, False))
    assert 0 < lagging[0] < last[0]


def test_adversarial_training_learns_from_a_harder_copy(treebank):
    def loss(**options):
        fixed = {"epochs": 30, "train_vectors": False, "dropout": 0, "averaging": False}
        model = NumpyTree(**{**EAGER, **fixed, **options}).fit(treebank.X, treebank.y)
        return model.history_[-1]["train_loss"]

    assert loss(adversarial=1e-9) == pytest.approx(loss(), rel=0.05)
    assert loss(adversarial=0.5) > 1.2 * loss()
