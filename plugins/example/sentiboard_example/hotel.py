from itertools import product

import sentiboard

THINGS = ["room", "bed", "view", "pool", "food", "lobby", "garden", "service", "bar", "staff"]
WORDS = {"lovely": 1, "superb": 1, "clean": 1, "poor": -1, "dirty": -1, "noisy": -1}
LINKS = {"was": 1, "was very": 1, "seemed": 1, "was not": -1, "was never": -1, "was not very": -1}


def hotel() -> sentiboard.Dataset:
    """Synthetic remarks on a hotel, half of them negated."""
    texts, labels = [], []
    for thing, link, word in product(THINGS, LINKS, WORDS):
        texts.append(f"the {thing} {link} {word}")
        labels.append("positive" if LINKS[link] == WORDS[word] else "negative")
    return sentiboard.Dataset(sentiboard.Examples(texts=texts, labels=labels), note="synthetic")
