"""Every built-in keeps the contract. A list is checked in one pair of workers, which saves time."""

import re

import pytest

from sentiboard.plugins.loading import Plugin, entries
from sentiboard.testing import assert_conforms

WITHOUT_DATA = [
    "[toy, ngrams, learned, majority, logreg, sklearn(LinearSVC), sklearn(GaussianNB)]",
    "[numpy_rnn, numpy_attention, numpy_tree, torch_rnn, torch_attention, torch_tree(subtrees=true)]",
]
WITH_DATA = "[sst2, sst3, sst5, reviews, glove, imdb(words=2000)]"


def test_no_built_in_is_left_out():
    builtins = entries(Plugin("builtins", "sentiboard", "sentiboard_builtins.plugin"))
    named = re.findall(r"\w+", " ".join([*WITHOUT_DATA, WITH_DATA]))
    assert {entry.name for entry in builtins} <= set(named)


@pytest.mark.parametrize("specs", WITHOUT_DATA)
def test_built_ins_conform(specs):
    assert_conforms(specs)


@pytest.mark.long
def test_built_ins_that_need_data_conform(real_data):
    real_data("trees", "glove.6B", "aclImdb", "all_sentiment_shuffled.txt")
    assert_conforms(WITH_DATA)
