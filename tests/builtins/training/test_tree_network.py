import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_score

from networks import EAGER
from sentiboard import Examples
from sentiboard_builtins.featurizers.learned import Learned
from sentiboard_builtins.models.numpy_tree import NumpyTree
from sentiboard_builtins.models.torch_tree import TorchTree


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


@pytest.mark.parametrize("network", [NumpyTree, TorchTree])
def test_the_last_node_that_a_tree_explains_is_its_prediction(treebank, network):
    model = network(epochs=3, **EAGER).fit(treebank.X, treebank.y)
    nodes = [said["node_classes"] for said in model.explain(treebank.X)]
    assert [len(own) for own in nodes] == (2 * treebank.X.lengths - 1).tolist()
    assert_array_equal([own[-1] for own in nodes], model.predict(treebank.X))
