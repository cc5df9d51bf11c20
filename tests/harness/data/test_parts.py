from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sentiboard import Examples
from sentiboard.data.parts import Picker, Sample, Share, Whole
from sentiboard.data.splits import fold_numbers

LABELS = st.lists(st.sampled_from("aaaabbc"), min_size=12, max_size=80)


def examples_with(labels, **columns):
    return Examples(texts=[f"text {n}" for n in range(len(labels))], labels=labels, **columns)


@given(LABELS, st.integers(2, 12))
def test_folds_differ_by_at_most_one_example_in_all_and_in_each_class(labels, count):
    numbers = fold_numbers(examples_with(labels), count, "salt")
    for own in [numbers, *(numbers[np.array(labels) == label] for label in set(labels))]:
        assert np.ptp(np.bincount(own, minlength=count)) <= 1


@given(LABELS, st.randoms())
def test_a_fold_owes_nothing_to_the_order_of_the_file(labels, random):
    examples = examples_with(labels)
    order = random.sample(range(len(labels)), len(labels))
    assert (fold_numbers(examples[order], 4, "s") == fold_numbers(examples, 4, "s")[order]).all()


def test_groups_and_near_copies_stay_in_one_fold_and_no_fold_is_empty():
    texts = [f"text {n}" for n in range(40)] + ["RT @ann: Text 7!", "TEXT 39"]
    groups = ["large"] * 30 + ["b"] * 4 + ["c"] * 3 + ["d"] * 3 + ["", ""]
    numbers = fold_numbers(Examples(texts=texts, labels="ab" * 21, groups=groups), 4, "salt")
    assert sorted(Counter(numbers.tolist()).values()) == [3, 4, 4, 31]
    assert (numbers[40], numbers[41]) == (numbers[7], numbers[39])


@given(LABELS)
def test_samples_are_nested_stratified_and_have_every_class(labels):
    picker, earlier = Picker({"train": examples_with(labels)}), set()
    for size in range(3, len(labels) + 1):
        sample = picker.pick(Sample(Whole("train"), size, "salt"))
        assert earlier < set(sample.texts)
        assert (len(sample), set(sample.labels)) == (size, set(labels))
        for label, count in Counter(sample.labels).items():
            assert abs(count - size * labels.count(label) / len(labels)) < 2
        earlier = set(sample.texts)


def test_a_sample_reaches_the_examples_to_stop_on_last():
    picker = Picker({"train": examples_with("ab" * 50)})
    stop = Share(Whole("train"), 0.1, "stop")
    reserved = set(picker.pick(stop).texts)
    for size, shared in [(90, 0), (96, 6)]:
        sample = picker.pick(Sample(Whole("train"), size, "salt", stop, may_use_reserved=True))
        assert len(reserved.intersection(sample.texts)) == shared
