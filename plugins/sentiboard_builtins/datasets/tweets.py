"""Tweets in eight languages, from the benchmark of XLM-T (Barbieri et al. 2022)."""

import html
import json
import re
from pathlib import Path
from typing import Literal

import sentiboard

Language = Literal[
    "arabic", "english", "french", "german", "hindi", "italian", "portuguese", "spanish"
]

_CLASSES = {"0": "negative", "1": "neutral", "2": "positive"}
_SPLITS = ("train", "val", "test")


def downloads(language: Language) -> list[sentiboard.Download]:
    """The files of one language."""
    return [file for split in _SPLITS for file in _texts_and_labels(language, split)]


@sentiboard.depends_on(downloads)
def tweets(language: Language = "english") -> sentiboard.Dataset:
    """Tweets in 8 languages, 3 classes. Barbieri et al. 2022; its sources' and Twitter's terms.

    Each language has 1,839 training, 324 dev and 870 test tweets, which are negative, neutral or
    positive in equal numbers. Escapes and HTML entities in the texts are decoded.

    Credit: Barbieri, Espinosa Anke and Camacho-Collados 2022, "XLM-T: Multilingual Language Models
    in Twitter for Sentiment Analysis and Beyond", https://github.com/cardiffnlp/xlm-t. They ask
    that you also cite the corpus that a language was drawn from: SemEval-2017 (Arabic, English),
    DEFT 2017 (French), SB-10K (German), SAIL 2015 (Hindi), SENTIPOLC 2016 (Italian), SentiBR
    (Portuguese) or InterTASS (Spanish).

    Licence: the terms of that corpus apply, and so do Twitter's.

    Parameters:
        language: The language of the tweets.
    """
    train, dev, test = (_examples(language, split) for split in _SPLITS)
    return sentiboard.Dataset(train, dev, test, classes=_CLASSES.values(), renamed=_CLASSES)


def _texts_and_labels(language: str, split: str) -> list[sentiboard.Download]:
    checksums = {
        f"{language}/{split}_text.txt": _TEXT_SHA256[language][split],
        f"{language}/{split}_labels.txt": _LABEL_SHA256[split],
    }
    files = []
    for name, sha256 in checksums.items():
        source = sentiboard.Archive(f"{_ADDRESS}/{name}", f"sha256:{sha256}")
        files.append(sentiboard.Download(f"tweets/{name}", [source]))
    return files


def _examples(language: str, split: str) -> sentiboard.Examples:
    text_path, label_path = (file.fetch() for file in _texts_and_labels(language, split))
    # Both are kept by line number, so that a blank tweet cannot shift the labels after it.
    lines = dict(sentiboard.read_lines(text_path))
    labels = _labels(label_path)
    if lines.keys() - labels.keys() or max(lines, default=0) != max(labels, default=0):
        raise sentiboard.InputError(
            f"{text_path} has {len(lines):,} tweets, which do not line up with the "
            f"{len(labels):,} labels of {label_path.name}; delete both to download them again"
        )
    texts = [lines.get(number, "") for number in labels]
    # Only these two files went through a CSV writer. Elsewhere, quotes are the author's own.
    if language == "english" and split != "test":
        texts = [_unquoted(text) for text in texts]
    return sentiboard.Examples(texts=[_decoded(text) for text in texts], labels=labels.values())


def _labels(path: Path) -> dict[int, str]:
    """The class on each line, by the line's number."""
    labels = {}
    for number, label in sentiboard.read_lines(path):
        if label not in _CLASSES:
            raise sentiboard.InputError(
                f"{path}, line {number}: the label {label!r} is not 0, 1 or 2"
            )
        labels[number] = _CLASSES[label]
    return labels


def _unquoted(text: str) -> str:
    """Remove the quotes around a tweet, and undo the doubling and escaping of those inside it."""
    # A tweet that starts with a name or ends with a link has lost the quote on that side.
    text = text.removeprefix('"')
    if text.count('"') % 2 == 1:  # inner quotes come in pairs, so an odd one closes the tweet
        text = text.removesuffix('"')
    return re.sub(r'\\?"+', '"', text).strip()


