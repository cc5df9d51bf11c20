"""Two quick classifiers that need no download.

Each returns a score for every class, which is a log-probability but for its scale.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from sklearn.feature_extraction.text import TfidfVectorizer

from sentiboard.data.text import tokenize
from sentiboard.errors import InputError
from sentiboard.scoring.prediction import Floats, Ints
lazy from sentiboard.suspects.network import network_scores

_MOST_FEATURES = 100_000  # of words, and as many of characters
_SPELT_OUT = 500  # characters. In a longer text, words say enough and cost far less
_SMOOTHING = 0.03  # of naive Bayes


def features_of(texts: Sequence[str]) -> Any:
    """TF-IDF of words, pairs of words, and runs of two to five characters. It needs no label."""
    shared = {"sublinear_tf": True, "min_df": 2, "max_features": _MOST_FEATURES}
    words = TfidfVectorizer(tokenizer=tokenize, token_pattern=None, ngram_range=(1, 2), **shared)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
    openings = [text[:_SPELT_OUT] for text in texts]
    try:
        blocks = [words.fit_transform(texts), characters.fit_transform(openings)]
    except ValueError:
        raise InputError("no two texts share a word, so none can speak for another") from None
    return (sparse.hstack(blocks, format="csr") / math.sqrt(2)).astype(np.float32)


def scores_of_both(features: Any, gold: Ints, is_scored: Any, classes: int) -> list[Floats]:
    """What each classifier says of the scored examples, having learnt from all the others."""
    train, labels, scored = features[~is_scored], gold[~is_scored], features[is_scored]
    return [learn(train, labels, scored, classes) for learn in (_naive_bayes, network_scores)]


def _naive_bayes(train: Any, labels: Ints, scored: Any, classes: int) -> Floats:
    """Multinomial, and kept sparse, since classes times features can be too many to hold."""
    rows = np.arange(len(labels))
    members = sparse.csr_matrix((np.ones(len(rows)), (labels, rows)), (classes, len(rows)))
    counts = members @ train / _SMOOTHING  # (classes, features)
    totals = np.asarray(counts.sum(axis=1)).ravel() + train.shape[1]
    lengths = np.asarray(scored.sum(axis=1))  # (examples, 1)
    scores: Floats = (scored @ counts.log1p().T).toarray() - lengths * np.log(totals)
    return scores
