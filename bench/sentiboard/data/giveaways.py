"""Finding a token that gives the labels away, such as a rating left at the end of each review."""

import numpy as np

from sentiboard.data.dataset import Dataset

_SAMPLE = 20_000  # examples
_FEWEST = 10  # examples that a token must occur in
_PURITY = 0.97  # of the examples with a token, the share that must be of one class
_COMMON = 0.15  # of a class's examples, the share that must have the token
_NEARLY_ALL = 0.9
_SHOWN = 5


def giveaways(dataset: Dataset) -> list[str]:
    """What each token means, if a few of them decide nearly every training label."""
    step = 1 + len(dataset.train) // _SAMPLE
    corpus = dataset.train.corpus[::step]
    labels = dataset.train.class_indices(dataset.classes)[::step]
    classes, words = len(dataset.classes), len(corpus.vocabulary)
    class_sizes = np.bincount(labels, minlength=classes)

    # Each (example, token) pair once, however often the example has the token.
    owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
    examples, tokens = np.divmod(np.unique(owners * words + corpus.ids), words)
    pairs, counts = np.unique(tokens * classes + labels[examples], return_counts=True)
    token, label = np.divmod(pairs, classes)
    telling = (
        (counts >= _FEWEST)
        & (counts >= _COMMON * class_sizes[label])
        & (counts >= _PURITY * np.bincount(tokens, minlength=words)[token])
    )

    told = np.unique(examples[np.isin(tokens, token[telling])])
    told_sizes = np.bincount(labels[told], minlength=classes)
    untold_classes = np.count_nonzero(told_sizes < _NEARLY_ALL * class_sizes)
    # One class may go without a token, since having none gives that class away.
    if untold_classes > 1 and len(told) < _NEARLY_ALL * len(labels):
        return []
    commonest = np.flatnonzero(telling)[np.argsort(-counts[telling], kind="stable")][:_SHOWN]
    return [
        f"{corpus.vocabulary[token[pair]][:40]!r} means {dataset.classes[label[pair]]}"
        for pair in commonest
    ]