def _decoded(text: str) -> str:
    r"""Turn escapes such as \u2019, and entities such as &amp;, into their characters."""
    # An emoji is escaped as two halves, so escapes that stand together are decoded together.
    text = re.sub(r"(\\u[0-9a-fA-F]{4})+", lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    # Given the whole text, `unescape` would also find the entity "&not" in "this&nothing".
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


_ADDRESS = (
    "https://raw.githubusercontent.com/cardiffnlp/xlm-t/"
    "874214d64d96599eb869a033c22ec2cc57d19256/data/sentiment"
)
# Every language has its labels in the same order, so the label files are alike.
_LABEL_SHA256 = {
    "train": "1225a2d319fe4831e1dcb859a51e21c6a8a40c627f4a18c4e872554c385d23f5",
    "val": "2728c5af0a67fdb89dfbab4663e5df365c529bb7c513192e829771ebe16aef65",
    "test": "7977cc5b0346f7ddab596fa6655ee7d2fe9f36c77129bfc14f3307d607a91761",
}
_TEXT_SHA256 = {
    "arabic": {
        "train": "b817404aa3ed1c4876155f862ef8c2fdedd8fd39b29c40a2323d5b6fbb4d760c",
        "val": "b25ef545f5ec29f91d53c1805e27f0b73f64eecf04d0194844b9682e65fbe7ee",
        "test": "459258b2f625a1d2d48f77f56daff82c77a160bf1ac8a975c3be538edbf4ff26",
    },
    "english": {
        "train": "722279375ca031c77d4d783458d024bba7c3bafda9c65bbcc63351fcd40b1f1a",
        "val": "666d14304548270ebaa334ef0b407078992f963b1f3c4a0544ceeb4233ad8758",
        "test": "d7c02dd3e081d9d9ac2f2f4c819a1f265048c3f7e48e313d9b16e7a90ecb1184",
    },
    "french": {
        "train": "11b9d5d5c75b47c2f38e84a843153979e72fe06c89d57c33e242b342b98e70f7",
        "val": "fc6a9b759e27a9b57db5db90e73e4c280a75b4771637ed5be583f931cde6d9c1",
        "test": "fae6827fdec40ab49ba04e62586f198721b054b8de556f62129e60bf1138fcf1",
    },
    "german": {
        "train": "d2dbc3acbb9a71ebe209490794ef88be232a8e0f045cf8db0b713762f14c6098",
        "val": "26f75c207b0a3478f5290bb2968c36821350c6326e962bf3551f928b57bde775",
        "test": "2a02cdee0a147beebc5d401978d539055451cf0647b5592e274a8e9a0d60cf7f",
    },
    "hindi": {
        "train": "c1d4c6aaaf8f618c6a3f7e0e3aebe63fff7fa33763fe997f7f67b49227087d31",
        "val": "bfb3e63517b2db68b27e76981d82f4ed466eeb73a1f431fef6ae0f6fe94ecb77",
        "test": "090bdb88289e3fc30a3ca7c27c458b89d8f0f6918e588125a180014ae7f11ca3",
    },
    "italian": {
        "train": "f4e8acfc0dd05ccecc9b5e41053e40768fb4749e38c856b34bd3498c22b93530",
        "val": "d9b2c855b76e127ded4267b14f8d5222ff4c3ebfdc331c7f3ca6adb86d0b6169",
        "test": "ee65a903f41f0f8627d3519541b9a0faf4643ad54be3ec6cba005c28fb101cf4",
    },
    "portuguese": {
        "train": "7d4ef66e226d073e527a2b7164351cf9c26f2297608e872d0c8c586dce9118ac",
        "val": "4a0ab0ef9ce458524fc97279c5c3fc47562d21312ca90972feb674f8ba0f8af3",
        "test": "7509d97cb78f7c9796fe2d6814428febf138e7c4c76285745cc8f05a514b94eb",
    },
    "spanish": {
        "train": "8d6c55413482605e3c8ea8abc129824c2c3492f803fa12f79ddb6b037667c16f",
        "val": "5184902f010a6180fb1bb8d085a73f97e2bca9a059d79655e8e97e5d6ef3b920",
        "test": "c075f04461e28d63703d52bc14f55b104e9004c5ff64a56d9de2bc142372452c",
    },
}
