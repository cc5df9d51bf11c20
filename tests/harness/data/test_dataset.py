import pytest
from hypothesis import given
from hypothesis import strategies as st

import sentiboard
from sentiboard import Dataset, Examples, InputError, read_lines, tokenize


def test_raw_text_is_split_as_a_treebank_would():
    text = "It\N{RIGHT SINGLE QUOTATION MARK}s O'Brien's well-made (8/10) film... I don't mind!"
    expected = "It 's O'Brien 's well-made ( 8/10 ) film ... I do n't mind !"
    assert " ".join(tokenize(text)) == expected


def test_only_line_breaks_end_a_line(write):
    assert list(read_lines(write("t.txt", "é a\x85b\xa0\n\nc\n"))) == [
        (1, "é a\x85b\xa0"),
        (3, "c"),
    ]


def test_empty_texts_are_kept_and_subsets_forget_other_words():
    examples = Examples(texts=["b a", "", "c"], labels=[1, 0, 1], ids="xyz")
    picked = examples[[1, 0]]
    assert (picked.tokens, picked.labels, picked.ids) == ([[], ["b", "a"]], ("0", "1"), ("y", "x"))
    assert picked.corpus.vocabulary == ("a", "b")


@pytest.mark.parametrize(
    ("examples", "classes", "message"),
    [
        ({"labels": "ab"}, None, "needs texts, tokens or trees"),
        ({"texts": ["x", "y"], "labels": "a"}, None, "2 examples were given 1 labels"),
        ({"texts": ["x", None], "labels": "ab"}, None, "item 2 should be a string"),
        ({"tokens": ["x y", "z"], "labels": "ab"}, None, "not the one string"),
        ({"texts": ["x", "y"], "labels": ["a", float("nan")]}, None, "example 2: it has no label"),
        ({"texts": ["x", "y"], "labels": ["pos", "ngative"]}, ["pos", "negative"], "did you mean"),
        ({"texts": [], "labels": []}, None, "has no examples"),
    ],
)
def test_unusable_data_is_refused(examples, classes, message):
    with pytest.raises(InputError, match=message):
        Dataset(Examples(**examples), classes=classes)


@pytest.mark.parametrize("line", ["pos A+AAAAAA- seller", "a\x0c\x1bb"])
def test_odd_ascii_is_read_as_it_is(write, line):
    assert list(read_lines(write("t.txt", line))) == [(1, line)]


@given(st.lists(st.text("aZé9'nt.-,\u2019 \n\xa0\x85")))
def test_a_corpus_of_texts_has_the_tokens_that_tokenize_gives(texts):
    assert list(sentiboard.Corpus.from_texts(texts).tokens()) == [*map(sentiboard.tokenize, texts)]
