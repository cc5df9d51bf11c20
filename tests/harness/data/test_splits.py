from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiboard import Dataset, Examples, InputError
from sentiboard.data.soundness import leaks, overlaps
from sentiboard.data.splits import with_fixed_splits


def examples(numbers, **columns):
    numbers = list(numbers)
    labels = ["common" if number % 4 else "rare" for number in numbers]
    return Examples(texts=[f"text {number}" for number in numbers], labels=labels, **columns)


def texts_by_split(train, split_seed=0):
    return [split.texts for split in with_fixed_splits(Dataset(train), split_seed).splits.values()]


def test_the_split_is_72_8_20_in_every_class():
    dataset = with_fixed_splits(Dataset(examples(range(400))), 0)
    counts = [Counter(split.labels) for split in dataset.splits.values()]
    assert [(c["rare"], c["common"]) for c in counts] == [(72, 216), (8, 24), (20, 60)]


def test_split_seed_draws_another_split():
    assert texts_by_split(examples(range(100)), 1) != texts_by_split(examples(range(100)), 0)


@given(st.permutations([*range(80), *range(20)]))
def test_order_changes_nothing_and_repeats_stay_together(numbers):
    train, dev, test = splits = texts_by_split(examples(numbers))
    assert splits == texts_by_split(examples(sorted(numbers)))
    assert len({*train}) + len({*dev}) + len({*test}) == 80


def test_groups_stay_whole_and_are_joined_by_a_shared_text():
    numbers = [*range(300), *range(0, 300, 6)]
    groups = [number // 3 for number in range(300)] + [n // 3 + 1 for n in range(0, 300, 6)]
    dataset = with_fixed_splits(Dataset(examples(numbers, groups=groups)), 0)
    assert sum(len(set(split.groups)) for split in dataset.splits.values()) == 100
    assert overlaps(dataset) == {}


def test_a_missing_dev_split_comes_from_train():
    test = examples(range(200, 220))
    dataset = with_fixed_splits(Dataset(examples(range(200)), test=test), 0)
    assert (len(dataset.train), len(dataset.dev), dataset.test) == (180, 20, test)


def test_a_few_repeats_are_counted_and_many_refused():
    dev = examples(range(98, 150))
    assert overlaps(few := Dataset(examples(range(100)), dev)) == {("dev", "train"): 2}
    assert not list(leaks(few, overlaps(few)))
    (leak,) = leaks(many := Dataset(examples(range(150)), dev), overlaps(many))
    assert leak.startswith("52 of the 52 dev examples are also in train")


def test_too_few_examples_are_refused():
    with pytest.raises(InputError, match="too few to split 72/8/20"):
        texts_by_split(examples(range(3)))


def test_too_few_groups_are_called_groups():
    grouped = Examples(texts=list("abcdefgh"), labels=["a", "b"] * 4, groups=list("xxxxyyyy"))
    with pytest.raises(InputError, match="2 groups are too few"):
        texts_by_split(grouped)
