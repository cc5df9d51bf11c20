"""Amazon product reviews (Blitzer et al. 2007), as formatted by R. Johansson."""

import re

import sentiboard

_CLASSES = {"neg": "negative", "pos": "positive"}
_FULL_SIZE = 11_914
_FILE = sentiboard.Download(
    "all_sentiment_shuffled.txt",
    [
        sentiboard.Archive(
            "https://www.cse.chalmers.se/~richajo/dat450/data/dredze_amazon_reviews.zip",
            checksum=None,
            member="dredze_amazon_reviews.txt",
        )
    ],
    line_pattern=r"\w+ (neg|pos) \S+",
)


@sentiboard.depends_on(_FILE)
def reviews() -> sentiboard.Dataset:
    """Amazon product reviews: negative or positive. Blitzer et al. 2007.

    The harness splits them 72/8/20.

    Credit: Blitzer, Dredze and Pereira 2007. The file was formatted by R. Johansson.
    """
    path = _FILE.fetch()
    documents = []
    labels = []
    topics = []
    for number, line in sentiboard.read_lines(path):
        fields = re.findall(r"[^ \t]+", line)
        if len(fields) < 3:
            raise sentiboard.InputError(
                f"{path}, line {number}: expected topic, label, id and text"
            )
        topic, label, _id, *tokens = fields
        if label not in _CLASSES:
            raise sentiboard.InputError(
                f"{path}, line {number}: the label {label!r} is not neg or pos"
            )
        documents.append(tokens)
        topics.append(topic)
        labels.append(_CLASSES[label])
    note = ""
    if len(labels) < _FULL_SIZE:
        note = f"a subset: {len(labels):,} of {_FULL_SIZE:,} reviews"
    examples = sentiboard.Examples(tokens=documents, labels=labels, columns={"topic": topics})
    return sentiboard.Dataset(examples, note=note)
