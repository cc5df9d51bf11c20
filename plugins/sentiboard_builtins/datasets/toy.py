"""A synthetic treebank, in which word order and structure decide the label."""

import random
from typing import Annotated, NamedTuple

from msgspec import Meta

import sentiboard
from sentiboard_builtins.annotations import Fraction

_CLASSES = ("negative", "neutral", "positive")
_ADJECTIVES = {
    -1: ("bad", "dull", "awful", "clumsy", "tedious", "weak", "bland", "silly"),
    0: ("long", "new", "french", "quiet", "recent", "short"),
    1: ("good", "great", "funny", "moving", "clever", "fresh", "warm", "charming"),
}
_NOUNS = ("film", "plot", "cast", "script", "music", "ending", "dialogue", "acting")


class _Phrase(NamedTuple):
    tree: str
    polarity: int  # -1, 0 or 1


@sentiboard.depends_on()
def toy(
    size: Annotated[int, Meta(ge=100, le=200_000)] = 3000, noise: Fraction = 0.05, seed: int = 0
) -> sentiboard.Dataset:
    """A synthetic treebank with negation, intensifiers and contrast. Needs no download.

    The sentences come from a grammar. "not" reverses an adjective, "very" keeps it, "hardly"
    cancels it, and the clause after "but" or before "although" wins.

    Parameters:
        size: How many distinct sentences to draw.
        noise: The share of the sentences that get a random label.
        seed: Another seed draws other sentences.
    """
    rng = random.Random(seed)
    sentences: dict[str, int] = {}
    while len(sentences) < size:
        sentence = _sentence(rng)
        sentences[sentence.tree] = sentence.polarity
    trees = []
    for tree, polarity in sentences.items():
        label = rng.choice(_CLASSES) if rng.random() < noise else _CLASSES[polarity + 1]
        trees.append(f"({label} {tree})")
    return sentiboard.Dataset(sentiboard.Examples(trees=trees), classes=_CLASSES, note="synthetic")


def _node(polarity: int, *children: _Phrase | str) -> _Phrase:
    below = [f"(neutral {child})" if isinstance(child, str) else child.tree for child in children]
    return _Phrase(f"({_CLASSES[polarity + 1]} {' '.join(below)})", polarity)


def _quality(rng: random.Random) -> _Phrase:
    polarity = rng.choice([-1, -1, 0, 1, 1])
    phrase = _node(polarity, rng.choice(_ADJECTIVES[polarity]))
    if rng.random() < 0.3:
        phrase = _node(polarity, rng.choice(["very", "really", "truly"]), phrase)
    draw = rng.random()
    if draw < 0.3:
        return _node(-polarity, rng.choice(["not", "never"]), phrase)
    return _node(0, "hardly", phrase) if draw < 0.35 else phrase


def _clause(rng: random.Random, determiner: str) -> _Phrase:
    subject = _node(0, determiner, rng.choice(_NOUNS))
    quality = _quality(rng)
    predicate = _node(quality.polarity, rng.choice(["is", "was", "seems"]), quality)
    return _node(quality.polarity, subject, predicate)


def _sentence(rng: random.Random) -> _Phrase:
    if rng.random() < 0.4:
        return _clause(rng, "this")  # so that no sentence is a phrase of another
    first = _clause(rng, "the")
    second = _clause(rng, "the")
    link = rng.choice(["but", "but", "although"])
    winner = second if link == "but" else first
    return _node(winner.polarity, first, _node(second.polarity, link, second))
