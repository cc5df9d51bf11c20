import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

from sentiboard import Examples, InputError, read_trees

labels = st.sampled_from("01234")
leaves = st.builds(
    lambda label, word: Tree(label, [word]), labels, st.text("ab\xa0\x85/", min_size=1)
)
trees = st.recursive(leaves, lambda t: st.builds(Tree, labels, st.lists(t, min_size=2, max_size=2)))


@given(st.lists(trees, min_size=1, max_size=4))
def test_binary_trees_go_to_flat_arrays_and_back(originals):
    examples = Examples(trees=originals)
    assert examples.trees == originals
    assert Examples(trees=[t.pformat(margin=10**6) for t in originals]).trees == originals
    assert examples[::-1].trees == originals[::-1]
    roots = examples.corpus.node_offsets[1:] - 1
    assert examples.corpus.heights[roots].tolist() == [tree.height() - 2 for tree in originals]


def test_a_third_child_is_kept_and_an_only_child_passes_up():
    examples = Examples(trees=["(4 (3 (1 a) (2 b) (0 c)))"])
    assert str(examples.trees[0]) == "(4 ( (1 a) (2 b)) (0 c))"
    np.testing.assert_array_equal(examples.node_labels("01234")[0], [1, 2, 0, -1, 4])


def test_a_deep_tree_needs_no_recursion():
    examples = Examples(trees=["(1 (1 a) " * 5000 + "(1 b)" + ")" * 5000])
    assert examples.corpus.heights.max() == 5000


@given(st.text("() 1a"))
def test_any_text_is_parsed_whole_or_refused(text):
    with suppress(InputError):
        corpus = Examples(trees=[text]).corpus
        assert text.count("(") == text.count(")")
        assert len(corpus.heights) == 2 * len(corpus.ids) - 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(1 (1 a) (1 b)", "1 more ')' needed"),
        ("(1 a))", "')' lies outside the root"),
        ("(1 a) (1 b)", "'(' lies outside the root"),
        ("plain text", "'plain' lies outside the root"),
        ("(1 (1 a) (1))", "the node '(1)' is empty"),
        ("(1 (7 a) (1 b))", "unknown label '7'"),
        ("( (1 a) (1 b))", "unknown label ''"),
    ],
)
def test_a_bad_line_is_named(write, line, message):
    path = write("train.txt", f"(1 fine)\n\n{line}\n")
    with pytest.raises(InputError, match=f"train.txt, line 3: .*{re.escape(message)}"):
        read_trees(path, {"1": "good"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_treebank_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "(1 (0 8\xa01\\/2) (1 naïve))\n(0 (0 cliché) (2 café))\n(2 the)\n\n"
    (path := tmp_path / "t.txt").write_text(text, encoding=encoding, newline="\r\n")
    examples = read_trees(path, {"0": "bad", "1": "good", "2": None})
    assert examples.tokens == [["8\xa01\\/2", "naïve"], ["cliché", "café"]]
    assert examples.node_labels(["bad", "good"])[1].tolist() == [0, -1, 0]
