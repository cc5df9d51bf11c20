"""The layouts of a batch, on the examples that their modules draw."""

import numpy as np

from sentiboard import Corpus, Examples
from sentiboard_builtins.training.batches import Batch, shuffled
from sentiboard_builtins.training.time_steps import by_time_step
from sentiboard_builtins.training.tree_levels import by_height


def test_buckets_keep_every_example_and_even_out_lengths():
    lengths = np.random.default_rng(0).integers(1, 99, size=1001)

    def spread(bucket):
        batches = shuffled(lengths, 10, bucket, np.random.default_rng(1))
        assert sorted(np.concatenate(batches)) == list(range(1001))
        return np.mean([np.ptp(lengths[rows]) for rows in batches])

    assert spread(8) < spread(1) / 4


def test_tokens_point_at_distinct_words():
    texts = Corpus.from_texts(["not bad film", "bad film"])
    batch = Batch.of(texts)
    assert [texts.vocabulary[word] for word in batch.words] == ["not", "bad", "film"]
    assert batch.tokens.tolist() == [0, 1, 2, 1, 2]
    assert batch.owners.tolist() == [0, 0, 0, 1, 1]


def test_time_steps_take_the_longest_example_first():
    steps = by_time_step(Corpus.from_texts(["bad film", "not bad film"]))
    assert steps.sizes.tolist() == [2, 2, 1]
    assert steps.forwards.tolist() == [2, 0, 3, 1, 4]
    assert steps.backwards.tolist() == [4, 1, 3, 0, 2]


def test_siblings_lie_side_by_side_and_the_roots_come_last():
    trees = Examples(trees=["(a (a (a not) (a bad)) (a film))", "(a (a bad) (a film))"])
    forest = by_height(Batch.of(trees.corpus))
    assert forest.levels == [slice(0, 2), slice(2, 3)]
    assert forest.row_of_node.tolist() == [0, 1, 1, 2, 3, 2, 5, 4]
    assert forest.node_of_parent.tolist() == [4, 7, 6]
    assert forest.output_rows.tolist() == [5, 4]
