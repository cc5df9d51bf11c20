"""Real corpora and systems that really learn from them, for learning_simulation.py."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import sklearn
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Perceptron
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from sentiboard import Examples
from sentiboard.scoring.prediction import Prediction
from sentiboard_builtins.datasets.reviews import reviews
from sentiboard_builtins.datasets.sst import sst3
from sentiboard_builtins.featurizers.imdb import FOLDERS

WORDS = 5000

LEARNERS = {
    "svm": lambda: LinearSVC(C=1, tol=0.01, random_state=0),
    "svm twin": lambda: LinearSVC(C=0.5, tol=0.01, random_state=0),
    "bayes": lambda: MultinomialNB(alpha=0.1),
    # It is unstable: one changed training example can give quite another model.
    "perceptron": lambda: Perceptron(max_iter=5, tol=None, random_state=0),
}
PAIRS = [("svm", "bayes"), ("svm", "svm twin"), ("svm", "perceptron")]


@dataclass(frozen=True)
class Vectors:
    """Some examples, as a learner sees them."""

    features: csr_matrix
    gold: np.ndarray

    def at(self, rows):
        return Vectors(self.features[rows], self.gold[rows])


@dataclass(frozen=True)
class Population:
    """A whole corpus. The id of each example is its row in `vectors`."""

    classes: list[str]
    examples: Examples
    vectors: Vectors

    @staticmethod
    def of(texts, labels):
        # Splitting needs no tokens, and picking examples is far quicker without them.
        no_tokens = [[] for _ in texts]
        examples = Examples(texts=texts, tokens=no_tokens, labels=labels, ids=range(len(texts)))
        _ = examples.hashes, examples.fingerprints  # worked out once, and kept by every sample
        # The vocabulary is chosen without labels, and is the same for every sample.
        counter = CountVectorizer(binary=True, max_features=WORDS, dtype=np.float64)
        features = normalize(counter.fit_transform(texts))
        classes = sorted(set(labels))
        return Population(classes, examples, Vectors(features, examples.class_indices(classes)))

    def vectors_of(self, examples):
        return self.vectors.at([int(row) for row in examples.ids])


def imdb_reviews():
    paths = [path for folder in FOLDERS for path in sorted(folder.fetch().glob("*.txt"))]
    texts = [path.read_text(encoding="utf-8").replace("<br />", " ") for path in paths]
    return texts, [path.parent.name for path in paths]


def all_splits_of(dataset):
    splits = dataset.splits.values()
    texts = [text for split in splits for text in split.texts]
    return texts, [label for split in splits for label in split.labels]


CORPORA = {
    "imdb": imdb_reviews,
    "sst3": lambda: all_splits_of(sst3()),
    "reviews": lambda: all_splits_of(reviews()),
}


@cache
def population(corpus):
    return Population.of(*CORPORA[corpus]())


def plane_of(model):
    """A linear model's weights and intercept for each class but the first, which scores zero."""
    if isinstance(model, MultinomialNB):
        weights, intercepts = model.feature_log_prob_, model.class_log_prior_
    else:
        weights, intercepts = model.coef_, model.intercept_
    if len(weights) == 1:  # scikit-learn already gives two classes in this form
        return weights, intercepts
    return weights[1:] - weights[0], intercepts[1:] - intercepts[0]


class Models:
    """Every learner, trained on the same examples."""

    def __init__(self, train):
        # These checks of the input would take longer than the training.
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            models = [make().fit(train.features, train.gold) for make in LEARNERS.values()]
        weights, intercepts = zip(*map(plane_of, models), strict=True)
        self.weights, self.intercepts = np.vstack(weights).T, np.hstack(intercepts)

    def predict(self, scored):
        """By learner. One product serves them all, which is far quicker than asking each."""
        scores = scored.features @ self.weights + self.intercepts
        first_class = np.zeros((len(scores), 1))
        return {
            learner: Prediction(np.hstack([first_class, own]).argmax(axis=1))
            for learner, own in zip(LEARNERS, np.hsplit(scores, len(LEARNERS)), strict=True)
        }
