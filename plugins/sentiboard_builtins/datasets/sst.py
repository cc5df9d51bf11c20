"""The Stanford Sentiment Treebank (Socher et al. 2013), at three grains."""

import sentiboard

_ARCHIVE = (
    "https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip",
    "sha256:5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc",
)
_FIVE_CLASSES = ("very negative", "negative", "neutral", "positive", "very positive")
_SPLITS = [
    sentiboard.Download(name, [sentiboard.Archive(*_ARCHIVE, member=name)])
    for name in ("trees/train.txt", "trees/dev.txt", "trees/test.txt")
]


@sentiboard.depends_on(*_SPLITS)
def sst2() -> sentiboard.Dataset:
    """Stanford Sentiment Treebank: negative or positive. Socher et al. 2013.

    Neutral sentences are left out.

    Credit: Socher et al. 2013, https://nlp.stanford.edu/sentiment. Its archive states no licence.
    """
    return _treebank("negative", "negative", None, "positive", "positive")


@sentiboard.depends_on(*_SPLITS)
def sst3() -> sentiboard.Dataset:
    """Stanford Sentiment Treebank: negative, neutral or positive. Socher et al. 2013.

    Credit: Socher et al. 2013, https://nlp.stanford.edu/sentiment. Its archive states no licence.
    """
    return _treebank("negative", "negative", "neutral", "positive", "positive")


@sentiboard.depends_on(*_SPLITS)
def sst5() -> sentiboard.Dataset:
    """Stanford Sentiment Treebank: five classes. Socher et al. 2013.

    The classes run from very negative to very positive.

    Credit: Socher et al. 2013, https://nlp.stanford.edu/sentiment. Its archive states no licence.
    """
    return _treebank(*_FIVE_CLASSES)


def _treebank(*names: str | None) -> sentiboard.Dataset:
    """`names` has the class of each grade from 0 to 4, or None for a grade that is left out."""
    labels = dict(zip("01234", names, strict=True))
    train, dev, test = (sentiboard.read_trees(split.fetch(), labels) for split in _SPLITS)
    classes = dict.fromkeys(name for name in names if name)
    renamed = {fine: name or "" for fine, name in zip(_FIVE_CLASSES, names, strict=True)}
    return sentiboard.Dataset(train, dev, test, classes=classes, renamed=renamed)
