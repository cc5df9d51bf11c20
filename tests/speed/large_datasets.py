"""A plugin with larger inputs, for timing only."""

import sentiboard
from sentiboard.folders import data_folder
from sentiboard_builtins.datasets.sst import sst3

REVIEWS = data_folder() / "aclImdb" / "train"


@sentiboard.depends_on(*sst3.depends_on)
def repeated_sst(times: int):
    sst = sst3()
    train = sst.train[list(range(len(sst.train))) * times]
    return sentiboard.Dataset(train, sst.dev, sst.test)


@sentiboard.depends_on(REVIEWS)
def imdb_reviews():
    paths = [path for label in ("neg", "pos") for path in (REVIEWS / label).glob("*.txt")]
    texts = [path.read_text(encoding="utf-8") for path in paths]
    labels = [path.parent.name for path in paths]
    return sentiboard.Dataset(sentiboard.Examples(texts=texts, labels=labels))


@sentiboard.hookimpl
def sentiboard_datasets():
    return {"repeated_sst": repeated_sst, "imdb_reviews": imdb_reviews}
