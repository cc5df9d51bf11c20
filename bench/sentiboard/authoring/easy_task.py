"""A small synthetic task that any classifier should learn."""

import random
from functools import reduce

from sentiboard.data.dataset import Dataset
from sentiboard.data.examples import Examples

_CUES = {
    "negative": ["bad", "awful", "terrible"],
    "neutral": ["monday", "tuesday", "thursday"],
    "positive": ["good", "great", "excellent"],
}
_FILLERS = ["the", "film", "story", "was", "is", "it", "this", "and", "so", "very", "plot", "all"]
CLASSES = tuple(_CUES)


def easy_task() -> Dataset:
    """Each sentence has two words of its class, among words of none."""
    rng = random.Random(0)
    trees = [*dict.fromkeys(_tree(rng, label, label) for label in CLASSES * 300)]
    test, dev, train = (Examples(trees=part) for part in (trees[:90], trees[90:180], trees[180:]))
    return Dataset(train, dev, test, note="synthetic")


def another_task() -> Examples:
    """The same words with other meanings, and some more."""
    rng, meanings = random.Random(1), dict(zip(CLASSES, CLASSES[1:] + CLASSES[:1], strict=True))
    trees = [_tree(rng, meanings[label], meanings[label]) for label in CLASSES * 60]
    labels = CLASSES * 60
    return Examples(trees=[f"(neutral another {tree})" for tree in trees], labels=labels)


def close_calls() -> Examples:
    """Sentences of every length with words of two classes, on which any change in a model shows."""
    rng = random.Random(2)
    pairs = [rng.sample(CLASSES, 2) for _ in range(60)]
    return Examples(trees=[_tree(rng, label, other, most=12) for label, other in pairs])


def odd_texts(parsed: bool) -> Examples:
    words = ["zzyzx", "qwxjk \N{SNOWMAN}", "\N{CJK UNIFIED IDEOGRAPH-597D}", "?", "good"]
    return (
        Examples(trees=[f"(a {w})" for w in words]) if parsed else Examples(texts=["", " ", *words])
    )


def _tree(rng: random.Random, label: str, other: str, most: int = 5) -> str:
    leaves = [("neutral", word) for word in rng.choices(_FILLERS, k=rng.randint(2, most))]
    leaves += [(name, rng.choice(_CUES[name])) for name in (label, other)]
    rng.shuffle(leaves)

    def join(left: tuple[str, str], right: tuple[str, str]) -> tuple[str, str]:
        name = "neutral" if left[0] == right[0] == "neutral" else label
        return name, "({} {}) ({} {})".format(*left, *right)

    return "({} {})".format(*reduce(join, leaves))
