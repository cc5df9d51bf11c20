from collections import defaultdict

import pytest

import sentiboard
from sentiboard_builtins.datasets import sst
from sentiboard_builtins.datasets.reviews import reviews
from sentiboard_builtins.datasets.toy import toy


@pytest.mark.parametrize(
    ("factory", "roots", "first_nodes"),
    [
        (sst.sst2, ("positive", "negative"), [-1, 1, 1]),
        (sst.sst3, ("positive", "neutral", "negative"), [1, 2, 2]),
        (sst.sst5, ("very positive", "neutral", "negative"), [2, 3, 4]),
    ],
)
def test_sst_labels_map_to_each_grain(write, factory, roots, first_nodes):
    for split in ("train", "dev", "test"):
        write(f"data/trees/{split}.txt", f"(4 (2 {split}) (3 good))\n(2 (2 a) (2 b))\n(1 bad)\n")
    dataset = factory()
    assert dataset.test.labels == roots
    assert dataset.train.node_labels(dataset.classes)[0].tolist() == first_nodes


def test_reviews_are_read_and_a_part_is_called_a_subset(write):
    write("data/all_sentiment_shuffled.txt", "dvd pos 1.txt très\xa0bon film \nbooks neg 2.txt\n")
    dataset = reviews()
    assert dataset.train.tokens == [["très\xa0bon", "film"], []]
    assert (dataset.train.labels, dataset.note) == (
        ("positive", "negative"),
        "a subset: 2 of 11,914 reviews",
    )
    write("data/all_sentiment_shuffled.txt", "dvd pos 1.txt a\ndvd good 2.txt b\n")
    with pytest.raises(sentiboard.InputError, match="line 2: the label 'good'"):
        reviews()


def test_toy_is_seeded_noisy_and_decided_by_order():
    clean = toy(size=20_000, noise=0).train
    assert (
        toy(size=100).train.texts == toy(size=100).train.texts != toy(size=100, seed=1).train.texts
    )
    noisy = toy(size=20_000, noise=0.3).train
    changed = sum(a != b for a, b in zip(clean.labels, noisy.labels, strict=True))
    assert changed / len(clean) == pytest.approx(0.3 * 2 / 3, abs=0.02)
    labels_by_bag = defaultdict(set)
    for tokens, label in zip(clean.tokens, clean.labels, strict=True):
        labels_by_bag[*sorted(tokens)].add(label)
    assert any(len(labels) > 1 for labels in labels_by_bag.values())
