"""IMDB reviews, and the same reviews edited to flip their labels (Kaushik et al. 2020)."""

import html
import re
from typing import Literal

import sentiboard

Version = Literal["orig", "new"]

_CLASSES = {"Negative": "negative", "Positive": "positive"}


def downloads(version: Version) -> list[sentiboard.Download]:
    """The train, dev and test files of one version."""
    files = []
    for split, sha256 in _SHA256[version].items():
        name = f"{version}/{split}.tsv"
        source = sentiboard.Archive(f"{_ADDRESS}/{name}", f"sha256:{sha256}")
        files.append(sentiboard.Download(f"revised_imdb/{name}", [source]))
    return files


@sentiboard.depends_on(downloads)
def revised_imdb(version: Version = "orig") -> sentiboard.Dataset:
    """IMDB reviews, as written or edited to flip the label. Kaushik et al. 2020; Apache-2.0.

    There are 1,707 training, 245 dev and 488 test reviews, which are negative or positive.
    `version=orig` has them as they were written. In `version=new`, people have edited each just
    enough to give it the other label. HTML line breaks and entities are decoded.

    The reviews are from the corpus of Maas et al. 2011. The `imdb` and `mittens` vectors are
    counted on that corpus too, though without its labels.

    Credit: Kaushik, Hovy and Lipton 2020, https://github.com/acmi-lab/counterfactually-augmented-data.

    Licence: Apache License 2.0.

    Parameters:
        version: Whether to read the original reviews or the edited ones.
    """
    train, dev, test = (file.fetch() for file in downloads(version))
    # Every choice is given, so that the reader has nothing to guess or to ask.
    read = sentiboard.table(
        train,
        dev=dev,
        test=test,
        text="Text",
        label="Sentiment",
        labels=_CLASSES,
        group=False,
        split=False,
        separator="\t",
        header=True,
        encoding="utf-8",
        escapes=False,
    )
    splits = []
    for examples in read.splits.values():
        texts = [_plain(text) for text in examples.texts]
        splits.append(sentiboard.Examples(texts=texts, labels=examples.labels))
    return sentiboard.Dataset(*splits, classes=_CLASSES.values(), renamed=_CLASSES)


def _plain(text: str) -> str:
    """The review as a reader of the web page saw it."""
    text = re.sub("<br />?", "\n", text)  # an edit may have cut off the end of the tag
    text = re.sub('"+', '"', text)  # some reviews were saved twice, which doubled their quotes
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    # These control characters are dashes and quotes of Windows-1252 that were read as Latin-1.
    text = re.sub("[\x91-\x97]", lambda match: match[0].encode("latin-1").decode("cp1252"), text)
    return text.strip()


_ADDRESS = (
    "https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/"
    "6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment"
)
_SHA256 = {
    "orig": {
        "train": "adccf2763b67ddbfbd4571b7ee96c9bb689e98c4295e779151148c014b2b1050",
        "dev": "d7b815d31ddc6eed7bdeb9dc78e18db88ebb22dd347cf72cc797791edfd7bab0",
        "test": "35e8fab251220685ae47f95ef86bad1fd7fa0017a6ce4afe803ab18a71ff61ff",
    },
    "new": {
        "train": "c9f65a2425e9aa358082040961d9d0e215fb8631b85242cbb410b82f9c62c0d4",
        "dev": "69f559bfbf9eb2e0545d2d2f14482a699ec81f94e2bca110e4fa15670fdf78e6",
        "test": "28d32ca405131d87ef095109cc1764d6e917a3df63584b2f16e9465020b7f29d",
    },
}
