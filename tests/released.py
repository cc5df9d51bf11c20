"""Systems that the released commit fits and pickles, for today's code to load.

Only that commit runs `write_fixtures` and `write_everything`. With it installed, this command in
the tests folder writes the fixtures again:

    python -c "import released; released.write_fixtures('fixtures/pickles')"
"""

import json
import pickle
from collections import Counter
from pathlib import Path

from torch import nn

import sentiboard
from sentiboard_builtins.models.torch_module import torch_model

COMMIT = "f8132cc"
DATASET = "toy(size=200)"
QUICK = "epochs=3, learning_rate=0.05, vector_rate=0.1, batch_size=16, dropout=0"
VECTORS = "learned(dim=4)"
ODD_TEXTS = ["", "Not BAD, isn't it?!", "naïve café 😀 1/2 (really)", "unheard-of"]


class MeanOfWords(nn.Module):
    def __init__(self, dim, classes):
        super().__init__()
        self.top = nn.Linear(dim, classes)

    def forward(self, vectors, lengths):
        return self.top(vectors.sum(1) / lengths[:, None])


def count_words(tokens):
    return Counter(tokens)


def small_systems():
    """Those whose pickles hold no Python bytecode and no estimator of scikit-learn's own."""
    return {
        "majority": "majority",
        "nbsvm": "concat(learned(dim=4), lsa(dim=4)) + nbsvm",
        "numpy_rnn": f"{VECTORS} + numpy_rnn(hidden=4, {QUICK})",
        "numpy_attention": f"{VECTORS} + numpy_attention(hidden=4, {QUICK})",
        "numpy_tree": f"{VECTORS} + numpy_tree({QUICK})",
        "cnn": f"{VECTORS} + cnn(filters=2, {QUICK})",
        "torch_rnn": f"{VECTORS} + torch_rnn(hidden=3, layers=2, {QUICK})",
        "torch_attention": f"{VECTORS} + torch_attention(hidden=3, {QUICK})",
        "torch_tree": f"{VECTORS} + torch_tree(subtrees=true, {QUICK})",
        "tree_lstm": f"{VECTORS} + tree_lstm(hidden=3, {QUICK})",
        "torch_model": (VECTORS, torch_model(MeanOfWords, epochs=3, learning_rate=0.05)),
    }


def other_systems():
    """The rest that need no download. The plugin and the files are the test's to write."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline

    from sentiboard import score
    from sentiboard_builtins.models.nbsvm import Nbsvm

    class NotebookModule(MeanOfWords):
        """Pickled whole, with a public function and a mention of a module that has since moved."""

        def forward(self, vectors, lengths):
            self.metrics = [score("accuracy", [0], [0]), sentiboard.tokenize("a b")]
            return super().forward(vectors, lengths)

    return {
        "ngrams_nbsvm": "ngrams(n=2) + nbsvm",
        "logreg": "ngrams(n=2) + logreg",
        "one_vs_rest": "ngrams(n=3, unit=character, weighting=counts) + logreg(one_vs_rest=true)",
        "sparse_sklearn": "ngrams + sklearn(LinearSVC)",
        "dense_sklearn": "ngrams + sklearn(GaussianNB)",
        "vectors": "vectors(words.txt, pool=max) + logreg",
        "joined_vectors": f"concat(learned, vectors(words.txt)) + numpy_rnn({QUICK})",
        "capped_vectors": f"lsa(max_words=20, missing=random) + torch_rnn(cell=gru, {QUICK})",
        "predictions": "predictions(answers.csv, text=text)",
        "nested_nbsvm": ("text", make_pipeline(CountVectorizer(), Nbsvm())),
        "features": (sentiboard.features(count_words, reads="tokens"), "logreg"),
        "notebook_features": (sentiboard.features(lambda text: Counter(text)), "nbsvm"),
        "notebook_module": (VECTORS, torch_model(NotebookModule, epochs=3)),
        "plugin": "own_counts + own_bayes",
        "plugin_module": f"{VECTORS} + own_mean",
    }


def write_fixtures(folder):
    write_pickles(folder, small_systems())


def write_everything(folder):
    write_pickles(folder, small_systems())
    write_pickles(folder, other_systems(), plugins=["own.py"])
    balanced = {"balanced_trees": f"{VECTORS} + torch_tree({QUICK})"}
    write_pickles(folder, balanced, dataset="toy(size=200, trees=balanced)")


def write_pickles(folder, systems, dataset=DATASET, plugins=()):
    """Write NAME.pickle for each system, and NAME.json with some inputs and its predictions."""
    Path(folder).mkdir(exist_ok=True)
    examples = sentiboard.load(DATASET).train
    trees = [tree.pformat(margin=10_000) for tree in examples.trees[:12]]
    texts = [*examples.texts[:20], *ODD_TEXTS]
    for name, system in systems.items():
        fitted = sentiboard.fit(system, dataset, device="cpu", plugins=plugins)
        inputs = texts
        if fitted.needs_trees and not fitted.balanced_trees:
            inputs = trees
        if name == "predictions":  # it knows only the texts in its file
            inputs = texts[:20]
        record = {"inputs": inputs, "predictions": fitted.predict(inputs)}
        Path(folder, f"{name}.pickle").write_bytes(pickle.dumps(fitted))
        Path(folder, f"{name}.json").write_text(json.dumps(record) + "\n", encoding="utf-8")


def assert_predicts_the_same(path):
    """Load a pickle that `write_pickles` wrote, check it against its record, and return it."""
    record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    fitted = pickle.loads(path.read_bytes())
    assert fitted.predict(record["inputs"]) == record["predictions"], path.stem
    return fitted


def assert_all_predict_the_same(folder):
    paths = sorted(Path(folder).glob("*.pickle"))
    assert paths
    for path in paths:
        assert_predicts_the_same(path)
