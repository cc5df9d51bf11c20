from types import SimpleNamespace

import pytest

from sentiboard_builtins.datasets.toy import toy
from sentiboard_builtins.featurizers.learned import Learned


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
