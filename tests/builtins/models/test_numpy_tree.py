import numpy as np
import pytest
from numpy.testing import assert_allclose

import plain
from networks import Case
from sentiboard_builtins.models.numpy_tree import NumpyTree


@pytest.mark.parametrize("every_node", [False, True])
def test_numpy_trees_match_recursion(treebank, every_node):
    case = Case(NumpyTree(), treebank, every_node)
    *composition, W, b = case.net.weights
    vectors = dict(zip(case.examples.vocabulary, case.examples.vectors, strict=True))
    states = [plain.compose(tree, vectors.get, *composition) for tree in case.examples.to_nltk()]
    features = np.concatenate(states) if every_node else np.array([nodes[-1] for nodes in states])
    assert_allclose(case.logits(), features @ W + b, atol=1e-5)
