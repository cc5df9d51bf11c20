"""A small synthetic task that any classifier should learn."""

import random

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
    """Each sentence has two words that give its class away, among words that say nothing."""
    rng = random.Random(0)
    with_repeats = [_tree(rng, label, label) for label in CLASSES * 300]
    trees = list(dict.fromkeys(with_repeats))
    test = Examples(trees=trees[:90])
    dev = Examples(trees=trees[90:180])
    train = Examples(trees=trees[180:])
    return Dataset(train, dev, test, note="synthetic")


def another_task() -> Examples:
    """A task in which each class has the next one's words, and every sentence has a new word."""
    rng = random.Random(1)
    next_class = dict(zip(CLASSES, CLASSES[1:] + CLASSES[:1], strict=True))
    labels = CLASSES * 60
    trees = [_tree(rng, next_class[label], next_class[label]) for label in labels]
    return Examples(trees=[f"(neutral another {tree})" for tree in trees], labels=labels)


def close_calls() -> Examples:
    """Sentences of every length with words of two classes, on which any change in a model shows."""
    rng = random.Random(2)
    pairs = [rng.sample(CLASSES, 2) for _ in range(60)]
    return Examples(trees=[_tree(rng, label, other, most_fillers=12) for label, other in pairs])


def odd_texts(parsed: bool) -> Examples:
    words = ["zzyzx", "qwxjk \N{SNOWMAN}", "\N{CJK UNIFIED IDEOGRAPH-597D}", "?", "good"]
    if parsed:
        return Examples(trees=[f"(a {word})" for word in words])
    return Examples(texts=["", " ", *words])


def _tree(rng: random.Random, label: str, other: str, most_fillers: int = 5) -> str:
    """A bracketed tree with this `label`. It has a word of that class, and one of the `other`."""
    fillers = rng.choices(_FILLERS, k=rng.randint(2, most_fillers))
    leaves = [("neutral", word) for word in fillers]
    leaves += [(name, rng.choice(_CUES[name])) for name in (label, other)]
    rng.shuffle(leaves)

    # Each leaf in turn joins the tree on its left. The tree is neutral until a leaf is not.
    root, word = leaves[0]
    tree = f"({root} {word})"
    for name, word in leaves[1:]:
        root = "neutral" if root == name == "neutral" else label
        tree = f"({root} {tree} ({name} {word}))"
    return tree
